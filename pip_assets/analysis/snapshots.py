"""A snapshot is a set of outputs that can be estimated, or compared with another snapshot.

The working state, an earlier manifest version, a what-if trial and a frozen release are all snapshots.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from pip_assets.analysis.world.stored import stored_world, why_no_world
from pip_assets.analysis.world.world import World
from pip_assets.estimates.provenance import Provenance, Slot, preferred
from pip_assets.estimates.query import Estimate, Query, rows_for
from pip_assets.model.cleaning import Negatives
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.release_check import Withheld
from pip_assets.steps.estimates import EstimateFacts, Estimates, identity
from pip_assets.store.artifacts import Artifacts
from pip_assets.store.receipts import Receipt
from pip_assets.store.state import State
from pip_assets.surveys.current import CurrentReceipts
from pip_assets.surveys.decisions.effects import Decisions
from pip_assets.surveys.memory import surveys_at_once
from pip_assets.surveys.project import Project

if TYPE_CHECKING:
    import pyarrow as pa

    from pip_assets.model.columns import Columns

MISSING_COLUMN = "missing_column"


class Snapshot(ABC):
    """`outputs` is by pip_id. `absent` says, by pip_id, why an output that one might expect is not there."""

    query: Query | None = None  # The one that it published figures for, if it did.
    withheld: Mapping[str, Withheld] = {}  # By pip_id, for outputs that it has and those that it left out.
    decisions = Decisions([])
    is_exact = True  # False for a copy of a release that has only its public, rounded figures.
    undeflated: Mapping[str, Provenance] = {}  # By pip_id: those with only a clean table.
    project: Project | None = None  # The workspace in whose store the surveys' own files are to be had.
    absence_codes: Mapping[str, str] = {}  # The error type or skip behind an entry of `absent`, where known.

    def __init__(self, name: str, outputs: Mapping[str, Provenance], absent: Mapping[str, str]) -> None:
        self.name, self.outputs, self.absent = name, outputs, absent

    @abstractmethod
    def records(self, output: Provenance, columns: Sequence[str]) -> "Columns":
        """These deflated and clean columns, in clean's row order. Raises `SurveyError` if they are lost.

        Several threads call this at once.
        """

    @abstractmethod
    def stored_estimates(self, output: Provenance, query: Query) -> list[Estimate] | None:
        """The rows that were computed when it was built, if they answer this query."""

    @abstractmethod
    def estimates_code(self, output: Provenance) -> str:
        """The version of the code behind those rows."""

    @cached_property
    def world(self) -> World | None:
        """Its line-up and totals, if it has them."""
        return None

    @cached_property
    def stored_files(self) -> tuple[State, Artifacts] | None:
        """The manifest and the store that may hold the files that its outputs were cleaned from."""
        return (self.project.store.read(), self.project.store.artifacts) if self.project else None

    def why_no_world(self) -> str:
        return f"{self.name} was made without a line-up."

    def preferred(self) -> Mapping[Slot, Provenance]:
        """Each survey's output to quote, for each welfare type. A withheld one only if there is no other."""
        included = (output for pip_id, output in self.outputs.items() if pip_id not in self.withheld)
        return {**preferred(self.outputs.values()), **preferred(included)}

    def estimates(self, output: Provenance, query: Query) -> list[Estimate]:
        """The stored rows, or else new ones. Raises `SurveyError`. `preferred` is left for the caller."""
        if output.is_deflated and not query.has_local_line:
            output.ppp_version(query.ppp_year)
        if output.is_deflated and (rows := self.stored_estimates(output, query)):
            return rows
        from pip_assets.analysis.source_columns import records_for
        from pip_assets.estimates.measure import measure

        return measure(records_for(self, output, query), output, query)

    @abstractmethod
    def most_rows(self) -> int:
        """The rows of its largest output."""

    @cached_property
    def at_once(self) -> int:
        """How many outputs' records fit in memory together."""
        return surveys_at_once(self.project.settings if self.project else None, self.most_rows())

    def negatives(self, output: Provenance) -> Negatives | None:
        """The output's records whose welfare was below zero, where that is on record."""
        return None

    def clean(self, output: Provenance) -> "pa.Table":
        """The clean columns that deflation reads, from which a diff recomputes figures at other prices."""
        from pip_assets.estimates.other_prices import clean_columns, clean_from_records

        return clean_from_records(self.records(output, clean_columns(output)).to_table())


class StoreSnapshot(Snapshot):
    """The outputs of a manifest version. `stored` has their receipts.

    `decisions` are by default those of the workspace now. With `todays_code`, estimates that other code
    stored are computed again.
    """

    project: Project

    def __init__(
        self,
        name: str,
        project: Project,
        state: State,
        artifacts: Artifacts | None = None,
        *,
        todays_code: bool = False,
        decisions: Decisions | None = None,
        countries: Collection[str] | None = None,
    ) -> None:
        self.project, self.state, self.artifacts = project, state, artifacts or project.store.artifacts
        self.decisions = decisions or project.decisions(state)
        self.withheld_surveys = self.decisions.withheld(state)
        self.withheld = {pip_id: each for each in self.withheld_surveys.values() for pip_id in each.pip_ids}
        self.receipts = CurrentReceipts(project.steps, state)
        self._code = project.code[Estimates.name] if todays_code else None
        self.stored = self.receipts.outputs if countries is None else self.receipts.outputs_in(countries)
        outputs = {pip_id: found for pip_id, each in self.stored.items() if (found := each.provenance())}
        lacking = (each for pip_id, each in self.stored.items() if pip_id not in outputs)
        self.undeflated = {each.pip_id: found for each in lacking if (found := each.undeflated())}
        unbuilt = dict.fromkeys(self.stored, ("", "It is not up to date. `pip-assets run` builds it."))
        retired = {t.pip_id: ("", f"It was retired ({t.reason}).") for t in state.retired.values()}
        known = retired | _skips(state) | unbuilt | _failures(state)
        absent = {pip_id: why for pip_id, why in known.items() if pip_id not in outputs}
        self.absence_codes = {pip_id: code for pip_id, (code, _) in absent.items() if code}
        super().__init__(name, outputs, {pip_id: message for pip_id, (_, message) in absent.items()})

    def records(self, output: Provenance, columns: Sequence[str]) -> "Columns":
        stored = self.stored[output.pip_id]
        return (stored.read if output.is_deflated else stored.read_undeflated)(self.artifacts, columns)

    def most_rows(self) -> int:
        return max((each.clean.facts.rows for each in self.stored.values()), default=0)

    def negatives(self, output: Provenance) -> Negatives | None:
        return self.stored[output.pip_id].clean.facts.negatives

    def clean(self, output: Provenance, columns: Sequence[str] | None = None) -> "pa.Table":
        from pip_assets.formats.parquet import open_parquet
        from pip_assets.stages.deflate import deflation_columns

        file = self.artifacts.copy(self.stored[output.pip_id].clean_file)
        return open_parquet(file, columns or deflation_columns(output.columns, output.deflators)).to_table()

    @cached_property
    def world(self) -> World | None:
        return stored_world(self)

    @cached_property
    def stored_files(self) -> tuple[State, Artifacts]:
        return self.state, self.artifacts

    def why_no_world(self) -> str:
        return why_no_world(self)

    def has_estimates(self, output: Provenance) -> bool:
        return self._estimates_receipt(output) is not None

    def estimate_facts(self, output: Provenance) -> EstimateFacts | None:
        """What the estimates step found, if it has run since the output was built."""
        receipt = self._estimates_receipt(output)
        return receipt.facts if receipt else None

    def stored_estimates(self, output: Provenance, query: Query) -> list[Estimate] | None:
        facts = self.estimate_facts(output)
        return rows_for(query, facts.query, facts.rows) if facts else None

    def estimates_code(self, output: Provenance) -> str:
        receipt = self._estimates_receipt(output)
        return str(receipt.fingerprint["code"] if receipt else self.project.code[Estimates.name])

    def _estimates_receipt(self, output: Provenance) -> Receipt | None:
        receipt = self.receipts.within(output.pip_id, Estimates.name).get(output.pip_id)
        parts = identity(output.survey_id, output.framework, output.values) | (
            {"code": self._code} if self._code else {}
        )
        return receipt if receipt and parts.items() <= receipt.fingerprint.items() else None


def _skips(state: State) -> dict[str, tuple[str, str]]:
    """A code and a message by pip_id, as in `_failures`."""
    return {
        pip_id: (skip.reason, skip.message)
        for survey_id, skip in state.skips.items()
        if skip.reason != "superseded"
        for pip_id in parse_survey_id(survey_id).possible_pip_ids()
    }


def _failures(state: State) -> dict[str, tuple[str, str]]:
    found: dict[str, tuple[str, str]] = {}
    for key, failure in state.survey_failures().items():
        entity, pip_ids = key.partition(":")[2], parse_survey_id(failure.survey_id).possible_pip_ids()
        found |= dict.fromkeys(
            [entity] if entity in pip_ids else pip_ids, (failure.error_type, failure.message)
        )
    return found
