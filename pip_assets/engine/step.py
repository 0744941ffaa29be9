"""The step: the unit that is planned, run, cached, explained and shown in Dagster."""

from collections.abc import Mapping
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import msgspec

from pip_assets.model.nodes import Fingerprint, Reason
from pip_assets.store.receipts import Changes, Receipt
from pip_assets.store.state import State
from pip_assets.store.typed_receipts import Receipts

if TYPE_CHECKING:
    import typing_extensions

    N = typing_extensions.TypeVar("N", default=Any)  # The kind of node that a step works on.
else:
    N = TypeVar("N")
WORLD = "world"  # The entity of a step that is keyed by nothing.


class Key(Enum):
    """What a step has one node for."""

    SURVEY = "survey_id"
    PIP_ID = "pip_id"
    COUNTRY = "country"
    NOTHING = "nothing"

    @property
    def scope(self) -> "Key":
        """A survey's outputs are built together with it."""
        return Key.SURVEY if self is Key.PIP_ID else self

    def is_finer_than(self, other: "Key") -> bool:
        """Whether one node keyed by `other` can have several keyed by this before it."""
        order = (Key.PIP_ID, Key.SURVEY, Key.COUNTRY, Key.NOTHING)
        return order.index(self) < order.index(other)


class Place(Enum):
    """Where a step's nodes are computed."""

    WORKER = "worker"
    THREAD = "thread"  # In the coordinator, for work that mostly waits for a disk or a server.
    ANYWHERE = "anywhere"  # Too quick to be worth sending.


class Skipped(Exception):
    """There is nothing to build for this node. Later steps skip it too, unless `alone`."""

    def __init__(self, reason: str, message: str, *, alone: bool = False) -> None:
        self.reason, self.message, self.alone = reason, message, alone


class Blocked(Exception):
    """The node cannot be built until something before it is."""

    def __init__(self, cause: str, code: str = "upstream_failed") -> None:
        self.cause, self.code = cause, code


class NotHere(Exception):
    """The node has been given another `place`, and is to be computed there."""


class Step(Generic[N]):
    """Subclass this, set `name` and `keyed_by`, and write `compute`.

    The subclass's docstring describes its asset in Dagster.
    """

    name: str
    keyed_by: Key
    reads: tuple[str, ...] = ()  # Earlier steps. Their outputs are parts of the fingerprint.
    after: tuple[str, ...] = ()  # Earlier steps that only have to succeed first.
    # The names of the code versions in its fingerprint. "code" is the hash of `compute` and what it calls.
    versions: tuple[str, ...] = ("code",)
    facts: Any = dict[str, Any]  # The type of the facts in its receipts.
    stores: str | None = None  # The folder under artifacts/, if it stores a file.
    holds_records = True  # Whether that file has a row for each record, and so is too large to keep.
    runs_in = Place.WORKER
    action: Literal["rebuild", "refresh"] = "refresh"  # What `plan` calls building it again.
    fault_reason = "auxiliary_row_unusable"  # The reason that `plan` gives when `inputs` raises.
    intake = False  # Whether it only takes files in: it needs no auxiliary table, and --force leaves it.
    deletes_own_receipts = False  # Or else a node's receipt goes when it is skipped, or its entity has gone.
    # For its asset in Dagster.
    asset = ""  # Its name, if that differs.
    table_assets: tuple[str, ...] = ()  # For a country or the world: the tables that it uses.
    fields: tuple[Any, ...] = ()  # The main columns of its result.

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return (*self.reads, *self.after)

    @cached_property
    def receipts(self) -> Receipts[Any]:
        return Receipts(self.name, self.facts)

    @property
    def has_plain_facts(self) -> bool:
        """Whether its facts are just named figures, which `explain` and `what-if` then print."""
        return self.facts is Step.facts

    @property
    def possible_change(self) -> str:
        """What a plan tells the steps that read it, when it is to be built again."""
        return f"output of {self.name}, if that stage changes it"

    def why_disabled(self, project: Any) -> str | None:
        """A sentence if the workspace does without this step."""
        return None

    def check_settings(self, project: Any, state: State) -> None:
        """Raises `UsageError`, before any work, if the settings allow no node of this step."""

    def own_entities(self, project: Any) -> set[str]:
        """For a step keyed by country: those that get a node even if they have nothing to read."""
        return set()

    def node(self, scope: Any, entity_id: str, survey_id: str) -> N:
        raise NotImplementedError

    def slot(self, node: N) -> str | None:
        """The name that a node's receipt is kept under, if that is not its entity's."""
        return None

    def admit(self, node: N) -> None:
        """Raises `Skipped` if the node is not to be built, whatever became of the steps before it."""

    def inputs(self, node: N) -> Fingerprint:
        """The table values and settings that `compute` uses. A change in one is a reason to rebuild.

        It reads no records, and no other country's rows unless it is keyed by nothing.
        It may raise `Skipped`, `Blocked` or `SurveyError`.
        """
        return {}

    def differences(self, node: N, old: Fingerprint, new: Fingerprint) -> list[Reason]:
        """A reason for each part in which two fingerprints differ."""
        parts = (part for part in {**old, **new} if old.get(part) != new.get(part))
        return [Reason("input_changed", part, old.get(part), new.get(part)) for part in parts]

    def review(self, node: N) -> None:
        """Called on a node that is out of date, to edit its `reasons` or raise the error it would meet."""

    def compute(self, node: N) -> Receipt:
        """Builds the node, and returns `node.result(...)`. Raises `SurveyError` to fail it."""
        raise NotImplementedError

    def changes_before(self, scope: Any) -> Changes | None:
        """Changes to the manifest before the scope's nodes are looked at, such as retirements."""
        return None

    def changes_after(self, node: N) -> Changes | None:
        """Further changes to the manifest once a node has ended, in whichever way."""
        return None

    def summary(self, receipt: Receipt, entity_id: str) -> Mapping[str, Any]:
        """Named figures for Dagster, `explain` and `what-if`. They must hold no household's values."""
        return msgspec.to_builtins(receipt.facts)


def in_order(*steps: Step) -> tuple[Step, ...]:
    """Checks that each step comes after those it names, and that scopes only widen along the list."""
    scopes = [list(Key).index(step.keyed_by.scope) for step in steps]
    if scopes != sorted(scopes):
        raise ValueError("List the steps of surveys first, then those of countries, then the others.")
    for place, step in enumerate(steps):
        if unknown := set(step.parents) - {earlier.name for earlier in steps[:place]}:
            raise ValueError(f"The step {step.name} names {min(unknown)}, which is not listed before it.")
    return steps
