"""What a request covers: which surveys, which of their versions, and then which countries."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from pip_assets.code_versions.hashing import CodeVersions, require_loaded
from pip_assets.config.settings import Settings
from pip_assets.engine import scope as engine
from pip_assets.engine.execution.pools import Pools, PoolSettings
from pip_assets.engine.step import WORLD, Key, Step
from pip_assets.model.catalog import Catalog
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import Stage, node_key
from pip_assets.model.outcomes import Problem
from pip_assets.model.regions import regions_of
from pip_assets.store.artifacts import Artifacts, Listing
from pip_assets.store.state import State
from pip_assets.surveys.current import CurrentReceipts, country_of
from pip_assets.surveys.decisions.effects import Decisions
from pip_assets.surveys.memory import memory_limit
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import (
    ACQUISITIONS,
    CLEANINGS,
    VALIDATIONS,
    Acquisition,
    acquisition_key,
    held_in,
)
from pip_assets.surveys.request import Request
from pip_assets.surveys.selection import Family, select
from pip_assets.surveys.settled import Settled
from pip_assets.surveys.tables import SurveyTables


@dataclass(frozen=True)
class Context(engine.Context):
    settings: Settings
    code: CodeVersions
    all_steps: tuple[Step, ...]  # With those that the workspace does without.
    request: Request
    inventory: str
    decisions: Decisions
    builds: bool  # Whether it goes beyond taking files in, and so needs the auxiliary tables.
    ancestors: Mapping[Stage, tuple[Stage, ...]]

    def require_same_code(self) -> None:
        require_loaded(self.code, self.all_steps)


def context_of(project: Project, request: Request, decisions: Decisions, has_catalog: bool = True) -> Context:
    steps = project.steps
    selected = [step for step in request.selected(project) if has_catalog or step.name != ACQUISITIONS.stage]
    ancestors: dict[Stage, tuple[Stage, ...]] = {}
    for step in steps:
        ancestors[step.name] = tuple({a: None for p in step.parents for a in (*ancestors[p], p)})
    return Context(
        steps=steps,
        stages=tuple(step.name for step in selected),
        versions={
            s.name: {name: project.code[s.name if name == "code" else name] for name in s.versions}
            for s in steps
        },
        keys={step.name: step.keyed_by for step in steps},
        memory=memory_limit(project.settings),
        settings=project.settings,
        code=project.code,
        all_steps=project.all_steps,
        request=request,
        inventory=request.inventory or project.settings.inventory,
        decisions=decisions,
        builds=not all(step.intake for step in selected),
        ancestors=ancestors,
    )


class Planner:
    """`catalog` is None when the source was not asked, or did not answer.

    It leaves out the countries that are `settled`.
    """

    def __init__(
        self,
        project: Project,
        request: Request,
        state: State,
        catalog: Catalog | None,
        artifacts: Artifacts | None = None,
        settled: Settled | None = None,
    ) -> None:
        self.project, self.request, self.state, self.catalog = project, request, state, catalog
        self.context = context = context_of(project, request, project.decisions(state), catalog is not None)
        self.artifacts = artifacts or project.store.artifacts
        self.listing = Listing(self.artifacts)
        self.settled = settled or Settled(project)
        self.settled.compare(state, catalog, context.decisions, self.listing)
        self.busy: set[str] = set()  # The countries, and perhaps the world, in which work was found.
        for step in context.steps if WORLD not in self.settled.countries else ():
            if step.name in context.stages:
                step.check_settings(project, state)
        surveys = () if WORLD in self.settled.countries else self._unsettled_surveys()
        self.families = select(
            surveys, request, self.pip_ids, self._regions, self._own_countries if request.countries else ()
        )
        needed = {name for stage in context.stages for name in (stage, *context.ancestors[stage])}
        self.steps_of = {
            key: tuple(step for step in context.steps if step.keyed_by.scope is key and step.name in needed)
            for key in (Key.SURVEY, Key.COUNTRY, Key.NOTHING)
        }
        self.refusals: dict[Stage, Problem] = {}  # Once a server refuses the token, it is asked no more.
        # In a plan: by stage, the countries whose outputs a run may change, and the world with any of them.
        self.changing: defaultdict[Stage, set[str]] = defaultdict(set)
        self.current = CurrentReceipts(context.steps, state)

    @cached_property
    def withheld(self) -> set[str]:
        """The pip_ids that are withheld. Ask only once the surveys' phase has ended."""
        return {
            pip_id for each in self.context.decisions.withheld(self.state).values() for pip_id in each.pip_ids
        }

    def pools(self, threads: int = 1) -> Pools:
        """Where its nodes are computed. Asking for a number of workers turns the cluster off."""
        settings, asked = self.context.settings, self.request.workers
        cluster = settings.cluster.address if asked is None else None
        store = (cluster and settings.cluster.store) or str(self.project.store.root)
        workers = settings.workers if asked is None else asked
        return Pools(
            PoolSettings(store, workers, settings.source.downloads, cluster and str(cluster)),
            self.artifacts,
            threads,
        )

    def totals(self) -> dict[Stage, int]:
        """How many nodes to expect in each selected stage."""
        counts, countries = Counter({Key.NOTHING: int(WORLD not in self.settled.countries)}), set()
        for family in self.families:
            counts[Key.SURVEY] += sum(map(self.is_listed, family.selected))
            if self.context.builds and (newest := self.newest(family)) in family.selected and newest:
                counts[Key.PIP_ID] += (outputs := len(self.pip_ids(newest)))
                countries |= {newest.country_code} if outputs else set()
        counts[Key.COUNTRY] = len(countries | self._chosen(self._own_countries))
        settled = Counter(outcome.stage for outcome in self.settled.outcomes())
        return {stage: counts[self.context.keys[stage]] + settled[stage] for stage in self.context.stages}

    def held(self, survey: SurveyId) -> Acquisition | None:
        return ACQUISITIONS.of(self.state).get(acquisition_key(self.context.inventory, survey.text))

    def is_listed(self, survey: SurveyId) -> bool:
        return survey.text in self.catalog.entries if self.catalog else self.held(survey) is not None

    def newest(self, family: Family, waiting: Collection[str] = ()) -> SurveyId | None:
        """The version to build: the pinned one, or the latest.

        One that is being copied, or is not selected, supersedes nothing yet.
        """
        late = {*waiting, *(self.catalog.waiting if self.catalog else ())}
        listed = [s for s in family.members if self.is_listed(s) and (s.text not in late or self.held(s))]
        if pin := self.context.decisions.pin(family.members[0]):
            listed = [s for s in listed if s.version == pin.survey.version] or listed
        if listed and listed[-1] not in family.selected:
            listed = [s for s in listed if s.text in CLEANINGS.of(self.state)] or listed
        return listed[-1] if listed else None

    def pip_ids(self, survey: SurveyId) -> list[str]:
        return SurveyTables(self.project, self.state).pip_ids(survey, self.state)

    def entities(self, key: Key) -> list[str]:
        """Those that have something to read, or something on record. Ask once the phase before has ended."""
        if WORLD in self.settled.countries:
            return []
        self.current = CurrentReceipts(self.context.steps, self.state)
        steps = self.steps_of[key]
        stages = {stage for step in steps for stage in step.parents} - {step.name for step in steps}
        own = tuple(node_key(step.name, "") for step in steps)
        current, records = self.current, (*self.state.receipts, *self.state.failures)
        countries = {country_of(name) for name in records if name.startswith(own)}
        for stage in stages:
            countries |= self.changing.get(stage, set()) - {WORLD}
            countries |= {
                code for code in current.countries(stage) - countries if current.within(code, stage)
            }
        if key is Key.NOTHING:
            return [WORLD] if countries else []
        return sorted(self._chosen(countries | self._own_countries))

    @cached_property
    def _own_countries(self) -> set[str]:
        """Those that a selected step builds with or without surveys."""
        steps = (step for step in self.context.steps if step.name in self.context.stages)
        is_open = WORLD not in self.settled.countries
        return {code for step in steps if is_open for code in step.own_entities(self.project)}

    def _chosen(self, countries: set[str]) -> set[str]:
        request, countries = self.request, countries - self.settled.countries
        if request.surveys is None and request.countries is None:
            return countries
        chosen = {family.members[0].country_code for family in self.families}
        if request.countries and request.surveys is None and self._own_countries:
            named, region_of = {code.upper() for code in request.countries}, self._regions()
            chosen |= {code for code in self._own_countries if not named.isdisjoint((code, region_of[code]))}
        if any(self.context.keys[stage] is Key.NOTHING for stage in self.context.stages):
            # The world waits for those without surveys, which no selection of surveys would ever reach.
            chosen |= self._own_countries - self.current.countries(CLEANINGS.stage)
        return countries & chosen

    def _regions(self) -> dict[str, str]:
        return regions_of(self.project.auxiliary.countries())

    def _unsettled_surveys(self) -> set[str]:
        state = self.state
        known = {
            *(self.catalog.entries if self.catalog else ()),
            *held_in(state, self.context.inventory),
            *VALIDATIONS.of(state),
            *CLEANINGS.of(state),
            *state.skips,
            *(failure.survey_id for failure in state.survey_failures().values()),
        }
        return {name for name in known if country_of(name) not in self.settled.countries}
