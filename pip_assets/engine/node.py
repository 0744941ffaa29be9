"""A node as its step sees it: what it is about, what came before it, and where its result goes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from pip_assets.engine.step import Step
from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.cleaning import CleanFacts
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import Fingerprint, Reason, node_key
from pip_assets.model.outcomes import NodeEnd, NodeOutcome, Problem
from pip_assets.store.receipts import Artifact, Changes, Receipt, StepReceipt

if TYPE_CHECKING:
    import pyarrow as pa

    from pip_assets.engine.scope import Scope
    from pip_assets.model.columns import AnyTable, Columns

FORCED = Reason("forced", "requested")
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
    reasons: tuple[Reason, ...] = ()  # None when it is current.
    problem: Problem | None = None
    changes: Changes | None = None  # What `compute` wants committed with the receipt.

    def __init__(self, scope: "Scope", step: Step, entity_id: str, survey: SurveyId | None) -> None:
        self.scope, self.step, self.entity_id, self._survey = scope, step, entity_id, survey
        self.key = node_key(step.name, entity_id)
        self.survey_id = survey.text if survey else ""
        self.settings = scope.context.settings
        self.fingerprint: Fingerprint = {}
        self.place = step.runs_in  # A step may choose another for one node.

    @property
    def survey(self) -> SurveyId:
        assert self._survey is not None, "a country or the world has no survey"
        return self._survey

    @property
    def framework(self) -> Framework:
        """The price framework's row for this pip_id."""
        return self.scope.tables.outputs(self.survey)[self.entity_id]

    @property
    def values(self) -> AuxiliaryValues:
        """This pip_id's CPI, PPP, population and other auxiliary values."""
        return self.scope.tables.values(self.survey, self.framework)

    @property
    def clean_facts(self) -> CleanFacts:
        """The columns, areas and number of rows of this pip_id's clean table."""
        if (output := self.parent("clean").outputs.get(self.entity_id)) is None:
            raise NotBuiltYet
        return output.facts

    def parent(self, stage: str) -> Any:
        """The receipt of an earlier step for the same survey or entity."""
        (node,) = self.scope.nodes_before(self, stage)
        if node.receipt is None:
            raise NotBuiltYet
        return node.receipt

    def parents(self, stage: str) -> Mapping[str, Receipt]:
        """The current receipts of a step with a finer key, such as a country's outputs, by entity."""
        if stage not in self.scope.nodes:
            return self.scope.planner.current.within(self.entity_id, stage)
        return {n.entity_id: n.receipt for n in self.scope.nodes_before(self, stage) if n.receipt}

    def read(self, stage: str, columns: Sequence[str] | None = None, of: str | None = None) -> "pa.Table":
        """The table that an earlier step stored for this entity, or for the entity `of`."""
        return self.columns(stage, columns, of).to_table()

    def columns(self, stage: str, names: Sequence[str] | None = None, of: str | None = None) -> "Columns":
        """The same, a column at a time."""
        receipt = self.parents(stage)[of] if of else self.parent(stage)
        file = receipt.file(of or self.entity_id)
        assert file is not None, f"the step {stage} stores no table"
        found = self.scope.files.columns(file, names)
        return found if names is None else found.select(names)

    def store(self, table: "AnyTable", entity_id: str | None = None, hold: Collection[str] = ()) -> Artifact:
        """`hold` names the columns that later steps read, which then need not be decoded again."""
        assert self.step.stores, f"set `stores` on the step {self.step.name}"
        return self.scope.files.put_table(self.step.stores, entity_id or self.entity_id, table, hold)

    def store_bytes(self, data: bytes) -> Artifact:
        assert self.step.stores, f"set `stores` on the step {self.step.name}"
        return self.scope.files.put(self.step.stores, self.entity_id, data, None)

    def result(
        self, facts: object, table: "pa.Table | None" = None, findings: Iterable[Finding] = ()
    ) -> StepReceipt:
        """The receipt for some facts, of the step's `facts` type, and perhaps a table to store."""
        artifact = None if table is None else self.store(table)
        encoded = msgspec.Raw(msgspec.json.encode(facts))
        return StepReceipt.of(encoded, artifact, tuple(findings), **self.provenance)

    @property
    def provenance(self) -> dict[str, Any]:
        """The fields that every receipt has."""
        version = self.scope.state.number
        return {"fingerprint": self.fingerprint, "reasons": self.reasons, "manifest_version": version}

    @property
    def state(self) -> Literal["current", "stale", "forced"]:
        return "forced" if FORCED in self.reasons else "stale" if self.reasons else "current"

    @property
    def may_change(self) -> bool:
        """In a plan, whether a run may give it another output."""
        return self.end == "planned" and any(r.reason not in _SAME_OUTPUT_EXPECTED for r in self.reasons)

    def outcome(self, end: NodeEnd) -> NodeOutcome:
        names = self.step.name, self.entity_id, self.survey_id
        left_out = end in ("failed", "blocked") and self._is_left_out()
        return NodeOutcome(*names, end, self.state, self.code, self.message, self.reasons, left_out)

    def _is_left_out(self) -> bool:
        """Whether its survey is withheld by a decision, or passed over for a version that is pinned."""
        if self._survey is None:
            return False
        decisions, newest = self.scope.context.decisions, self.scope.newest
        hold, pin = decisions.hold(self._survey), decisions.pin(self._survey)
        is_passed_over = pin and newest and pin.survey.version == newest.version != self._survey.version
        return bool(is_passed_over or (hold and hold.decision == "withhold"))
