"""A side is a set of outputs that can be estimated, or compared with another side.

The working state, an earlier manifest version, a what-if candidate and a frozen release are all sides.
To make one, subclass `Side` and implement `records`. A side that must outlive the store keeps each output's
`Basis` as JSON; with the records, that is all that `estimate_side` and `review.diff.diff` need.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from pip_assets.engine.basis import Basis, basis_of
from pip_assets.engine.code_versions import version_of
from pip_assets.engine.current import current_outputs
from pip_assets.estimates.question import Estimate, Question
from pip_assets.model.ids import parse_survey_id
from pip_assets.store.artifacts import Artifacts
from pip_assets.store.records import Artifact
from pip_assets.store.state import State
from pip_assets.store.store import Store

if TYPE_CHECKING:
    import pyarrow as pa


@cache
def estimates_code() -> str:
    """The version of the rules that turn records into figures."""
    return version_of("estimates.estimate")


class Side(ABC):
    """`bases` is by pip_id. `absent` says, by pip_id, why an output that one might expect is not there."""

    question: Question | None = None  # The one that it published figures for, if it did.

    def __init__(
        self, name: str, bases: Mapping[str, Basis], absent: Mapping[str, str] | None = None
    ) -> None:
        self.name = name
        self.bases = bases
        self.absent = absent or {}

    @abstractmethod
    def records(self, basis: Basis, columns: Sequence[str]) -> "pa.Table":
        """These columns as they were built, in any row order. Raises `SurveyError` if they are lost.

        The names are those of `reading.side_by_side`: the deflated table's, and else the clean table's.
        Only columns that the output has are asked for: `welfare`, `welfare_lcu`, one `welfare_ppp_*`,
        `weight`, `area`, `pop_fact`, `imputation_id`, `lorenz_p`, `lorenz_l`, `group_mean`, and the column
        of a breakdown. Several threads call this at once.
        """

    def clean(self, basis: Basis) -> "pa.Table":
        """The clean columns that deflation reads, from which a diff recomputes figures at other prices."""
        from pip_assets.engine.measuring import clean_columns, clean_from_records

        return clean_from_records(self.records(basis, clean_columns(basis)))

    def frozen_estimates(self, basis: Basis, question: Question) -> list[Estimate] | None:
        """The rows that this side published for this question, if it did.

        They stand in for today's calculation, so that a change in the estimating code shows in a diff.
        """
        return None

    @property
    def estimates_code(self) -> str:
        """The version behind `frozen_estimates`."""
        return estimates_code()


class StoredSide(Side):
    """The outputs of a manifest version. A `read_only` one does not even mark the damage that it finds."""

    def __init__(self, name: str, store: Store, state: State, *, read_only: bool = False) -> None:
        self.outputs = current_outputs(state)
        self.artifacts = UnmarkingArtifacts(store.storage) if read_only else store.artifacts
        bases = {pip_id: basis for pip_id, output in self.outputs.items() if (basis := basis_of(output))}
        absent = dict.fromkeys(self.outputs, "It is not up to date. `pip-assets run` builds it.")
        absent = {**_absences(state), **absent, **_failures(state)}
        super().__init__(name, bases, {pip_id: why for pip_id, why in absent.items() if pip_id not in bases})

    def records(self, basis: Basis, columns: Sequence[str]) -> "pa.Table":
        from pip_assets.engine.measuring import is_deflated_column

        output = self.outputs[basis.pip_id]
        assert output.deflate is not None
        table = self._read(output.deflate.artifact, list(filter(is_deflated_column, columns)))
        if further := [name for name in columns if not is_deflated_column(name)]:
            clean = self._read(output.clean.artifact, further)
            for name in further:
                table = table.append_column(name, clean[name])
        return table

    def clean(self, basis: Basis) -> "pa.Table":
        from pip_assets.stages.deflate import deflation_columns

        artifact = self.outputs[basis.pip_id].clean.artifact
        return self._read(artifact, deflation_columns(basis.columns, basis.deflators))

    def _read(self, artifact: Artifact, columns: Sequence[str]) -> "pa.Table":
        from pip_assets.formats.parquet import from_parquet

        return from_parquet(self.artifacts.read(artifact), columns)


class UnmarkingArtifacts(Artifacts):
    """Leaves no mark on a damaged file, and so writes nothing while it reads."""

    def mark_damaged(self, path: str) -> None:
        return None


def _absences(state: State) -> dict[str, str]:
    skipped = {
        pip_id: skip.message
        for survey_id, skip in state.skips.items()
        if skip.reason != "superseded"
        for pip_id in parse_survey_id(survey_id).possible_pip_ids()
    }
    return {t.pip_id: f"It was retired ({t.reason})." for t in state.retired.values()} | skipped


def _failures(state: State) -> dict[str, str]:
    messages: dict[str, str] = {}
    for key, failure in state.failures.items():
        entity, pip_ids = key.partition(":")[2], parse_survey_id(failure.survey_id).possible_pip_ids()
        messages |= dict.fromkeys([entity] if entity in pip_ids else pip_ids, failure.message)
    return messages
