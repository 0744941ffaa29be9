"""Takes one survey's versions, one country or the world through the list of steps.

`plan`, `run`, `what-if` and Dagster all go through `Scope.next_node`, so they agree on what is out of date.
"""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from pip_assets.engine.node import Node
from pip_assets.engine.staleness import find_reasons
from pip_assets.engine.step import RECEIPTS, Blocked, Key, Skipped, Step
from pip_assets.formats.local_file import LocalFile
from pip_assets.model.catalog import CatalogEntry, Source
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import digest, node_key
from pip_assets.model.outcomes import NodeEnd, NodeOutcome, Problem
from pip_assets.store.artifacts import Damage
from pip_assets.store.receipts import Artifact, Changes, FailedAttempt
from pip_assets.store.state import acquisition_key
from pip_assets.surveys.selection import Family
from pip_assets.surveys.tables import SurveyTables

if TYPE_CHECKING:
    from pip_assets.engine.execution.files import Files
    from pip_assets.surveys.planner import Planner

Entry = tuple[Changes | None, NodeOutcome | None]


class Scope:
    """Works on its own copy of its records. `entries` holds what the manifest has yet to be told."""

    files: "Files"  # Set while it is being computed.
    has_planned = False  # Whether a plan has found work in it.

    def __init__(self, planner: "Planner", key: Key, name: str, family: Family | None = None) -> None:
        self.planner, self.context, self.name, self._family = planner, planner.context, name, family
        self.steps = planner.steps_of[key]
        self.state, self._owns_state = planner.state, False
        self.tables = SurveyTables(planner.project, planner.state)
        self.listed = [s for s in family.members if planner.is_listed(s)] if family else []
        self.newest = planner.newest(family) if family else None
        self.entries: list[Entry] = []
        self.restarts = 0
        self.local: dict[
            str, LocalFile
        ] = {}  # Deliveries that the coordinator fetched, by path in the store.
        self.listed_as: dict[str, CatalogEntry] = {}  # By survey_id.
        self.source: Source | None = None  # Set if a worker is to fetch from it.
        self._damage: dict[str, Damage | None] = {}
        self.restart()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("planner", "files")}

    @property
    def family(self) -> Family:
        assert self._family is not None, "a country or the world has no surveys of its own"
        return self._family

    @property
    def steps_to_come(self) -> list[Step]:
        return [step for step in self._steps_left if step.name in self.context.stages]

    def restart(self, damaged_path: str | None = None) -> None:
        """Goes back to the first step, which then rebuilds the file that a later one found damaged."""
        self.nodes: dict[str, list[Node]] = {}  # By stage, as far as it has come.
        self._skipped: set[str] = set()  # The stages that skipped the newest version.
        self._steps_left, self._queue = deque(self.steps), deque[Node]()
        if damaged_path:
            self._damage[damaged_path] = "output_drift"
            self.restarts += 1

    def next_node(self) -> Node | None:
        """Ends each node that needs no work, up to the first that does. It stays the next until it ends."""
        while self._queue or self._steps_left:
            if not self._queue:
                self._begin(self._steps_left.popleft())
                continue
            node = self._queue[0]
            if node.end is None and not node.reasons:
                self._decide(node)
            if node.end is None:
                return node
            self._queue.popleft()
        return None

    def end(self, node: Node, end: NodeEnd, code: str = "", message: str = "") -> None:
        node.end, node.code, node.message = end, code, message
        step = node.step
        if step.name not in self.context.stages:
            return
        failure = (
            FailedAttempt(node.survey_id, code, message, digest(node.fingerprint)) if node.problem else None
        )
        parts = [step.record(node)]
        if end == "succeeded":
            slot = step.slot(node.entity_id, self.context.inventory)
            parts += [Changes.of(step.table, slot, node.receipt), node.changes]
            self._damage |= dict.fromkeys(artifact.path for artifact in node.receipt.artifacts())
        if failure != self.state.failures.get(node.key):
            parts.append(Changes(failures={node.key: failure}))
        self._add(parts[0] if len(parts) == 1 else Changes.merged(parts), node.outcome(end))

    def fail(self, node: Node, problem: Problem) -> None:
        node.problem, node.stops = problem, f"{node.step.name} failed"
        self.end(node, "failed", problem.error_type, problem.message)

    def stop(self, node: Node, why: Skipped | Blocked) -> None:
        if isinstance(why, Skipped):
            node.stops = None if why.alone else why.reason
            if node.stops and self.newest and node.entity_id == self.newest.text:
                self._skipped.add(node.step.name)
            self.end(node, "skipped", why.reason, why.message)
        else:
            node.stops = why.cause
            self.end(node, "blocked", why.code, f"It was not built, because {why.cause}.")

    def nodes_before(self, node: Node, stage: str) -> Sequence[Node]:
        """An earlier step's nodes that concern the same survey, output or country."""
        earlier = self.nodes.get(stage, ())
        if not earlier or (len(earlier) == 1 and earlier[0].survey_id == node.survey_id):
            return earlier
        if earlier[0].step.keyed_by is node.step.keyed_by:
            return [each for each in earlier if each.entity_id == node.entity_id]
        return [each for each in earlier if each.survey_id == node.survey_id]

    def damage(self, artifact: Artifact) -> Damage | None:
        if artifact.path not in self._damage:
            self._damage[artifact.path] = self.planner.listing.damage(artifact)
        return self._damage[artifact.path]

    def why_superseded(self) -> str:
        """What the versions other than `newest` are told."""
        pin = self.context.decisions.pin(self.family.members[0])
        is_pinned = pin and self.newest and pin.survey.version == self.newest.version
        return str(pin) if is_pinned else f"{self.newest} is a later version."

    def pip_ids(self, survey: SurveyId) -> list[str]:
        return self.tables.pip_ids(survey, self.state)

    def dropping(self, key: Literal[Key.SURVEY, Key.PIP_ID], entities: Iterable[str]) -> Changes | None:
        """Removes the failures of these entities, and the receipts that their steps do not retire."""
        found: list[Changes | None] = []
        for entity in entities:
            for step in (step for step in self.context.steps if step.keyed_by is key):
                if (name := node_key(step.name, entity)) in self.state.failures:
                    found.append(Changes(failures={name: None}))
                is_ours = key is Key.PIP_ID or step.table == RECEIPTS
                if is_ours and (slot := step.slot(entity)) in getattr(self.state, step.table):
                    found.append(Changes.of(step.table, slot, None))
        return Changes.merged(found)

    def detach(self) -> None:
        """Gathers all that its remaining steps can ask of the planner, so that a worker can take it."""
        self._own_state()
        for node in self._queue:  # Deciding to take a file in needs the catalog.
            if node.step.intake and not node.step.parents and node.end is None and not node.reasons:
                self._decide(node)
        for artifact in self.state.artifacts():
            self.damage(artifact)
        for survey in self.listed if self.context.builds else ():
            self.tables.prefetch(survey)

    def take_entries(self) -> list[Entry]:
        entries, self.entries = self.entries, []
        return entries

    def _begin(self, step: Step) -> None:
        if self._family and step is self.steps[0]:
            gone = [survey.text for survey in self.family.selected if survey not in self.listed]
            self._add(self.dropping(Key.SURVEY, gone))
        if step.name in self.context.stages:
            self._add(step.tidy(self))
        self.nodes[step.name] = [Node(self, step, *entity) for entity in self._entities(step)]
        self._queue.extend(self.nodes[step.name])

    def _entities(self, step: Step) -> Collection[tuple[str, SurveyId | None]]:
        if self._family is None:
            return [(self.name, None)]
        if step.keyed_by is Key.SURVEY:
            return [(survey.text, survey) for survey in self.listed if survey in self.family.selected]
        if (survey := self.newest) is None or survey not in self.family.selected:
            return []
        if not self._skipped.isdisjoint(self.context.ancestors[step.name]):
            return []  # A survey that is skipped has no outputs.
        return [(pip_id, survey) for pip_id in self.pip_ids(survey)]

    def _decide(self, node: Node) -> None:
        step = node.step
        node.receipt = getattr(self.state, step.table).get(step.slot(node.entity_id, self.context.inventory))
        parents = [parent for stage in step.parents for parent in self.nodes_before(node, stage)]
        try:
            for parent in parents:
                if parent.end == "skipped" and parent.stops:
                    node.inherited = True
                    raise Skipped(parent.code, parent.message)
            step.admit(node)
            for parent in parents:
                if parent.stops:
                    raise Blocked(parent.stops)
                if parent.end == "stale" and parent.step.name in step.reads:
                    raise Blocked(f"its {parent.step.name} stage is not current")
            find_reasons(node, parents)
        except (Skipped, Blocked) as why:
            return self.stop(node, why)
        except SurveyError as error:
            return self.fail(node, Problem.of(error))
        if not node.reasons:
            self.end(node, "cached")
        elif step.name not in self.context.stages:
            node.end = "stale"
        return None

    def _add(self, changes: Changes | None, outcome: NodeOutcome | None = None) -> None:
        if changes:
            self._own_state()
            self.state.update(changes)
        if changes or outcome:
            self.entries.append((changes, outcome))

    def _own_state(self) -> None:
        if self._owns_state:
            return
        surveys = [survey.text for survey in self.family.members] if self._family else []
        entities = [*surveys, *self.family.pip_ids] if self._family else [self.name]
        keys = [
            self.name,
            *entities,
            *(acquisition_key(self.context.inventory, survey) for survey in surveys),
            *(f"{survey}/{entity}" for survey in surveys for entity in entities),
            *(node_key(step.name, entity) for step in self.context.steps for entity in entities),
        ]
        self.state, self._owns_state = self.state.only(keys), True
