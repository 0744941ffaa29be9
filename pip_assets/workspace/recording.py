"""Records a run in the workspace's Dagster instance."""

import os

from pip_assets.engine.ledger import Observer
from pip_assets.engine.project import Project
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import Stage
from pip_assets.model.outcomes import NodeOutcome, RunResult
from pip_assets.store.state import State

# Set to 0, it leaves Dagster to catch up later, which it does from the manifest.
RECORD_VARIABLE = "PIP_ASSETS_RECORD"
_NOT_RECORDED = "dagster_not_recorded"


class StateKeeper(Observer):
    """Keeps the run's state, so that recording need not read a second copy into memory."""

    def __init__(self, observer: Observer) -> None:
        self.state: State | None = None
        self._observer = observer

    def began(self, totals: dict[Stage, int]) -> None:
        self._observer.began(totals)

    def ended(self, outcome: NodeOutcome) -> None:
        self._observer.ended(outcome)

    def committed(self, state: State) -> None:
        self.state = state
        self._observer.committed(state)


def is_recorded(result: RunResult) -> bool:
    return os.environ.get(RECORD_VARIABLE) != "0" and _NOT_RECORDED not in [w.code for w in result.warnings]


def record_in_dagster(project: Project, result: RunResult, state: State | None) -> list[Finding]:
    """Returns a warning if that fails. The manifest holds the work, so Dagster can catch up later."""
    reached_the_store = result.nodes or result.log.success
    if os.environ.get(RECORD_VARIABLE) == "0" or not reached_the_store:
        return []
    from pip_assets.defs.internals.database import cause_of

    try:
        from pip_assets.defs.projection.home import record_command

        record_command(project, state)
    except Exception as error:
        message = (
            f"The run is safe in the store, but Dagster's state in {project.dagster_home} could not be "
            f"updated ({cause_of(error)}). The next run or `pip-assets ui` tries again; if "
            "its database is damaged, `pip-assets rebuild-dagster --reset` makes a new one."
        )
        return [Finding("warning", _NOT_RECORDED, message)]
    return []
