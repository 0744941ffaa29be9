"""From the outcomes of nodes to those of stages and of the run."""

from collections import Counter
from dataclasses import dataclass, field

from pip_assets.engine.step import Step
from pip_assets.model.nodes import Stage
from pip_assets.model.outcomes import (
    NODE_ENDS,
    ArtifactFact,
    Failure,
    NodeOutcome,
    Outcome,
    Problem,
    RunResult,
    StageOutcome,
)

_PHASES: dict[Stage, str] = {"acquire": "download"}


@dataclass
class Tally:
    """The nodes and whole-stage failures of a run, of whose `steps` the `stages` were selected."""

    steps: tuple[Step, ...]
    stages: tuple[Stage, ...]
    nodes: list[NodeOutcome] = field(default_factory=list)
    # Failures of a whole stage, which make it `failed` whatever its nodes did.
    stage_failures: list[tuple[Stage, Failure]] = field(default_factory=list)
    unfinished: tuple[Stage, ...] = ()
    artifacts: dict[Stage, dict[str, ArtifactFact]] = field(default_factory=dict)

    def fail(self, stage: Stage, phase: str, problem: Problem) -> None:
        stage = stage if stage in self.stages else self.stages[0]
        self.stage_failures.append((stage, Failure(None, phase, problem.error_type, problem.message)))

    def stop(self, totals: dict[Stage, int], problem: Problem) -> None:
        """Charge an error that ended the run to the first stage that it cut short."""
        ended = Counter(node.stage for node in self.nodes)
        self.unfinished = tuple(s for s in self.stages if s not in totals or ended[s] < totals[s])
        phase = "lease" if problem.error_type.startswith("lease") else "persistence"
        self.fail(self.unfinished[0] if self.unfinished else self.stages[-1], phase, problem)

    def result(self, run_id: str = "") -> RunResult:
        stages = {step.name: self._of_stage(step.name) for step in self.steps}
        is_intake = all(step.intake for step in self.steps if step.name in self.stages)
        total = Counter[str](node.end for node in self.nodes if not node.left_out)
        outcomes = {each.outcome for each in stages.values()}
        outcome = _of_intake(outcomes) if is_intake else _of_run(stages, total)
        return RunResult(outcome, run_id, stages, self.nodes)

    def _of_stage(self, stage: Stage) -> StageOutcome:
        nodes = [node for node in self.nodes if node.stage == stage]
        ended = Counter(node.end for node in nodes)
        counts = {end: ended[end] for end in NODE_ENDS}
        if stage not in self.stages:
            return StageOutcome("not_run", counts, reason="disabled")
        nodes = [node for node in nodes if not node.left_out]
        ended = Counter(node.end for node in nodes)
        whole = [failure for at, failure in self.stage_failures if at == stage]
        failures = [
            Failure(node.survey_id or None, _PHASES.get(stage, stage), node.code, node.message)
            for node in sorted(nodes, key=lambda node: node.entity_id)
            if node.end == "failed"
        ]
        artifacts = self.artifacts.get(stage, {})
        cut_short = stage in self.unfinished or any(fact.success is False for fact in artifacts.values())
        attempted = ended["succeeded"] + ended["failed"]
        if (
            not whole
            and not attempted
            and (stage in self.unfinished or (ended["blocked"] and not ended["cached"]))
        ):
            return StageOutcome("not_run", counts, [], "dependency_failed", artifacts)
        outcome: Outcome = "success" if ended["succeeded"] else "no_work"
        # A refused token is no failure of a commit, so what was fetched before it still counts.
        if cut_short or any(failure.phase not in ("download", "ingest") for failure in whole):
            outcome = "failed"
        elif whole or failures:
            outcome = "partial" if ended["succeeded"] else "failed"
        return StageOutcome(outcome, counts, [*whole, *failures], None, artifacts)


def _of_run(stages: dict[Stage, StageOutcome], total: Counter[str]) -> Outcome:
    """Current outputs beside a failed survey make it partial, however old."""
    failures = [failure for stage in stages.values() for failure in stage.failures]
    if any(failure.survey_id is None and failure.phase not in ("ingest", *stages) for failure in failures):
        return "partial" if total["succeeded"] else "failed"
    if failures or total["blocked"]:
        return "partial" if total["succeeded"] or total["cached"] else "failed"
    return "success" if total["succeeded"] else "no_work"


def _of_intake(outcomes: set[Outcome]) -> Outcome:
    """Acquiring and validating make no outputs, so they are judged by this attempt alone."""
    did_work, had_failures = outcomes & {"success", "partial"}, outcomes & {"failed", "partial"}
    if had_failures:
        return "partial" if did_work else "failed"
    return "success" if did_work else "no_work"
