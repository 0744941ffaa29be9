"""The release candidate: one manifest version, without the surveys that are withheld."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from pip_assets.analysis.estimates import Estimates, estimate_outputs
from pip_assets.analysis.snapshots import Snapshot, StoreSnapshot
from pip_assets.analysis.versions import CURRENT
from pip_assets.disclosure.estimates import published
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate, query_of
from pip_assets.model.catalog import Catalog
from pip_assets.model.errors import CatalogError, ConfigError, TokenError
from pip_assets.model.findings import Severity
from pip_assets.model.ids import SurveyId, parse_survey_id
from pip_assets.model.nodes import digest
from pip_assets.model.release_check import GateFinding
from pip_assets.model.wording import some_of
from pip_assets.runs.plan import Plan, plan_with
from pip_assets.runs.preflight import discover
from pip_assets.store.state import State
from pip_assets.surveys.decisions.effects import NEVER_CLEANED
from pip_assets.surveys.planner import Planner
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import ACQUISITIONS, acquisition_key, file_version, held_in
from pip_assets.surveys.request import Request


def release_name(project: Project) -> str:
    project.require_release()
    settings = project.settings
    return f"{settings.release}_{settings.ppp_year}_{settings.identity}"


class Candidate:
    """The manifest is read once, so that a run beside us cannot mix two versions into a release.

    `snapshot` holds the outputs that are not withheld, and its `absent` says why the others are.
    `released` holds those of the `baselines`, the releases that it continues, of which the last is first.
    """

    def __init__(
        self, project: Project, state: State | None = None, baselines: Sequence[Snapshot] = ()
    ) -> None:
        self.project = project
        self.released = {name: output for each in baselines[::-1] for name, output in each.outputs.items()}
        self.name = release_name(project)
        self.state = state or project.store.read()
        self.query = query_of(project.settings)
        self.snapshot = snapshot = StoreSnapshot(CURRENT, project, self.state, todays_code=True)
        self.withheld, self.decisions = snapshot.withheld_surveys, snapshot.decisions
        held = {pip_id: each.message for each in self.withheld.values() for pip_id in each.pip_ids}
        snapshot.outputs = {
            pip_id: output for pip_id, output in snapshot.outputs.items() if pip_id not in held
        }
        snapshot.absent = {**snapshot.absent, **held}
        # It is None too for a workspace that does without them.
        self.why_no_totals = self._unfit_totals() if project.has_country_list() else None
        if self.why_no_totals:
            snapshot.world = None

    @cached_property
    def estimates(self) -> Estimates:
        return estimate_outputs(self.snapshot, self.query, tables=self.project.auxiliary)

    @cached_property
    def published(self) -> list[Estimate]:
        """The rows of `estimates` as the disclosure policy leaves them."""
        return published(self.estimates.rows, Policy(self.query.min_households))

    @cached_property
    def listing(self) -> tuple[Catalog | None, str]:
        """What the source lists, or else why it was not read."""
        try:
            return discover(self.project, Request(), self.state), ""
        except (CatalogError, ConfigError, TokenError) as error:
            return None, str(error)

    @cached_property
    def plan(self) -> Plan:
        return plan_with(Planner(self.project, Request(), self.state, self.listing[0]))

    @cached_property
    def buildable(self) -> set[str]:
        """The surveys, outputs and countries that a run would work on, and is not known to fail on."""
        failing = {node.survey_id or node.entity_id for node in self.plan.nodes if node.expected_failure}
        nodes = (node for node in self.plan.nodes if (node.survey_id or node.entity_id) not in failing)
        return {name for node in nodes for name in (node.survey_id, node.entity_id) if name}

    @cached_property
    def failure_types(self) -> dict[str, list[str]]:
        """By survey_id."""
        types: dict[str, list[str]] = {}
        for failure in self.state.survey_failures().values():
            types.setdefault(failure.survey_id, []).append(failure.error_type)
        return types

    def is_out(self, survey_id: str) -> bool:
        """Whether the release does without this survey by design, so that its faults cannot reach it."""
        skip = self.state.skips.get(survey_id)
        return survey_id in self.withheld or (skip is not None and skip.reason in NEVER_CLEANED)

    def newest(self, survey: SurveyId) -> SurveyId | None:
        """The version of a survey that a run builds: the pinned one, or the latest in the inventory."""
        versions, pin = self._versions.get(survey.family, []), self.decisions.pin(survey)
        pinned = [each for each in versions if pin and each.version == pin.survey.version]
        return max(pinned or versions, key=lambda each: each.version, default=None)

    def earlier_versions(self, survey: SurveyId) -> list[SurveyId]:
        """Those that the source lists or that were once built: the released one, then the latest first."""
        released = {self.released[p].survey for p in survey.possible_pip_ids() if p in self.released}
        retired = (parse_survey_id(each.survey_id) for each in self.state.retired.values())
        known = {*released, *self._versions.get(survey.family, ()), *retired}
        earlier = (each for each in known if each.family == survey.family and each.version < survey.version)
        return sorted(earlier, key=lambda each: (each in released, each.version), reverse=True)

    def _unfit_totals(self) -> str | None:
        """Stale totals may be waived, but not those that contradict the release or disclose what it hides."""
        if (world := self.snapshot.world) is None:
            return self.snapshot.why_no_world()
        settings, terms = self.project.settings, world.terms
        taken = {each.pip_id for country in world.countries.values() for each in country.inputs.surveys}
        if left_out := sorted(taken - self.snapshot.outputs.keys()):
            why = f"with {some_of(left_out, 3)}, which the release leaves out"
        elif terms.ppp_year != settings.ppp_year:
            why = f"in {terms.ppp_year} PPPs"
        elif terms.min_households < settings.estimates.min_households:
            why = f"with a minimum of {terms.min_households} households"
        else:
            return None
        return f"They were built {why}. `pip-assets run` builds them again."

    @cached_property
    def _versions(self) -> dict[object, list[SurveyId]]:
        versions: dict[object, list[SurveyId]] = {}
        for survey in map(parse_survey_id, held_in(self.state, self.project.settings.inventory)):
            versions.setdefault(survey.family, []).append(survey)
        return versions

    def checksum(self, survey_id: str) -> str | None:
        held = ACQUISITIONS.of(self.state).get(acquisition_key(self.project.settings.inventory, survey_id))
        return file_version(held) if held else None


def found(
    gate: str,
    code: str,
    subject: str,
    message: str,
    data: object = None,
    severity: Severity = "error",
    key: str | None = None,
    remedies: Iterable[str] = (),
) -> GateFinding:
    """A waiver of it lapses when `data` changes. Messages may be reworded, so they are no evidence."""
    # The letter keeps a spreadsheet from taking it for a number.
    evidence = f"x{digest((gate, code, subject, data))[:12]}"
    return GateFinding(
        severity,
        code,
        message,
        key=key,
        gate=gate,
        subject=subject,
        evidence=evidence,
        remedies=tuple(remedies),
    )


def data_of(output: Provenance, ppp_year: int) -> object:
    """The inputs of an output's figures in the release, as the evidence of a finding about it."""
    deflators, year = output.deflators, str(ppp_year)
    prices = {key: value for key, value in (deflators.cpi | deflators.ppp).items() if year in key}
    return output.survey_id, output.clean_hash, output.framework, prices, output.values.pop, deflators.gdm
