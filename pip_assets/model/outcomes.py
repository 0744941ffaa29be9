"""What a run reports. Nothing here holds survey data or an exception."""

from typing import Literal

from msgspec import Struct

from pip_assets.model.controls import Control
from pip_assets.model.errors import DamagedArtifactError, PipAssetsError
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import Reason, Stage

Outcome = Literal["success", "partial", "failed", "no_work", "not_run"]
NodeEnd = Literal["succeeded", "cached", "failed", "blocked", "skipped"]
NODE_ENDS: tuple[NodeEnd, ...] = ("succeeded", "cached", "failed", "blocked", "skipped")


class Problem(Struct, frozen=True):
    """An error as plain values, which can be sent between processes and hold no reference to a table."""

    error_type: str
    message: str
    damaged_path: str = ""

    @classmethod
    def of(cls, error: PipAssetsError) -> "Problem":
        return cls(
            error.error_type, str(error), error.path if isinstance(error, DamagedArtifactError) else ""
        )


class NodeOutcome(Struct, frozen=True, gc=False):
    """How one node ended. `code` and `message` say why, unless it succeeded or was cached."""

    stage: Stage
    entity_id: str
    survey_id: str
    end: NodeEnd
    state: Literal["current", "stale", "forced"] = "current"
    code: str = ""
    message: str = ""
    reasons: tuple[Reason, ...] = ()
    left_out: bool = False  # A decision keeps its survey out of releases, so its failure is not the run's.


class Failure(Struct, frozen=True):
    """One failure in a run. `survey_id` is None where the whole stage failed."""

    survey_id: str | None
    phase: str
    error_type: str
    condition_msg: str


class ArtifactFact(Struct, frozen=True):
    """What is known of one table's write.

    `success` is None when no write was needed, and False when a needed one was not reached or not verified.
    `trustworthy` says that what is on disk is known; `reconciled`, that a reread settled it.
    """

    attempted: bool = False
    success: bool | None = None
    trustworthy: bool = False
    skipped: bool = False
    reconciled: bool = False
    version_id: str | None = None


class StageOutcome(Struct, frozen=True):
    outcome: Outcome
    counts: dict[NodeEnd, int]
    failures: list[Failure] = []
    reason: str | None = None  # Why it was `not_run`: disabled or dependency_failed.
    artifacts: dict[str, ArtifactFact] = {}


class LogFact(Struct, frozen=True):
    """Whether the run's log was written. It has no bearing on the outcome."""

    success: bool
    message: str = ""


class RunResult(Struct, frozen=True):
    outcome: Outcome
    run_id: str
    stages: dict[Stage, StageOutcome]
    nodes: list[NodeOutcome] = []
    warnings: list[Finding] = []
    controls: list[Control] = []
    log: LogFact = LogFact(success=False)

    @property
    def failures(self) -> list[Failure]:
        return [failure for stage in self.stages.values() for failure in stage.failures]

    def __repr__(self) -> str:
        built = sum(stage.counts["succeeded"] for stage in self.stages.values())
        return f"<RunResult {self.outcome}: {built} built, {len(self.failures)} failed>"
