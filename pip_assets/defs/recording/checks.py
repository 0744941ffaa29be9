"""The checks of each step's partitions. A step without any of its own has its findings checked."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from pip_assets.defs.events import Check
from pip_assets.defs.graph import Asset
from pip_assets.defs.recording.from_store import FromStore
from pip_assets.defs.recording.partition import Partition
from pip_assets.defs.recording.shown import FULL_CHECK
from pip_assets.engine.step import WORLD
from pip_assets.estimates.query import query_of
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.results import WorldTotals
from pip_assets.model.errors import DamagedArtifactError, SurveyError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.wording import some_of, years_in_words
from pip_assets.quality import output_check
from pip_assets.surveys.receipts import CLEANINGS


class CheckSpec(NamedTuple):
    name: str
    description: str


_VALID = CheckSpec("is_valid", "No rule of the survey's module is broken.")
_OUTPUT = CheckSpec(
    "output_check", "The stored table has rows, finite welfare, usable weights and its areas."
)
_PLAUSIBLE = CheckSpec("is_plausible", "The mean, the Gini and the weights fit the country's other surveys.")
_FINDINGS = CheckSpec("findings", "The step gave no warning or error.")
_COVERAGE = CheckSpec("coverage", "Surveys cover enough people for the world's figure to be quoted.")
_OWN = {"validate": [_VALID], "clean": [_OUTPUT], "estimates": [_PLAUSIBLE], "totals": [_FINDINGS, _COVERAGE]}


def checks_of(asset: Asset) -> list[CheckSpec]:
    step = asset.step
    return _OWN.get(step.name, [_FINDINGS] if not step.deletes_own_receipts else []) if step else []


class Checks:
    def __init__(self, store: FromStore, with_plausibility: bool) -> None:
        """Plausibility compares all surveys, which takes seconds, so the command leaves it out."""
        self._store, self._with_plausibility = store, with_plausibility

    def of(self, partition: Partition, read_tables: bool = False) -> list[Check]:
        """Without those that cannot be run now."""
        results = (self._run(spec, partition, read_tables) for spec in checks_of(partition.asset))
        return [check for check in results if check]

    def _run(self, spec: CheckSpec, partition: Partition, read_tables: bool) -> Check | None:
        if partition.status != "built":
            return Check(spec.name, partition.status == "skipped", partition.description)
        if not partition.receipts:
            return None
        if spec is _OUTPUT:
            problems = list(self._output_problems(partition, read_tables))
            description = some_of(problems, 5, " ") or "It passed the output check."
            metadata = {FULL_CHECK: ", ".join(output_check.COLUMNS)} if read_tables else {}
            return Check(spec.name, not problems, description, metadata)
        if spec is _COVERAGE:
            return _coverage(partition.receipts[WORLD].facts)
        if spec is _PLAUSIBLE:
            if not (self._with_plausibility and partition.receipts.keys() <= self._warnings.keys()):
                return None
            return _result(spec, [each for pip_id in partition.receipts for each in self._warnings[pip_id]])
        findings = [
            each for receipt in partition.receipts.values() for each in getattr(receipt, "findings", ())
        ]
        if spec is _VALID:  # Invalid is a classification, and the survey may well be admitted.
            errors = [finding for finding in findings if finding.severity == "error"]
            broken = (f"{finding.message} (rule {finding.code})" for finding in errors)
            description = f"Invalid: {some_of(broken, 5, ' ')}" if errors else "Valid."
            metadata = {"rules": ", ".join(dict.fromkeys(e.code for e in errors))} if errors else {}
            return Check(spec.name, not errors, description, metadata, "WARN")
        return _result(spec, [finding for finding in findings if finding.severity in ("warning", "error")])

    def _output_problems(self, partition: Partition, read_tables: bool) -> Iterator[str]:
        store, survey_id, frameworks = self._store, str(partition.key), {}
        with suppress(SurveyError):
            frameworks = {} if store.table_error else store.tables.outputs(parse_survey_id(survey_id))
        for pip_id, output in CLEANINGS.of(store.state)[survey_id].facts.items():
            file = CLEANINGS.of(store.state)[survey_id].files[pip_id]
            problems = list(output_check.problems_in_facts(output.facts, frameworks.get(pip_id)))
            if damage := store.planner.listing.damage(file):
                problems.append(f"its file is {'missing' if damage == 'output_missing' else 'damaged'}")
            elif read_tables:
                from pip_assets.formats.parquet import from_parquet

                columns = [name for name in output_check.COLUMNS if name in output.facts.columns]
                try:
                    table = from_parquet(store.project.store.artifacts.read(file), columns)
                    problems += output_check.problems_in_values(table, output.facts, frameworks.get(pip_id))
                except DamagedArtifactError:
                    problems.append("its file is damaged")
            yield from (f"{pip_id}: {problem}." for problem in problems)

    @cached_property
    def _warnings(self) -> dict[str, list[Finding]]:
        """By pip_id, for the outputs with current estimates. The others' records would have to be read."""
        from pip_assets.analysis.plausibility import warnings_of
        from pip_assets.analysis.snapshots import StoreSnapshot

        store, found = self._store, defaultdict[str | None, list[Finding]](list)
        snapshot = StoreSnapshot("current", store.project, store.state)
        try:
            query = query_of(store.project.settings)
        except UsageError:  # Without a poverty line, nothing is estimated.
            return {}
        snapshot.outputs = {p: o for p, o in snapshot.outputs.items() if snapshot.stored_estimates(o, query)}
        for warning in warnings_of(snapshot):
            found[warning.key].append(warning)
        return {pip_id: found[pip_id] + found[None] for pip_id in snapshot.outputs}


def _coverage(totals: WorldTotals) -> Check:
    """Some years always have low coverage, so it names those, and fails only for the one that is shown."""
    if (world := totals.headline()) is None:
        return Check(_COVERAGE.name, False, "The world has no figure in any year.", severity="WARN")
    withheld = defaultdict[str, list[int]](list)
    for row in totals.rows:
        if row.withheld and row.is_whole:
            withheld[row.group].append(row.year)
    description = f"Surveys cover {world.coverage:.1f}% of the world's people in {world.year}"
    if world.low_income_coverage is not None:
        description += f", and {world.low_income_coverage:.1f}% of those in poorer countries"
    description += "."
    if world.withheld:
        description += " No year has enough for the world's figure to be quoted."
    if regions := sorted(g for g, years in withheld.items() if g != WORLD_CODE and world.year in years):
        description += f" Low coverage in that year: {some_of(regions, 10)}."
    metadata = {f"low coverage ({group})": years_in_words(years) for group, years in withheld.items()}
    return Check(
        _COVERAGE.name, not world.withheld, description, {"coverage": world.coverage, **metadata}, "WARN"
    )


def _result(spec: CheckSpec, findings: list[Finding]) -> Check:
    description = some_of(dict.fromkeys(f.message for f in findings), 20, " ") or "Nothing looks wrong."
    metadata = {"codes": sorted({finding.code for finding in findings})} if findings else {}
    severity = "ERROR" if any(finding.severity == "error" for finding in findings) else "WARN"
    return Check(spec.name, not findings, description, metadata, severity)
