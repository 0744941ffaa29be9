"""The last totals that were built, for use while a failed survey blocks new ones."""

from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.analysis.versions import whole_state
from pip_assets.analysis.world.stored import blocking_surveys
from pip_assets.analysis.world.world import World
from pip_assets.engine.step import WORLD
from pip_assets.model.errors import NotBuiltError
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import node_key
from pip_assets.steps.failed_surveys import why_waiting
from pip_assets.steps.totals import Totals
from pip_assets.store.artifacts import ReadOnlyArtifacts
from pip_assets.surveys.decisions.effects import Decisions


def at_last_totals(snapshot: StoreSnapshot, decisions: Decisions | None = None) -> StoreSnapshot | None:
    """The store as it was when its totals were last built, by default with the decisions of that time."""
    project, key = snapshot.project, node_key(Totals.name, WORLD)
    if (receipt := Totals().receipts.of(snapshot.state).get(WORLD)) is None:
        return None
    # Other countries may have been lined up again since, so the whole state is read as it was then.
    state = whole_state(project.store, receipt.manifest_version)
    state.update(Totals().receipts.setting(WORLD, receipt))
    state.failures.pop(key, None)
    artifacts = ReadOnlyArtifacts(project.store.storage)
    decisions = decisions or Decisions(state.decisions.values())
    earlier = StoreSnapshot(snapshot.name, project, state, artifacts, decisions=decisions)
    earlier.query = snapshot.query
    return earlier if earlier.world else None


def stale_world(snapshot: StoreSnapshot) -> World | None:
    """None unless a failed survey blocks the totals. Raises `NotBuiltError` if none were ever built."""
    if not (failed := blocking_surveys(snapshot)):
        return None
    world = snapshot.world
    if world is None and (earlier := at_last_totals(snapshot, snapshot.decisions)):
        world = earlier.world
    if world is None:
        raise NotBuiltError(f"The totals are not built. {why_waiting(failed)}")
    message = f"These figures are stale: they are those of the last whole run. {why_waiting(failed)}"
    world.findings.insert(0, Finding("warning", "stale_totals", message, count=len(failed)))
    return world
