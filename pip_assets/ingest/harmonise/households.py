"""Tells which rows of the joined files form a household."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.config.dataset import MAIN, Dataset
from pip_assets.config.dataset_parts import STACKED_FILE
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.harmonise.joins import Column, Joined
from pip_assets.ingest.harmonise.keys import NONE, Floats, Indices, combined, key_codes
from pip_assets.model.arrays import Array

SLIPS = 0.02  # Members may differ in this share of households, as lodgers do.


def codes_of(joined: Joined, names: Sequence[str]) -> Indices:
    """A number for each row, equal where these columns are."""
    return key_codes([joined.spread(joined.column(name, "The household's key")) for name in names])


def copy_columns(dataset: Dataset) -> list[str]:
    """The columns that tell one household's appearances apart: its file and its imputed draw."""
    return [*([STACKED_FILE] if dataset.is_keyed_by_file(MAIN) else []), *dataset.sources_of("imputation_id")]


def households_of_persons(dataset: Dataset, joined: Joined) -> Indices | None:
    """The household of each person. None when rows are households, or nothing says who lives together."""
    if joined.roster:
        return np.where(joined.rows[joined.roster] == NONE, NONE, joined.rows[MAIN])
    if not (dataset.rows_are_persons and dataset.household_columns):
        return None
    return key_codes(
        [*_parts(dataset, joined, dataset.household_columns), *_parts(dataset, joined, copy_columns(dataset))]
    )


def household_ids(dataset: Dataset, joined: Joined, hhid: Array | None) -> Array | None:
    """An id that tells households apart by itself. It is `hhid`, after as much of the key as that needs."""
    own = dataset.sources_of("hhid")
    key = dataset.household_columns or (list(dataset.tables[joined.roster].joins) if joined.roster else [])
    if dataset.ids_are_lasting and own:
        key = dataset.cluster_columns
    elif not dataset.ids_are_lasting and dataset.is_keyed_by_file(MAIN) and key:
        key = [STACKED_FILE, *key]
    if hhid is None:
        # Without an id each row counts as a household, which is right unless one has several rows.
        is_needed = (
            joined.roster
            or dataset.rows_are_persons
            or dataset.ids_are_lasting
            or dataset.sources_of("imputation_id")
        )
        return combined(_parts(dataset, joined, key)) if key and is_needed else None
    others = [name for name in dict.fromkeys(key) if name_key(name) not in map(name_key, own)]
    apart = combined([*_parts(dataset, joined, others), hhid])
    return apart if len(apart.unique()) > len(hhid.unique()) else hhid


def _parts(dataset: Dataset, joined: Joined, names: Sequence[str]) -> list[Array]:
    """The columns of a key. A household that lacks its cluster is still known by its number."""
    parts = {name: joined.spread(joined.column(name, "The household's key")) for name in names}
    optional = set(dataset.cluster_columns) - set(dataset.sources_of("hhid"))
    return [
        part.cast(pa.string()).fill_null("") if name in optional else part for name, part in parts.items()
    ]


def household_total(households: Indices, values: Floats) -> Floats:
    """For each row, the sum over its household. It is NaN if any value is, or the household is unknown."""
    totals = np.bincount(households + 1, values)[households + 1]
    return np.where(households == NONE, np.nan, totals)


def household_value(households: Indices, values: Floats) -> Floats:
    """Fills in a household's value for members who lack it, as where only the head's row has it."""
    known = (households != NONE) & ~np.isnan(values)
    of_household = np.full(households.max() + 2, np.nan)  # The last place is that of NONE.
    of_household[households[known]] = values[known]
    return np.where(np.isnan(values), of_household[households], values)


def share_differing(households: Indices, values: Floats, *, missing_differs: bool = False) -> float:
    """Of the households with several members and some amount, the share whose members' values differ."""
    differs = _differing(households, values, missing_differs)
    return float(differs.mean()) if len(differs) else 0.0


def share_of_own(households: Indices, values: Floats) -> float:
    """The same, where a blank counts as a difference unless those who have an amount plainly share it."""
    differs = _differing(households, values, False)
    if len(differs) >= 10 and differs.mean() <= SLIPS:
        return float(differs.mean())
    return share_differing(households, values, missing_differs=True)


def _differing(households: Indices, values: Floats, missing_differs: bool) -> NDArray[np.bool_]:
    rows = (households != NONE) & (missing_differs | np.isfinite(values))
    households, values = households[rows], np.nan_to_num(values[rows])
    one = np.zeros(households.max(initial=0) + 1)
    one[households] = values
    differs = np.bincount(households, ~np.isclose(values, one[households], rtol=1e-6, atol=0)) > 0
    return differs[(np.bincount(households) > 1) & (np.bincount(households, values != 0) > 0)]


def is_personal(dataset: Dataset, joined: Joined, column: Column) -> bool:
    """Whether a column comes from the roster, or from another table of its persons."""
    if joined.roster is None or column.file == MAIN:
        return False
    table, roster = dataset.tables[column.file], dataset.tables[joined.roster]
    further = set(map(name_key, (*table.key, *table.joins))) - set(map(name_key, roster.joins))
    return column.file == joined.roster or bool(further & set(map(name_key, roster.key)))
