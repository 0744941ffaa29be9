"""The outputs that a run would give with other auxiliary tables, made in memory."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.engine import fingerprints
from pip_assets.engine.basis import Basis, code_in
from pip_assets.engine.planner import Node, Planner
from pip_assets.engine.project import Project
from pip_assets.engine.request import Request
from pip_assets.engine.sides import Side, StoredSide, UnmarkingArtifacts
from pip_assets.engine.tasks import Examined, SurveyTask, attempt
from pip_assets.model.auxiliary import Framework
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import node_key
from pip_assets.model.outcomes import Problem
from pip_assets.store.artifacts import Kind
from pip_assets.store.records import Artifact, CleanOutput
from pip_assets.store.state import State
from pip_assets.store.storage import Bytes

if TYPE_CHECKING:
    import pyarrow as pa


class _InMemory(UnmarkingArtifacts):
    """Reads from the store, and keeps what a task writes to itself."""

    def __init__(self, project: Project) -> None:
        super().__init__(project.store.storage)
        self.written: dict[str, Bytes] = {}

    def put(self, kind: Kind, entity_id: str, data: Bytes, content_hash: str | None = None) -> Artifact:
        self.written[entity_id] = data
        return Artifact("", len(data), "", content_hash or "")


class Candidate(Side):
    """Asks the run's own planner what is stale, and opens nothing else. Files are as last acquired."""

    def __init__(
        self, project: Project, folder: Path, state: State, countries: tuple[str, ...] | None = None
    ) -> None:
        self.current = StoredSide("current", project.store, state, read_only=True)
        self._project = Project(project.root, project.settings)
        self._project.auxiliary = AuxiliaryTables(project.path(project.settings.auxiliary), folder)
        self._planner = Planner(self._project, Request(countries=countries), state, None)
        self._folder, self._state = folder, state
        self._bases: dict[str, Basis] = {}
        self._absent: dict[str, str] = {}
        self._cleaning: dict[str, SurveyTask] = {}  # By survey_id, where the store lacks the clean table.
        self._outputs: dict[str, CleanOutput] = {}
        # Holding every table until it is compared could fill the memory, so most are made twice.
        self._cleaned = lru_cache(maxsize=8)(self._clean_in_memory)
        for family in self._planner.families:
            if survey := self._planner.newest(family):
                try:
                    self._add(survey)
                except SurveyError as error:
                    self._absent |= dict.fromkeys(family.pip_ids, str(error))
        super().__init__("the candidate", self._bases, self._absent)

    def findings(self) -> list[Finding]:
        """What is wrong in the candidate tables. A faulty row is a warning here: it stops no comparison."""
        names = {path.name for path in self._folder.iterdir()}
        findings = (f for f in self._project.auxiliary.findings if f.file in names and f.severity != "note")
        return [Finding("warning", finding.code, finding.message, key=finding.key) for finding in findings]

    def records(self, basis: Basis, columns: Sequence[str]) -> "pa.Table":
        from pip_assets.review.repricing import deflated

        versions = [name.removeprefix("welfare_") for name in columns]
        return deflated(self.clean(basis), basis, versions).select(columns)

    def clean(self, basis: Basis) -> "pa.Table":
        from pip_assets.formats.parquet import from_parquet
        from pip_assets.stages.deflate import deflation_columns

        if basis.survey_id in self._cleaning:
            data = self._cleaned(basis.survey_id)[1][basis.pip_id]
        else:
            data = self.current.artifacts.read(self._outputs[basis.pip_id].artifact)
        return from_parquet(data, deflation_columns(basis.columns, basis.deflators))

    def _add(self, survey: SurveyId) -> None:
        planner, held = self._planner, self._planner.held(survey)
        for stage in ("acquire", "validate"):
            if failure := self._state.failures.get(node_key(stage, survey.text)):
                raise SurveyError(failure.message)
        if not held or not held.raw:
            return
        record = self._state.validations.get(survey.text)
        status = record.status if record and record.raw == held.raw else None
        if skip := planner.not_admitted(survey, survey, status):
            raise SurveyError(skip.message)
        node, frameworks = planner.clean(survey, held.raw.sha256, False), planner.frameworks(survey)
        self._require_hope(node)
        assert not isinstance(frameworks, Problem)
        if node.reasons:
            settings = self._project.settings
            self._cleaning[survey.text] = SurveyTask(
                "", survey, self._project.code, held.raw, settings.reader, None, frameworks, True
            )
        self._outputs |= (
            self._cleaned(survey.text)[0] if node.reasons else self._state.clean[survey.text].outputs
        )
        for framework in frameworks:
            try:
                basis = self._basis(survey, framework, held.raw, node)
                self._bases[basis.pip_id] = basis
            except SurveyError as error:
                self._absent[survey.pip_id(framework.welfare_type)] = str(error)

    def _basis(self, survey: SurveyId, framework: Framework, raw: Artifact, clean: Node) -> Basis:
        pip_id = survey.pip_id(framework.welfare_type)
        output = self._outputs[pip_id]
        nodes = self._planner.outputs(survey, framework, output, False)
        self._require_hope(nodes.metadata)
        self._require_hope(nodes.deflate)
        assert nodes.values is not None
        basis = Basis(
            survey_id=survey.text,
            raw_sha256=raw.sha256,
            clean_hash=output.artifact.content_hash,
            deflated_hash=fingerprints.digest(nodes.deflate.fingerprint),
            columns=output.facts.columns,
            areas=output.facts.areas,
            framework=framework,
            values=nodes.values,
            code=code_in(clean.fingerprint, nodes.deflate.fingerprint),
        )
        if not nodes.deflate.reasons:
            return replace(basis, deflated_hash=self._state.deflate[pip_id].artifact.content_hash)
        if survey.is_grouped and set(basis.areas) - set(basis.values.gdm):
            # Only deflation can tell whether the file has a mean of its own.
            self.records(basis, [f"welfare_{version}" for version in basis.usable_versions()])
        return basis

    def _require_hope(self, node: Node) -> None:
        """Raises if the node is sure to fail, or failed last time on these same inputs."""
        last = self._state.failures.get(node_key(node.stage, node.entity_id))
        if node.problem:
            raise SurveyError(node.problem.message)
        if last and last.inputs == fingerprints.digest(node.fingerprint):
            raise SurveyError(last.message)

    def _clean_in_memory(self, survey_id: str) -> tuple[dict[str, CleanOutput], dict[str, Bytes]]:
        task, artifacts = self._cleaning[survey_id], _InMemory(self._project)
        result = attempt(task.survey, lambda: task.perform(artifacts))
        tables = result.cleaned if isinstance(result, Examined) else result
        if isinstance(tables, Problem):
            raise SurveyError(tables.message, tables.error_type)
        assert tables is not None
        return {pip_id: CleanOutput(*table, "") for pip_id, table in tables.items()}, artifacts.written
