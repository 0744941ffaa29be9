"""The check of each step's partitions. A step without one of its own has its findings checked."""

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
from pip_assets.engine.step import RECEIPTS
from pip_assets.estimates.query import query_of
from pip_assets.model.errors import DamagedArtifactError, SurveyError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.wording import some_of
from pip_assets.quality import output_check


class CheckSpec(NamedTuple):
    name: str
    description: str


_VALID = CheckSpec("is_valid", "No rule of the survey's module is broken.")
_OUTPUT = CheckSpec(
    "output_check", "The stored table has rows, finite welfare, usable weights and its areas."
)
_PLAUSIBLE = CheckSpec("is_plausible", "The mean, the Gini and the weights fit the country's other surveys.")
_FINDINGS = CheckSpec("findings", "The step gave no warning or error.")
_OWN = {"validate": _VALID, "clean": _OUTPUT, "estimates": _PLAUSIBLE}


def check_of(asset: Asset) -> CheckSpec | None:
    step = asset.step
    return _OWN.get(step.name, _FINDINGS if step.table == RECEIPTS else None) if step else None


class Checks:
    def __init__(self, store: FromStore, with_plausibility: bool) -> None:
        """Plausibility compares all surveys, which takes seconds, so the command leaves it out."""
        self._store, self._with_plausibility = store, with_plausibility

    def of(self, partition: Partition, read_tables: bool = False) -> Check | None:
        """None if it has no check, or cannot be checked now."""
        if (spec := check_of(partition.asset)) is None:
            return None
        if partition.status != "built":
            return Check(spec.name, partition.status == "skipped", partition.description)
        if not partition.receipts:
            return None
        if spec is _OUTPUT:
            problems = list(self._output_problems(partition, read_tables))
            description = some_of(problems, 5, " ") or "It passed the output check."
            metadata = {FULL_CHECK: ", ".join(output_check.COLUMNS)} if read_tables else {}
            return Check(spec.name, not problems, description, metadata)
        if spec is _PLAUSIBLE:
            if not (self._with_plausibility and partition.receipts.keys() <= self._warnings.keys()):
                return None
            return _result(spec, [each for pip_id in partition.receipts for each in self._warnings[pip_id]])
        findings = [
            each for receipt in partition.receipts.values() for each in getattr(receipt, "findings", ())
        ]
        if spec is _VALID:  # Invalid is a classification, and the survey may well be admitted.
            errors = [finding.message for finding in findings if finding.severity == "error"]
            description = f"Invalid: {some_of(errors, 5, ' ')}" if errors else "Valid."
            return Check(spec.name, not errors, description, severity="WARN")
        return _result(spec, [finding for finding in findings if finding.severity in ("warning", "error")])

    def _output_problems(self, partition: Partition, read_tables: bool) -> Iterator[str]:
        store, survey_id, frameworks = self._store, str(partition.key), {}
        with suppress(SurveyError):
            frameworks = {} if store.table_error else store.tables.outputs(parse_survey_id(survey_id))
        for pip_id, output in store.state.clean[survey_id].outputs.items():
            problems = list(output_check.problems_in_facts(output.facts, frameworks.get(pip_id)))
            if damage := store.planner.listing.damage(output.artifact):
                problems.append(f"its file is {'missing' if damage == 'output_missing' else 'damaged'}")
            elif read_tables:
                from pip_assets.formats.parquet import from_parquet

                columns = [name for name in output_check.COLUMNS if name in output.facts.columns]
                try:
                    table = from_parquet(store.project.store.artifacts.read(output.artifact), columns)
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


def _result(spec: CheckSpec, findings: list[Finding]) -> Check:
    description = some_of(dict.fromkeys(f.message for f in findings), 20, " ") or "Nothing looks wrong."
    metadata = {"codes": sorted({finding.code for finding in findings})} if findings else {}
    severity = "ERROR" if any(finding.severity == "error" for finding in findings) else "WARN"
    return Check(spec.name, not findings, description, metadata, severity)
