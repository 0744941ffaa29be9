"""The checks of each step's partitions. A step without any of its own has its findings checked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import dagster as dg

from pip_assets.analysis.plausibility import warnings_of
from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.defs.graph import PartitionKey, StepAsset
from pip_assets.defs.history import Recorded
from pip_assets.defs.internals.instance import check_target
from pip_assets.defs.results import Built, Results
from pip_assets.engine.step import WORLD
from pip_assets.estimates.query import query_of
from pip_assets.formats.parquet import from_parquet
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.results import WorldTotals
from pip_assets.model.errors import DamagedArtifactError, PipAssetsError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.wording import MEANINGS, some_of, years_in_words
from pip_assets.quality import output_check
from pip_assets.store.artifacts import Listing
from pip_assets.surveys.tables import SurveyTables


class Check(NamedTuple):
    """The result of an asset check."""

    name: str
    passed: bool
    description: str
    metadata: Mapping[str, Any] = {}
    severity: str = "ERROR"
    blocking: bool = False

    def result(self, asset: str) -> dg.AssetCheckResult:
        """For an asset or a check that has no partitions to yield."""
        return dg.AssetCheckResult(
            asset_key=asset,
            check_name=self.name,
            passed=self.passed,
            description=self.description,
            metadata=dict(self.metadata),
            severity=dg.AssetCheckSeverity[self.severity],
        )

    def evaluation(self, asset: str, key: PartitionKey, checked: Recorded | None) -> dg.AssetCheckEvaluation:
        """For one partition of a range, or for a materialization that no run of Dagster made."""
        return dg.AssetCheckEvaluation(
            asset_key=dg.AssetKey(asset),
            check_name=self.name,
            passed=self.passed,
            description=self.description,
            metadata=dict(self.metadata),
            severity=dg.AssetCheckSeverity[self.severity],
            blocking=self.blocking,
            partition=key,
            target_materialization_data=checked
            and check_target(checked.storage_id, checked.run_id, checked.timestamp),
        )


class CheckSpec(NamedTuple):
    name: str
    description: str


_VALID = CheckSpec("is_valid", "No rule of the survey's module is broken.")
_OUTPUT = CheckSpec(
    "output_check", "The stored table has rows, finite welfare, usable weights and its areas."
)
PLAUSIBLE = CheckSpec("is_plausible", "The mean, the Gini and the weights fit the country's other surveys.")
_FINDINGS = CheckSpec("findings", "The step gave no warning or error.")
_COVERAGE = CheckSpec(
    "coverage", "Surveys cover enough people for the world's figure not to be a projection."
)
_OF_STEPS = {
    "acquire": [],
    "validate": [_VALID],
    "clean": [_OUTPUT],
    "metadata": [],
    "deflate": [],
    "estimates": [PLAUSIBLE],
    "totals": [_FINDINGS, _COVERAGE],
}


def checks_of(asset: StepAsset) -> list[CheckSpec]:
    return _OF_STEPS.get(asset.step.name, [_FINDINGS])


class Checks:
    def __init__(self, results: Results) -> None:
        self._results, self._project, self._state = results, results.project, results.state
        self._listing = Listing(self._project.store.artifacts)

    def of(self, built: Built, read_tables: bool = False) -> list[Check]:
        """Without any that cannot be run now."""
        return [check for spec in checks_of(built.asset) if (check := self._run(spec, built, read_tables))]

    def _run(self, spec: CheckSpec, built: Built, read_tables: bool) -> Check | None:
        if spec is _OUTPUT:
            problems = list(self._output_problems(str(built.key), read_tables))
            description = some_of(problems, 5, " ") or "It passed the output check."
            metadata = {"checked_values": ", ".join(output_check.COLUMNS)} if read_tables else {}
            return Check(spec.name, not problems, description, metadata)
        if spec is _COVERAGE:
            return _coverage(built.receipts[WORLD].facts)
        if spec is PLAUSIBLE:
            if not built.receipts.keys() <= self._warnings.keys():
                return None
            return _result(spec, [each for pip_id in built.receipts for each in self._warnings[pip_id]])
        findings = [each for receipt in built.receipts.values() for each in receipt.findings]
        if spec is _VALID:  # Only a warning: an invalid survey may well be admitted.
            errors = [finding for finding in findings if finding.severity == "error"]
            broken = (f"{finding.message} (rule {finding.code})" for finding in errors)
            description = f"Invalid: {some_of(broken, 5, ' ')}" if errors else "Valid."
            metadata = {"rules": ", ".join(dict.fromkeys(e.code for e in errors))} if errors else {}
            return Check(spec.name, not errors, description, metadata, "WARN")
        return _result(spec, [finding for finding in findings if finding.severity in ("warning", "error")])

    def _output_problems(self, survey_id: str, read_tables: bool) -> Iterator[str]:
        frameworks = {}
        with suppress(PipAssetsError):  # A faulty row fails the step that needs it.
            frameworks = SurveyTables(self._project, self._state).outputs(parse_survey_id(survey_id))
        for pip_id in self._results.outputs_of(survey_id):
            current = self._results.current.outputs[pip_id]
            output, file = current.clean, current.clean_file
            problems = list(output_check.problems_in_facts(output.facts, frameworks.get(pip_id)))
            if damage := self._listing.damage(file):
                problems.append(f"its file is {'missing' if damage == 'output_missing' else 'damaged'}")
            elif read_tables:
                columns = [name for name in output_check.COLUMNS if name in output.facts.columns]
                try:
                    table = from_parquet(self._project.store.artifacts.read(file), columns)
                    problems += output_check.problems_in_values(table, output.facts, frameworks.get(pip_id))
                except DamagedArtifactError:
                    problems.append("its file is damaged")
            yield from (f"{pip_id}: {problem}." for problem in problems)

    @cached_property
    def _warnings(self) -> dict[str, list[Finding]]:
        """By pip_id, for the outputs with current estimates. The others' records would have to be read."""
        snapshot = StoreSnapshot("current", self._project, self._state)
        found = defaultdict[str | None, list[Finding]](list)
        try:
            query = query_of(self._project.settings)
            snapshot.outputs = {
                p: o for p, o in snapshot.outputs.items() if snapshot.stored_estimates(o, query)
            }
            for warning in warnings_of(snapshot):
                found[warning.key].append(warning)
        except PipAssetsError:  # Such as no poverty line, or a table that cannot be read.
            return {}
        return {pip_id: found[pip_id] + found[None] for pip_id in snapshot.outputs}


def _coverage(totals: WorldTotals) -> Check:
    """Some years are always projections, so it names those, and fails only for the one that is shown."""
    if (world := totals.headline()) is None:
        return Check(_COVERAGE.name, False, "The world has no figure in any year.", severity="WARN")
    projections = defaultdict[str, list[int]](list)
    for row in totals.rows:
        if row.poverty and totals.terms.estimate_type(row) == "projection":
            projections[row.group].append(row.year)
    description = f"Surveys cover {world.coverage:.1f}% of the world's people in {world.year}"
    if world.low_income_coverage is not None:
        description += f", and {world.low_income_coverage:.1f}% of those in poorer countries"
    description += "."
    if (kind := totals.terms.estimate_type(world)) != "actual":
        description += f" No year has an actual figure, and this one is a {kind}: {MEANINGS[kind]}."
    if regions := sorted(g for g, years in projections.items() if g != WORLD_CODE and world.year in years):
        description += f" Projections in that year, for low coverage: {some_of(regions, 10)}."
    metadata = {f"projections ({group})": years_in_words(years) for group, years in projections.items()}
    return Check(
        _COVERAGE.name, not world.withheld, description, {"coverage": world.coverage, **metadata}, "WARN"
    )


def _result(spec: CheckSpec, findings: list[Finding]) -> Check:
    description = some_of(dict.fromkeys(f.message for f in findings), 20, " ") or "Nothing looks wrong."
    metadata = {"codes": sorted({finding.code for finding in findings})} if findings else {}
    severity = "ERROR" if any(finding.severity == "error" for finding in findings) else "WARN"
    return Check(spec.name, not findings, description, metadata, severity)
