"""Whether the figures of a version of the store may go into something that is passed on."""

from contextlib import suppress

from pip_assets.analysis.snapshots import Snapshot, StoreSnapshot
from pip_assets.analysis.world.stale import at_last_totals
from pip_assets.model.errors import NotBuiltError
from pip_assets.model.wording import counted, some_of


def require_passable(snapshot: Snapshot, *, with_totals: bool) -> None:
    """Today's decisions and minimum count, whatever they were then. A frozen release stays as it is."""
    if not isinstance(snapshot, StoreSnapshot):
        return
    project, sides = snapshot.project, [snapshot]
    if with_totals and not snapshot.world:
        with suppress(NotBuiltError):  # The last whole totals stand in, unless their version is lost.
            sides += filter(None, [at_last_totals(snapshot)])
    decisions = project.decisions(project.store.read())
    for side in sides:
        used, world = side.outputs.keys() - side.withheld.keys(), side.world if with_totals else None
        if world:
            used |= {each.pip_id for country in world.countries.values() for each in country.inputs.surveys}
        held = {pip_id for each in decisions.withheld(side.state).values() for pip_id in each.pip_ids}
        if withheld := sorted(used & held):
            why = f"rest on {some_of(withheld, 3)}, in spite of a decision to withhold"
        elif world and world.terms.min_households < project.settings.estimates.min_households:
            why = f"may rest on surveys of {counted(world.terms.min_households, 'household')}"
        else:
            continue
        raise NotBuiltError(
            f"The figures in {snapshot.name} {why}, so they cannot be passed on. Give `pip-assets run`, and "
            "then name current or a release."
        )
