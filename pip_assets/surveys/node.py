"""A node as its step sees it: its survey and table rows, what came before it, and where its result goes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from pip_assets.engine import node as engine
from pip_assets.engine.node import NotBuiltYet
from pip_assets.engine.step import Step
from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.cleaning import CleanFacts
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId, parse_survey_id
from pip_assets.model.nodes import digest
from pip_assets.store.receipts import OWN, Artifact, Receipt
from pip_assets.surveys.receipts import CLEANINGS
from pip_assets.surveys.scope import Scope

if TYPE_CHECKING:
    import pyarrow as pa

    from pip_assets.model.columns import AnyTable, Columns


class Node(engine.Node):
    def __init__(self, scope: Scope, step: Step, entity_id: str, survey_id: str) -> None:
        super().__init__(step, entity_id, survey_id)
        self.scope, self.settings = scope, scope.context.settings
        self._survey = parse_survey_id(survey_id) if survey_id else None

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
        if (output := self.parent(CLEANINGS.stage).facts.get(self.entity_id)) is None:
            raise NotBuiltYet
        return output.facts

    def parent(self, stage: str) -> Receipt:
        """The receipt of an earlier step for the same survey or entity."""
        return self.scope.parent(self, stage)

    def parents(self, stage: str) -> Mapping[str, Receipt]:
        """The current receipts of a step with a finer key, such as a country's outputs, by entity."""
        return self.scope.parents(self, stage)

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
    ) -> Receipt:
        """The receipt for some facts, of the step's `facts` type, and perhaps a table to store."""
        artifact, encoded = None if table is None else self.store(table), msgspec.json.encode(facts)
        return self.receipt_for(
            msgspec.json.decode(encoded, type=self.step.facts),  # As a later run will read them.
            digest([msgspec.Raw(encoded), artifact and artifact.content_hash]),
            {OWN: artifact} if artifact else {},
            findings,
        )

    def receipt_for(
        self, facts: Any, content_hash: str, files: dict[str, Artifact], findings: Iterable[Finding] = ()
    ) -> Receipt:
        """For a step whose later steps depend on less than all of its facts."""
        return Receipt(
            fingerprint=self.fingerprint,
            reasons=self.reasons,
            manifest_version=self.scope.state.number,
            facts=facts,
            content_hash=content_hash,
            files=files,
            findings=tuple(findings),
        )

    @property
    def is_left_out(self) -> bool:
        """Whether its survey is withheld by a decision, or passed over for a version that is pinned."""
        if self._survey is None:
            return False
        decisions, newest = self.scope.context.decisions, self.scope.newest
        hold, pin = decisions.hold(self._survey), decisions.pin(self._survey)
        is_passed_over = pin and newest and pin.survey.version == newest.version != self._survey.version
        return bool(is_passed_over or (hold and hold.decision == "withhold"))
