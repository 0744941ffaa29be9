"""The line-up and totals that a store holds."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pip_assets.analysis.world.world import World
from pip_assets.engine.step import WORLD
from pip_assets.model.errors import NotBuiltError
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import node_key
from pip_assets.model.wording import some_of
from pip_assets.steps.failed_surveys import awaited_surveys, why_waiting
from pip_assets.steps.lineup import Lineup
from pip_assets.steps.totals import Totals
from pip_assets.store.receipts import Receipt

if TYPE_CHECKING:
    import pyarrow as pa

    from pip_assets.analysis.snapshots import Snapshot, StoreSnapshot


def stored_world(snapshot: "StoreSnapshot") -> World | None:
    if not isinstance(receipt := snapshot.receipts.of(Totals.name).get(WORLD), Receipt):
        return None
    receipts = {code: r for code, r in snapshot.receipts.of(Lineup.name).items() if isinstance(r, Receipt)}

    def read(code: str) -> "pa.Table":
        from pip_assets.formats.parquet import from_parquet

        return from_parquet(snapshot.artifacts.read(receipts[code].artifact))

    world = World(
        receipt.facts,
        {code: each.facts for code, each in receipts.items()},
        read,
        " ".join(sorted({str(each.fingerprint["code"]) for each in receipts.values()})),
        [finding for each in (*receipts.values(), receipt) for finding in each.findings],
    )
    world.findings += _omission_warnings(snapshot, world)
    return world


def blocking_surveys(snapshot: "StoreSnapshot") -> list[str]:
    """The failed surveys that keep the totals from being built. Empty if the totals themselves failed."""
    if Totals().why_disabled(snapshot.project) or node_key(Totals.name, WORLD) in snapshot.state.failures:
        return []
    return awaited_surveys(snapshot.project, snapshot.state, snapshot.decisions)


def why_no_world(snapshot: "StoreSnapshot") -> str:
    if why := Lineup().why_disabled(snapshot.project):
        return f"{why} Add it, then run again."
    prefixes = node_key(Lineup.name, ""), node_key(Totals.name, "")
    failures = dict.fromkeys(
        f.message for key, f in snapshot.state.failures.items() if key.startswith(prefixes)
    )
    if failures:
        return f"The totals were not built. {some_of(failures, 3, ' ')}"
    if failed := blocking_surveys(snapshot):
        return why_waiting(failed)
    if snapshot.name != "current":
        return f"There are none in {snapshot.name}."
    return "The totals are not built, or not up to date. `pip-assets run` builds them."


def require_world(snapshot: "Snapshot") -> World:
    if snapshot.world is None:
        raise NotBuiltError(snapshot.why_no_world())
    return snapshot.world


def _omission_warnings(snapshot: "StoreSnapshot", world: World) -> Iterator[Finding]:
    lined_up = {each.pip_id for country in world.countries.values() for each in country.inputs.surveys}
    withheld = {pip_id for country in world.countries.values() for pip_id in country.withheld}
    if decided := sorted((lined_up & snapshot.withheld.keys()) | (withheld - snapshot.withheld.keys())):
        message = (
            f"These figures do not yet follow the decision about {some_of(decided, 3)}. `pip-assets run` "
            "applies it."
        )
        yield Finding("warning", "decision_not_applied", message, count=len(decided))
    failed = {failure.survey_id for failure in snapshot.state.survey_failures().values()}
    without_estimates = {
        pip_id for pip_id in snapshot.stored if pip_id not in lined_up and pip_id not in withheld
    }
    without_estimates -= {
        pip_id for pip_id in without_estimates if snapshot.stored[pip_id].survey.text in failed
    }
    for code, names, why in (
        ("not_built", failed, "failed (see `pip-assets log`)"),
        ("no_estimates", without_estimates, f"have no estimates in {world.terms.ppp_year} PPPs"),
    ):
        if names:
            message = f"The line-up leaves out surveys that {why}: {some_of(sorted(names), 3)}."
            yield Finding("warning", code, message, count=len(names))
