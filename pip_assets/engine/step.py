"""The step: the unit that is planned, run, cached, explained and shown in Dagster."""

from collections.abc import Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from pip_assets.model.input_names import input_name
from pip_assets.model.nodes import Fingerprint, node_key
from pip_assets.store.receipts import Changes, Receipt, StepReceipt

if TYPE_CHECKING:
    from pip_assets.engine.node import Node
    from pip_assets.engine.scope import Scope
    from pip_assets.inventories.fields import Field
    from pip_assets.store.state import State
    from pip_assets.surveys.project import Project

RECEIPTS = "receipts"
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


class Step:
    """Subclass this, set `name` and `keyed_by`, and write `compute`.

    The subclass's docstring describes its asset in Dagster.
    """

    name: str
    keyed_by: Key
    asset = ""  # Its name in Dagster, if that differs.
    # The assets in Dagster that show the tables that it uses: a survey's own rows, or else whole tables.
    table_assets: tuple[str, ...] = ("survey_auxiliary",)
    fields: "tuple[Field, ...]" = ()  # The main columns of its result, for Dagster's catalog.
    reads: tuple[str, ...] = ()  # Earlier steps. Their outputs are parts of the fingerprint.
    after: tuple[str, ...] = ()  # Earlier steps that only have to succeed first.
    # Parts of the fingerprint from `Project.code`. "code" is the hash of `compute` and the rules it calls.
    versions: tuple[str, ...] = ("code",)
    stores: str | None = None  # The folder under artifacts/, if it stores a file.
    holds_records = True  # Whether that file has a row for each record, and so is too large to keep.
    facts: Any = dict[str, Any]  # The type of what it keeps in the manifest.
    table = RECEIPTS  # The manifest's table for its receipts.
    runs_in = Place.WORKER
    action: Literal["rebuild", "refresh"] = "refresh"  # What `plan` calls building it again.
    fault_reason = "auxiliary_row_unusable"  # The reason that `plan` gives when `inputs` raises.
    intake = False  # Whether it only takes files in: it needs no auxiliary table, and --force leaves it.

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return (*self.reads, *self.after)

    @property
    def has_plain_facts(self) -> bool:
        """Whether its facts are just named figures, which `explain` and `what-if` then print."""
        return self.table == RECEIPTS and self.facts is Step.facts

    def why_disabled(self, project: "Project") -> str | None:
        """A sentence if the workspace does without this step."""
        return None

    def check_settings(self, project: "Project", state: "State") -> None:
        """Raises `UsageError`, before any work, if the settings allow no node of this step."""

    def admit(self, node: "Node") -> None:
        """Raises `Skipped` if the node is not to be built, whatever became of the steps before it."""

    def inputs(self, node: "Node") -> Fingerprint:
        """The table values and settings that `compute` uses. A change in one is a reason to rebuild.

        It reads no records. It may raise `Skipped`, `Blocked` or `SurveyError`.
        """
        return {}

    def label(self, node: "Node", part: str) -> str:
        """What people call a part of the fingerprint."""
        year = node.framework.survey_year if self.keyed_by is Key.PIP_ID else None
        return input_name(self.name, part, node.survey if node.survey_id else None, year)

    def review(self, node: "Node") -> None:
        """Called on a node that is out of date, to edit its `reasons` or raise the error it would meet."""

    def columns(self, node: "Node", names: Sequence[str]) -> Sequence[str]:
        """Those of the Stata file's columns that `compute` needs, so that steps can share one decode."""
        return ()

    def compute(self, node: "Node") -> Receipt:
        """Builds the node, and returns `node.result(...)`. Raises `SurveyError` to fail it."""
        raise NotImplementedError

    def record(self, node: "Node") -> Changes | None:
        """Further changes to the manifest once a node has ended, in whichever way."""
        if node.end == "skipped" and node.receipt and self.table == RECEIPTS:
            return Changes(receipts={node.key: None})
        return None

    def tidy(self, scope: "Scope") -> Changes | None:
        """Changes to the manifest before the scope's nodes are looked at, such as retirements."""
        return None

    def summary(self, receipt: Any, entity_id: str) -> Mapping[str, Any]:
        """Named figures for Dagster, `explain` and `what-if`. They must hold no household's values."""
        return msgspec.to_builtins(self.facts_of(receipt))

    def facts_of(self, receipt: Receipt) -> Any:
        assert isinstance(receipt, StepReceipt)
        return msgspec.json.decode(receipt.facts, type=self.facts)

    def slot(self, entity_id: str, inventory: str = "") -> str:
        """The key of an entity's receipt in `table`."""
        return node_key(self.name, entity_id) if self.table == RECEIPTS else entity_id


def in_order(*steps: Step) -> tuple[Step, ...]:
    """Checks that each step comes after those it names, and that scopes only widen along the list."""
    scopes = [list(Key).index(step.keyed_by.scope) for step in steps]
    if scopes != sorted(scopes):
        raise ValueError("List the steps of surveys first, then those of countries, then the others.")
    for place, step in enumerate(steps):
        if unknown := set(step.parents) - {earlier.name for earlier in steps[:place]}:
            raise ValueError(f"The step {step.name} names {min(unknown)}, which is not listed before it.")
    return steps
