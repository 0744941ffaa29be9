"""Keeps a pinned version in the catalog after its file has left the source. The store has every delivery."""

from collections.abc import Iterable

from msgspec.structs import replace

from pip_assets.model.catalog import Catalog
from pip_assets.store.artifacts import RAW
from pip_assets.store.receipts import Acquisition
from pip_assets.store.state import State
from pip_assets.store.store import Store
from pip_assets.surveys.decisions.effects import Decisions


def with_pinned(catalog: Catalog, decisions: Decisions, store: Store, state: State) -> Catalog:
    listed = {survey_id.upper() for survey_id in catalog.entries} if decisions.pins else set()
    found = (
        last_acquisition(store, state, pin.survey_id) for pin in decisions.pins if pin.survey_id not in listed
    )
    kept = {each.entry.survey_id: each.entry for each in found if each}
    return replace(catalog, entries=catalog.entries | kept, kept=frozenset(kept)) if kept else catalog


def last_acquisition(store: Store, state: State, survey_id: str) -> Acquisition | None:
    """The last one of this survey_id that brought a file in, even if it has been dropped since."""

    def among(acquisitions: Iterable[Acquisition | None]) -> Acquisition | None:
        held = (each for each in acquisitions if each and each.raw)
        return next((each for each in held if each.entry.survey_id.upper() == survey_id.upper()), None)

    if found := among(state.acquisitions.values()):
        return found
    if not any(name.startswith(f"{survey_id.upper()}-") for name in store.storage.names(RAW)):
        return None
    segments = filter(None, map(store.manifest.segment, reversed(store.manifest.numbers()[0])))
    return next(filter(None, (among(segment.changes.acquisitions.values()) for segment in segments)), None)
