"""Keeps a pinned version in the catalog after its file has left the source. The store has every delivery."""

from collections.abc import Iterable

from msgspec.structs import replace

from pip_assets.model.catalog import Catalog
from pip_assets.store.artifacts import RAW
from pip_assets.store.state import State
from pip_assets.store.store import Store
from pip_assets.surveys.decisions.effects import Decisions
from pip_assets.surveys.receipts import ACQUISITIONS, Acquisition


def with_pinned(catalog: Catalog, decisions: Decisions, store: Store, state: State) -> Catalog:
    listed = {survey_id.upper() for survey_id in catalog.entries} if decisions.pins else set()
    found = (
        last_acquisition(store, state, pin.survey_id) for pin in decisions.pins if pin.survey_id not in listed
    )
    kept = {each.facts.entry.survey_id: each.facts.entry for each in found if each}
    return replace(catalog, entries=catalog.entries | kept, kept=frozenset(kept)) if kept else catalog


def last_acquisition(store: Store, state: State, survey_id: str) -> Acquisition | None:
    """The last one of this survey_id that brought a file in, even if it has been dropped since."""

    def among(acquisitions: Iterable[Acquisition | None]) -> Acquisition | None:
        held = (each for each in acquisitions if each and each.file())
        return next((each for each in held if each.facts.entry.survey_id.upper() == survey_id.upper()), None)

    if found := among(ACQUISITIONS.of(state).values()):
        return found
    if not any(name.startswith(f"{survey_id.upper()}-") for name in store.storage.names(RAW)):
        return None
    segments = filter(None, map(store.manifest.segment, reversed(store.manifest.numbers()[0])))
    return next(
        filter(None, (among(ACQUISITIONS.changed_by(segment.changes).values()) for segment in segments)), None
    )
