"""Decides whether one node is current. `plan` and the executor both ask here, so they agree."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from pip_assets.engine import fingerprints
from pip_assets.engine.project import Project
from pip_assets.engine.reasons import differences
from pip_assets.engine.request import Request
from pip_assets.engine.selection import Family, select
from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.catalog import Catalog
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import WELFARE_MODULES, SurveyId
from pip_assets.model.nodes import Fingerprint, Reason, Stage, node_key
from pip_assets.model.outcomes import Problem
from pip_assets.stages.deflators import Deflators, select_deflators, usable_versions
from pip_assets.store.artifacts import Listing
from pip_assets.store.records import Acquisition, Artifact, CleanOutput, Receipt, Skip
from pip_assets.store.state import State, acquisition_key

FORCED = Reason("forced", "requested")
_PRICES = ("aux_cpi_changed", "aux_ppp_changed")
RETRY = Reason("retry", "last attempt failed")


class Node(Struct):
    stage: Stage
    entity_id: str
    survey_id: str
    reasons: tuple[Reason, ...] = ()  # None when it is current.
    fingerprint: Fingerprint = {}
    problem: Problem | None = None  # A failure that is certain without reading the survey.

    @property
    def state(self) -> Literal["current", "stale", "forced"]:
        return "forced" if FORCED in self.reasons else "stale" if self.reasons else "current"


class OutputNodes(Struct):
    metadata: Node
    deflate: Node
    values: AuxiliaryValues | None = None
    deflators: Deflators | None = None


class Planner:
    """`catalog` is None when the source was not asked, or did not answer."""

    def __init__(self, project: Project, request: Request, state: State, catalog: Catalog | None) -> None:
        self.project = project
        self.request = request
        self.state = state
        self.catalog = catalog
        self.inventory = request.inventory or project.settings.inventory
        self.listing = Listing(project.store.artifacts)
        self.families = select(self._known_surveys(), request, self.pip_ids)

    def held(self, survey: SurveyId) -> Acquisition | None:
        return self.state.acquisitions.get(acquisition_key(self.inventory, survey.text))

    def is_listed(self, survey: SurveyId) -> bool:
        return survey.text in self.catalog.entries if self.catalog else self.held(survey) is not None

    def newest(self, family: Family, waiting: Iterable[str] = ()) -> SurveyId | None:
        """The version to clean. One that is being copied, or is not selected, supersedes nothing yet."""
        late = {*waiting, *(self.catalog.waiting if self.catalog else ())}
        listed = [s for s in family.members if self.is_listed(s) and (s.text not in late or self.held(s))]
        if listed and listed[-1] not in family.selected:
            listed = [s for s in listed if s.text in self.state.clean] or listed
        return listed[-1] if listed else None

    def frameworks(self, survey: SurveyId) -> list[Framework] | Problem:
        if survey.module not in WELFARE_MODULES:
            return []
        try:
            return self.project.auxiliary.frameworks(survey)
        except SurveyError as error:
            return Problem.of(error)

    def pip_ids(self, survey: SurveyId) -> list[str]:
        frameworks = self.frameworks(survey)
        if isinstance(frameworks, Problem):
            receipt = self.state.clean.get(survey.text)
            return list(receipt.outputs) if receipt else []
        return [survey.pip_id(framework.welfare_type) for framework in frameworks]

    def not_fetched(self, survey: SurveyId) -> Skip | None:
        """Why a listed file is left where it is."""
        assert self.catalog is not None
        held, entry = self.held(survey), self.catalog.entries[survey.text]
        if survey.text in self.catalog.waiting:
            return Skip(
                "still_copying", f"{entry.file_name} is still being copied. A later run will take it."
            )
        unchanged = held is not None and held.entry.checksum == entry.checksum
        if not self.project.source.delivers(survey.module) and not (unchanged and held and held.raw):
            return Skip("module_not_downloaded", f"Files of module {survey.module} are not downloaded.")
        if unchanged and held and not held.raw and not self.request.check_missing:
            return Skip("unavailable", "Its last download failed, and --no-check-missing was given.")
        return None

    def not_admitted(self, survey: SurveyId, newest: SurveyId | None, status: str | None) -> Skip | None:
        """Why a survey is not cleaned. `status` is its validity, if known."""
        if survey.module not in WELFARE_MODULES:
            return Skip("module", f"Module {survey.module} holds no welfare measure.")
        if newest is not None and survey != newest:
            return Skip("superseded", f"{newest} is a later version.")
        if self.frameworks(survey) == []:
            return Skip("not_selected", "The price framework does not list this survey with inpovcal = 1.")
        if status == "invalid" and not self.project.settings.admit_invalid:
            return Skip("invalid", "It is invalid, and admit_invalid is false. See `pip-assets findings`.")
        return None

    def acquire(self, survey: SurveyId) -> Node:
        assert self.catalog is not None
        held, entry = self.held(survey), self.catalog.entries[survey.text]
        node = self._compare(
            Node("acquire", survey.text, survey.text, fingerprint={"checksum": entry.checksum}),
            survey,
            held,
            [held.raw] if held and held.raw else [],
        )
        if held and not held.raw and not node.reasons:
            node.reasons = (RETRY,)
        return node

    def validate(self, survey: SurveyId, checksum: str, raw_sha256: str) -> Node:
        fingerprint = fingerprints.of_validation(
            checksum, raw_sha256, self.project.settings, self.project.code
        )
        node = Node("validate", survey.text, survey.text, fingerprint=fingerprint)
        return self._compare(node, survey, self.state.validations.get(survey.text), [])

    def clean(self, survey: SurveyId, raw_sha256: str, forced: bool) -> Node:
        node = Node("clean", survey.text, survey.text)
        frameworks = self.frameworks(survey)
        if isinstance(frameworks, Problem):
            return _doomed(node, frameworks, "pfw_changed")
        node.fingerprint = fingerprints.of_clean(survey, raw_sha256, frameworks, self.project.code)
        receipt = self.state.clean.get(survey.text)
        artifacts = [output.artifact for output in receipt.outputs.values()] if receipt else []
        return self._compare(node, survey, receipt, artifacts, forced, survey.possible_pip_ids())

    def outputs(
        self, survey: SurveyId, framework: Framework, output: CleanOutput | None, forced: bool
    ) -> OutputNodes:
        """`output` is None in a plan where the clean table is yet to be made."""
        pip_id = survey.pip_id(framework.welfare_type)
        nodes = OutputNodes(Node("metadata", pip_id, survey.text), Node("deflate", pip_id, survey.text))
        try:
            values = nodes.values = self.project.auxiliary.values(survey, framework)
        except SurveyError as error:
            _doomed(nodes.metadata, Problem.of(error), "auxiliary_row_unusable")
            nodes.deflate.reasons = nodes.metadata.reasons
            return nodes
        if output is not None:
            code, areas = self.project.code, output.facts.areas
            deflators = nodes.deflators = select_deflators(framework, values, areas)
            nodes.metadata.fingerprint = fingerprints.of_metadata(survey, output, framework, values, code)
            nodes.deflate.fingerprint = fingerprints.of_deflation(survey, output, framework, deflators, code)
        for node, receipts in ((nodes.metadata, self.state.metadata), (nodes.deflate, self.state.deflate)):
            receipt = receipts.get(pip_id)
            artifacts = [receipt.artifact] if receipt else []
            self._compare(node, survey, receipt, artifacts, forced, [pip_id], framework.survey_year)
        # A PPP falls out of use with its CPI, and the reverse. Only the one that was edited is a reason.
        edited = (r for r in nodes.deflate.reasons if r.reason not in _PRICES or r in nodes.metadata.reasons)
        if any(reason.reason in _PRICES for reason in nodes.metadata.reasons):
            nodes.deflate.reasons = tuple(edited) or nodes.deflate.reasons
        if nodes.deflate.reasons and nodes.deflators and output:
            try:
                usable_versions(nodes.deflators, output.facts.areas, survey, framework.survey_year)
            except SurveyError as error:
                nodes.deflate.problem = Problem.of(error)
        return nodes

    def lacks_provenance(self, family: Family) -> bool:
        return any(pip_id in self.state.unaccounted for pip_id in family.pip_ids)

    def _known_surveys(self) -> set[str]:
        state = self.state
        return {
            *(self.catalog.entries if self.catalog else ()),
            *state.inventory(self.inventory),
            *state.validations,
            *state.clean,
            *state.skips,
            *(failure.survey_id for failure in state.failures.values()),
        }

    def _compare(
        self,
        node: Node,
        survey: SurveyId,
        receipt: Receipt | None,
        artifacts: list[Artifact],
        forced: bool = False,
        pip_ids: Iterable[str] = (),
        survey_year: float | None = None,
    ) -> Node:
        if receipt is None:
            unknown = any(pip_id in self.state.unaccounted for pip_id in pip_ids)
            reasons = [Reason("unknown_provenance" if unknown else "new_entity", "no record")]
        else:
            reasons = differences(
                node.stage, survey, receipt.fingerprint, node.fingerprint or receipt.fingerprint, survey_year
            )
            reasons += [Reason(damage, a.path) for a in artifacts if (damage := self.listing.damage(a))]
        if not reasons and node_key(node.stage, node.entity_id) in self.state.failures:
            reasons = [RETRY]  # Its output is withheld, so a plan without it would hide work.
        node.reasons = (*reasons, FORCED) if forced else tuple(reasons)
        return node


def _doomed(node: Node, problem: Problem, reason: str) -> Node:
    node.reasons, node.problem = (Reason(reason, problem.error_type),), problem
    node.fingerprint = {"problem": problem.message}
    return node
