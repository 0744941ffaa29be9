"""One step's work on one entity, and how far it has come."""

from typing import Any, Literal

from pip_assets.engine.step import Step
from pip_assets.model.nodes import Fingerprint, Reason, node_key
from pip_assets.model.outcomes import NodeEnd, NodeOutcome, Problem
from pip_assets.store.receipts import Changes

FORCED = Reason("forced", "requested")
RETRY = Reason("retry", "last attempt failed")
_SAME_OUTPUT_EXPECTED = {"forced", "retry", "output_missing", "output_drift"}


class NotBuiltYet(Exception):
    """A plan asked for the output of a node that has never been built."""


class Node:
    """`end` is "stale" for one that is out of date but not selected, and "planned" for work in a plan."""

    end: NodeEnd | Literal["stale", "planned"] | None = None
    code = message = ""  # Why it failed, was blocked or was skipped.
    stops: str | None = None  # Why later steps cannot go on from it, if they cannot.
    inherited = False  # Whether it was skipped only because an earlier step was.
    receipt: Any = None  # The one on record, and then the one that it earned.
    reasons: tuple[Reason, ...] = ()  # Empty when it is current.
    problem: Problem | None = None
    changes: Changes | None = None  # What `compute` wants committed with the receipt.

    def __init__(self, step: Step, entity_id: str, survey_id: str = "") -> None:
        """`survey_id` is empty for a country or the world."""
        self.step, self.entity_id, self.survey_id = step, entity_id, survey_id
        self.key = node_key(step.name, entity_id)
        self.fingerprint: Fingerprint = {}
        self.place = step.runs_in  # A step may choose another for one node.

    @property
    def slot(self) -> str:
        return self.step.slot(self) or self.entity_id

    @property
    def state(self) -> Literal["current", "stale", "forced"]:
        return "forced" if FORCED in self.reasons else "stale" if self.reasons else "current"

    @property
    def may_change(self) -> bool:
        """In a plan, whether a run may give it another output."""
        return self.end == "planned" and any(r.reason not in _SAME_OUTPUT_EXPECTED for r in self.reasons)

    @property
    def is_left_out(self) -> bool:
        """Whether nothing needs its output, so that its failure does not spoil a run."""
        return False

    def outcome(self, end: NodeEnd) -> NodeOutcome:
        names = self.step.name, self.entity_id, self.survey_id
        left_out = end in ("failed", "blocked") and self.is_left_out
        return NodeOutcome(*names, end, self.state, self.code, self.message, self.reasons, left_out)
