"""What a sensor should launch: the plan's work, unless it is sure to fail or has been tried too often."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Struct

from pip_assets.engine.step import Step
from pip_assets.model.errors import BootstrapNeededError, NewerFormatError
from pip_assets.model.nodes import digest, node_key
from pip_assets.runs.plan import Plan, PlannedNode
from pip_assets.store.state import State
from pip_assets.surveys.project import Project

FORMAT_VERSION = 1
# After the first launch for the same work. Then it is left to a person, or to a change of its inputs.
RETRY_SECONDS = (60, 300, 1500, 7500)
_TRANSIENT_ERRORS = ("worker_died", "out_of_memory", "damaged_artifact")
_REASONS_FROM_THE_SOURCE = ("dlw_changed", "new_entity")

Work = dict[str, str]  # By survey_id, country or "world": a digest of what is to be done.


def work_in(plan: Plan, project: Project, *, from_source: bool = False) -> Work:
    """`from_source` keeps the surveys whose file is new, changed or gone, or was never worked through."""
    for warning in plan.warnings:
        if warning.code == "unknown_provenance":
            raise BootstrapNeededError(warning.message)
    promising = worth_trying(plan.nodes, project.store.read(), project.steps)
    work = {
        name: digest([(node.stage, node.entity_id, node.reasons) for node in nodes])
        for name, nodes in promising.items()
        if not from_source or any(map(_is_from_source, nodes))
    }
    retirements = () if from_source else plan.retirements
    return {retirement.survey_id: digest(retirement.reason) for retirement in retirements} | work


def worth_trying(
    nodes: Sequence[PlannedNode], state: State, steps: Sequence[Step]
) -> dict[str, list[PlannedNode]]:
    """By survey_id, country or "world". Without those that failed on the same inputs, or wait for one."""
    ancestors: dict[str, set[str]] = {}
    for step in steps:
        ancestors[step.name] = {name for parent in step.parents for name in (parent, *ancestors[parent])}
    hopeless = {(node.stage, node.entity_id) for node in nodes if _would_fail_again(node, state)}
    promising = defaultdict[str, list[PlannedNode]](list)
    for node in nodes:
        stages, names = (node.stage, *ancestors[node.stage]), (node.entity_id, node.survey_id)
        if not any((stage, name) in hopeless for stage in stages for name in names):
            promising[node.survey_id or node.entity_id].append(node)
    return dict(promising)


def _is_from_source(node: PlannedNode) -> bool:
    return node.stage == "acquire" or any(
        reason.reason in _REASONS_FROM_THE_SOURCE for reason in node.reasons
    )


def _would_fail_again(node: PlannedNode, state: State) -> bool:
    failure = state.failures.get(node_key(node.stage, node.entity_id))
    if failure is None or node.stage == "acquire" or failure.error_type in _TRANSIENT_ERRORS:
        return False
    return failure.message == node.expected_failure


class _Attempts(Struct, frozen=True, array_like=True):
    work: str
    count: int
    last: float


class Launches(Struct):
    """A sensor's cursor: how often it has launched the work that is still waiting."""

    surveys: dict[str, _Attempts] = {}  # Also countries, and the world.
    reported: str = ""  # The cursor of `catch_up`.
    format_version: int = FORMAT_VERSION

    @classmethod
    def parse(cls, cursor: str | None) -> "Launches":
        """Clearing the cursor in the UI, or typing anything into it, starts the count again."""
        try:
            launches = msgspec.json.decode(cursor or "{}", type=cls)
        except msgspec.DecodeError:
            return cls()
        if launches.format_version > FORMAT_VERSION:
            raise NewerFormatError("A later pip-assets wrote this sensor's cursor. Upgrade, or reset it.")
        return launches

    def take_due(self, work: Mapping[str, str], now: float) -> list[str]:
        """Counts an attempt for each survey returned, and forgets work that is done or has changed."""
        self.surveys = {s: tried for s, tried in self.surveys.items() if work.get(s) == tried.work}
        due = []
        for survey_id in sorted(work):
            tried = self.surveys.get(survey_id)
            waits = RETRY_SECONDS[tried.count - 1 :] if tried else ()
            if tried is None or (waits and now - tried.last >= waits[0]):
                self.surveys[survey_id] = _Attempts(work[survey_id], tried.count + 1 if tried else 1, now)
                due.append(survey_id)
        return due

    def text(self) -> str:
        return msgspec.json.encode(self).decode()
