"""The totals as they were, while they wait for a survey that failed."""

from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.analysis.versions import whole_state
from pip_assets.analysis.world.world import World
from pip_assets.engine.step import WORLD
from pip_assets.model.errors import NotBuiltError
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import node_key
from pip_assets.steps.failed_surveys import awaited_surveys, why_waiting
from pip_assets.steps.totals import Totals


def stale_world(snapshot: StoreSnapshot) -> World | None:
    """None unless a failed survey holds them up. Raises `NotBuiltError` if there were none before it."""
    project, state, key = snapshot.project, snapshot.state, node_key(Totals.name, WORLD)
    if Totals().why_disabled(project) or key in state.failures:
        return None
    if not (failed := awaited_surveys(project, state, snapshot.decisions)):
        return None
    world = snapshot.world
    if world is None and (receipt := state.receipts.get(key)):
        # Other countries may have been lined up again since, so all of it comes from the totals' own time.
        then = whole_state(project.store, receipt.manifest_version)
        then.receipts[key] = receipt
        then.failures.pop(key, None)
        world = StoreSnapshot(snapshot.name, project, then, decisions=snapshot.decisions).world
    if world is None:
        raise NotBuiltError(f"The totals are not built. {why_waiting(failed)}")
    message = f"These figures are stale: they are those of the last whole run. {why_waiting(failed)}"
    world.findings.insert(0, Finding("warning", "stale_totals", message, count=len(failed)))
    return world
