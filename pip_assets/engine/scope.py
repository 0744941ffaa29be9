"""The nodes that are built together, as far as they have come through the list of steps."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pip_assets.engine.execution.files import Files
from pip_assets.engine.node import Node, NotBuiltYet
from pip_assets.engine.step import Blocked, Key, Skipped, Step
from pip_assets.formats.local_file import LocalFile
from pip_assets.model.nodes import Fingerprint, Stage, digest, node_key
from pip_assets.model.outcomes import NodeEnd, NodeOutcome, Problem
from pip_assets.store.artifacts import Damage, Listing
from pip_assets.store.receipts import Artifact, Changes, FailedAttempt, Receipt
from pip_assets.store.state import State

Entry = tuple[Changes | None, NodeOutcome | None]


@dataclass(frozen=True)
class Context:
    """What every node of a run shares. It is sent to the workers."""

    steps: tuple[Step, ...]
    stages: tuple[Stage, ...]  # Those that are selected.
    versions: Mapping[Stage, Fingerprint]  # The parts of each step's fingerprint that come from its code.
    keys: Mapping[Stage, Key]
    memory: float  # In bytes, for all the work together.

    def require_same_code(self) -> None:
        """Raises if this process has other code than `versions` says."""


class Scope:
    """Works on its own copy of its records. `entries` holds what the manifest has yet to be told.

    A subclass says which entities it has. The methods from `entities` on are the engine's questions to it.
    """

    files: Files  # Set while it is being computed.
    has_work = False  # Whether any of its nodes so far was out of date.
    can_travel = False  # Whether a worker can compute it, without the whole manifest.
    stays_behind: tuple[str, ...] = ("listing", "files")  # Attributes that are not sent to a worker.

    def __init__(
        self, name: str, steps: Sequence[Step], context: Context, state: State, listing: Listing
    ) -> None:
        self.name, self.steps, self.context, self.listing = name, steps, context, listing
        self.state, self._owns_state = state, False
        self.entries: list[Entry] = []
        self.restarts = 0
        self.local: dict[str, LocalFile] = {}  # Files that the coordinator fetched, by path in the store.
        self._damage: dict[str, Damage | None] = {}
        self.restart()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self.stays_behind}

    @property
    def steps_to_come(self) -> list[Step]:
        return [step for step in self.steps_left if step.name in self.context.stages]

    def restart(self, damaged_path: str | None = None) -> None:
        """Goes back to the first step, which then rebuilds the file that a later one found damaged."""
        self.nodes: dict[str, list[Node]] = {}  # By stage, as far as it has come.
        self.steps_left, self.queue = deque(self.steps), deque[Node]()
        if damaged_path:
            self._damage[damaged_path] = "output_drift"
            self.restarts += 1

    def begin_next_step(self) -> None:
        step = self.steps_left.popleft()
        if step is self.steps[0]:
            self._add(self.changes_first())
        if step.name in self.context.stages:
            self._add(step.changes_before(self))
        self.nodes[step.name] = [step.node(self, *entity) for entity in self.entities(step)]
        self.queue.extend(self.nodes[step.name])

    def end(self, node: Node, end: NodeEnd, code: str = "", message: str = "") -> None:
        node.end, node.code, node.message = end, code, message
        step = node.step
        if step.name not in self.context.stages:
            return
        failure = (
            FailedAttempt(node.survey_id, code, message, digest(node.fingerprint)) if node.problem else None
        )
        parts = [step.changes_after(node)]
        if end == "skipped" and node.receipt and not step.deletes_own_receipts:
            parts.append(step.receipts.setting(node.slot, None))
        if end == "succeeded":
            parts += [step.receipts.setting(node.slot, node.receipt), node.changes]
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

    def parent(self, node: Node, stage: str) -> Receipt:
        (earlier,) = self.nodes_before(node, stage)
        if earlier.receipt is None:
            raise NotBuiltYet
        return earlier.receipt

    def parents(self, node: Node, stage: str) -> Mapping[str, Receipt]:
        if stage not in self.nodes:
            return self.receipts_elsewhere(node, stage)
        return {each.entity_id: each.receipt for each in self.nodes_before(node, stage) if each.receipt}

    def damage(self, artifact: Artifact) -> Damage | None:
        if artifact.path not in self._damage:
            self._damage[artifact.path] = self.listing.damage(artifact)
        return self._damage[artifact.path]

    def dropping(self, key: Key, entities: Iterable[str]) -> Changes | None:
        """Removes the failures of these entities, and the receipts that their steps do not delete."""
        found: list[Changes | None] = []
        for entity in entities:
            for step in (step for step in self.context.steps if step.keyed_by is key):
                if (name := node_key(step.name, entity)) in self.state.failures:
                    found.append(Changes(failures={name: None}))
                if (key is Key.PIP_ID or not step.deletes_own_receipts) and name in self.state.receipts:
                    found.append(step.receipts.setting(entity, None))
        return Changes.merged(found)

    def take_entries(self) -> list[Entry]:
        entries, self.entries = self.entries, []
        return entries

    def detach(self) -> None:
        """Gathers all that its remaining steps can ask for, so that a worker can take it."""
        self._own_state()
        for artifact in self.state.artifacts():
            self.damage(artifact)

    def attach(self, sent: Self) -> None:
        """Gives a copy that came back from a worker what had stayed behind."""
        self.listing, self.context = sent.listing, sent.context

    def entities(self, step: Step) -> Iterable[tuple[str, str]]:
        """The entity_id and survey_id of each of a step's nodes."""
        return [(self.name, "")]

    def record_keys(self) -> list[str]:
        """The keys, in any table of the manifest, of the records that its steps read or write."""
        return [node_key(step.name, self.name) for step in self.context.steps]

    def changes_first(self) -> Changes | None:
        """Changes to the manifest before any step, such as for entities that have gone."""
        return None

    def receipts_elsewhere(self, node: Node, stage: str) -> Mapping[str, Receipt]:
        """The current receipts, by entity, of a finer step whose nodes were in earlier scopes."""
        return {}

    def may_change_elsewhere(self, node: Node, stage: str) -> bool:
        """In a plan, whether a run may change any of those."""
        return False

    def is_forced(self, node: Node) -> bool:
        return False

    def has_lost_record(self, node: Node) -> bool:
        """Whether the store has files of it that the manifest does not account for."""
        return False

    def bytes_to_fetch(self, node: Node) -> int:
        return 0

    def _add(self, changes: Changes | None, outcome: NodeOutcome | None = None) -> None:
        if changes:
            self._own_state()
            self.state.update(changes)
        if changes or outcome:
            self.entries.append((changes, outcome))

    def _own_state(self) -> None:
        if self._owns_state:
            return
        self.state, self._owns_state = self.state.only(self.record_keys()), True
