"""What `acquire`, `validate` and `acquire_and_validate` return."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from msgspec.structs import asdict

from pip_assets.inventories import tables as inventories
from pip_assets.inventories.tables import Table
from pip_assets.model.errors import StoreError
from pip_assets.model.nodes import Stage
from pip_assets.model.outcomes import ArtifactFact, Failure, LogFact, Outcome, RunResult
from pip_assets.store.state import State
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import VALIDATIONS, held_in

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class StageResult:
    """`inventory` is what the store holds now, or None where there is none or it cannot be read.

    `summary` has the count of each way that a survey ended. It also has `valid` and `invalid` for
    validation, and `reason` (disabled or dependency_failed) when the outcome is `not_run`.
    """

    stage: Stage
    outcome: Outcome
    inventory: "pd.DataFrame | None" = field(repr=False)
    summary: dict[str, int | str]
    failures: "pd.DataFrame" = field(repr=False)  # survey_id, phase, error_type, condition_msg.
    artifacts: dict[str, ArtifactFact] = field(repr=False)


@dataclass(frozen=True)
class IntakeResult:
    """`checkpoint` says whether the run's log was written, which has no bearing on the outcome."""

    stage: Literal["acquire_and_validate"]
    outcome: Outcome
    acquisition: StageResult
    validation: StageResult
    failures: "pd.DataFrame" = field(repr=False)
    checkpoint: LogFact


def intake_result(project: Project, inventory: str, result: RunResult) -> IntakeResult:
    try:
        state = project.store.read()
    except StoreError:
        state = State()
    acquired = validated = None
    if held_in(state, inventory):
        acquired = inventories.acquisition_inventory(state, inventory)
    if VALIDATIONS.stage in state.changed_at:
        validated = inventories.validation_inventory(state, project.store.root)
    acquisition = _stage_result("acquire", result, acquired, {})
    validation = _stage_result("validate", result, validated, _classified(state, result))
    failures = _failures_table(result.failures)
    return IntakeResult("acquire_and_validate", result.outcome, acquisition, validation, failures, result.log)


def _stage_result(stage: Stage, result: RunResult, table: Table | None, more: dict[str, int]) -> StageResult:
    ended = result.stages[stage]
    summary: dict[str, int | str] = {str(end): count for end, count in ended.counts.items()}
    summary |= more
    if ended.reason:
        summary["reason"] = ended.reason
    inventory = table.to_pandas() if table is not None and ended.outcome != "not_run" else None
    return StageResult(
        stage, ended.outcome, inventory, summary, _failures_table(ended.failures), ended.artifacts
    )


def _classified(state: State, result: RunResult) -> dict[str, int]:
    done = {node.survey_id for node in result.nodes if (node.stage, node.end) == ("validate", "succeeded")}
    statuses = [
        record.facts.status for survey_id, record in VALIDATIONS.of(state).items() if survey_id in done
    ]
    return {"valid": statuses.count("valid"), "invalid": statuses.count("invalid")}


def _failures_table(failures: list[Failure]) -> "pd.DataFrame":
    return Table(dict.fromkeys(Failure.__struct_fields__, str), list(map(asdict, failures))).to_pandas()
