"""The scopes of a run: each survey with its versions, then each country, then the world."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Self

from pip_assets.engine import scope as engine
from pip_assets.engine.node import Node
from pip_assets.engine.staleness import decide
from pip_assets.engine.step import Blocked, Key, Skipped, Step
from pip_assets.model.catalog import CatalogEntry, Source
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import node_key
from pip_assets.store.receipts import Changes, Receipt
from pip_assets.surveys.current import country_of
from pip_assets.surveys.planner import Context, Planner
from pip_assets.surveys.receipts import acquisition_key
from pip_assets.surveys.selection import Family
from pip_assets.surveys.tables import SurveyTables


def phases(planner: Planner) -> Iterator[Iterator["Scope"]]:
    """Each phase reads what those before it built, so commit one before starting the next."""
    yield _noting_work(Scope(planner, Key.SURVEY, family.name, family) for family in planner.families)
    for key in (Key.COUNTRY, Key.NOTHING):
        if any(step.name in planner.context.stages for step in planner.steps_of[key]):
            yield _noting_work(Scope(planner, key, name) for name in planner.entities(key))


def _noting_work(scopes: Iterable["Scope"]) -> Iterator["Scope"]:
    for scope in scopes:
        yield scope
        # By the time that the next is asked for, this one has ended or has come to its first work.
        if scope.has_work or scope.state is not scope.planner.state:
            scope.planner.busy.add(country_of(scope.name))


class Scope(engine.Scope):
    context: Context
    stays_behind = (*engine.Scope.stays_behind, "planner")

    def __init__(self, planner: Planner, key: Key, name: str, family: Family | None = None) -> None:
        super().__init__(name, planner.steps_of[key], planner.context, planner.state, planner.listing)
        self.planner, self._family, self.can_travel = planner, family, family is not None
        self.tables = SurveyTables(planner.project, planner.state)
        self.listed = [s for s in family.members if planner.is_listed(s)] if family else []
        self.newest = planner.newest(family) if family else None
        self.listed_as: dict[str, CatalogEntry] = {}  # By survey_id.
        self.source: Source | None = None  # Set if a worker is to fetch from it.

    @property
    def family(self) -> Family:
        assert self._family is not None, "a country or the world has no surveys of its own"
        return self._family

    def why_superseded(self) -> str:
        """What the versions other than `newest` are told."""
        pin = self.context.decisions.pin(self.family.members[0])
        is_pinned = pin and self.newest and pin.survey.version == self.newest.version
        return str(pin) if is_pinned else f"{self.newest} is a later version."

    def pip_ids(self, survey: SurveyId) -> list[str]:
        return self.tables.pip_ids(survey, self.state)

    def restart(self, damaged_path: str | None = None) -> None:
        super().restart(damaged_path)
        self._skipped: set[str] = set()  # The stages that skipped the newest version.

    def stop(self, node: Node, why: Skipped | Blocked) -> None:
        super().stop(node, why)
        if isinstance(why, Skipped) and node.stops and self.newest and node.entity_id == self.newest.text:
            self._skipped.add(node.step.name)

    def detach(self) -> None:
        for node in self.queue:  # Deciding to take a file in needs the catalog.
            if node.step.intake and not node.step.parents and node.end is None and not node.reasons:
                decide(self, node)
        super().detach()
        for survey in self.listed if self.context.builds else ():
            self.tables.prefetch(survey)

    def attach(self, sent: Self) -> None:
        super().attach(sent)
        self.planner = sent.planner
        self.tables.attach(self.planner.project, self.planner.state)

    def entities(self, step: Step) -> Iterable[tuple[str, str]]:
        if self._family is None:
            return super().entities(step)
        if step.keyed_by is Key.SURVEY:
            return [(survey.text, survey.text) for survey in self.listed if survey in self.family.selected]
        if (survey := self.newest) is None or survey not in self.family.selected:
            return []
        if not self._skipped.isdisjoint(self.context.ancestors[step.name]):
            return []  # A survey that is skipped has no outputs.
        return [(pip_id, survey.text) for pip_id in self.pip_ids(survey)]

    def record_keys(self) -> list[str]:
        surveys = [survey.text for survey in self.family.members] if self._family else []
        entities = [*surveys, *self.family.pip_ids] if self._family else [self.name]
        slots = [*entities, *(acquisition_key(self.context.inventory, survey) for survey in surveys)]
        return [
            self.name,
            *entities,
            *(f"{survey}/{entity}" for survey in surveys for entity in entities),
            *(node_key(step.name, slot) for step in self.context.steps for slot in slots),
        ]

    def changes_first(self) -> Changes | None:
        selected = self._family.selected if self._family else []
        return self.dropping(Key.SURVEY, [survey.text for survey in selected if survey not in self.listed])

    def receipts_elsewhere(self, node: Node, stage: str) -> Mapping[str, Receipt]:
        return self.planner.current.within(node.entity_id, stage)

    def may_change_elsewhere(self, node: Node, stage: str) -> bool:
        return node.entity_id in self.planner.changing.get(stage, ())

    def is_forced(self, node: Node) -> bool:
        return node.survey_id in self.family.forced if node.survey_id else self.context.request.force

    def has_lost_record(self, node: Node) -> bool:
        return bool(node.survey_id) and self.family.lacks_provenance(self.state)

    def bytes_to_fetch(self, node: Node) -> int:
        catalog = self.planner.catalog
        return catalog.sizes.get(node.survey_id, 0) if catalog and not node.step.parents else 0
