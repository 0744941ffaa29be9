"""Tells which rows of the joined files form a household."""

from collections.abc import Sequence

import numpy as np

from pip_assets.config.dataset import MAIN, Dataset
from pip_assets.config.dataset_parts import STACKED_FILE
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.harmonise.joins import Column, Joined
from pip_assets.ingest.harmonise.keys import NONE, Floats, Indices, key_codes


def household_codes(dataset: Dataset, joined: Joined, otherwise: Sequence[str] = ()) -> Indices | None:
    """A number for each household of the main file. A key may say more than hhid, such as the cluster."""
    person = name_key(dataset.columns["pid"].source) if "pid" in dataset.columns else "pid"
    names: Sequence[str] = [name for name in dataset.key_columns if name_key(name) != person]
    if len(names) in (0, len(dataset.key_columns)):
        hhid = dataset.columns.get("hhid")
        names = [*dataset.cluster_columns, hhid.source] if hhid else otherwise
    if not names:
        return None
    if dataset.is_keyed_by_file(MAIN):
        names = [STACKED_FILE, *names]
    return key_codes([joined.spread(joined.column(name, "The household's key")) for name in names])


def households_of_persons(dataset: Dataset, joined: Joined) -> Indices | None:
    """The household of each person. None when rows are households, or nothing says who lives together."""
    if joined.roster:
        return np.where(joined.rows[joined.roster] == NONE, NONE, joined.rows[MAIN])
    return household_codes(dataset, joined) if dataset.rows_are_persons else None


def household_total(households: Indices, values: Floats) -> Floats:
    """For each row, the sum over its household. It is NaN if any value is, or the household is unknown."""
    totals = np.bincount(households + 1, values)[households + 1]
    return np.where(households == NONE, np.nan, totals)


def differs_among_members(households: Indices, values: Floats) -> bool:
    """Whether any household has two known values that differ by more than rounding."""
    known = (households != NONE) & np.isfinite(values)
    _, first, group = np.unique(households[known], return_index=True, return_inverse=True)
    return not np.allclose(values[known], values[known][first][group], rtol=1e-6, atol=0)


def is_personal(dataset: Dataset, joined: Joined, column: Column) -> bool:
    """Whether a column comes from the roster, or from another table of its persons."""
    if joined.roster is None or column.file == MAIN:
        return False
    table, roster = dataset.tables[column.file], dataset.tables[joined.roster]
    further = set(map(name_key, (*table.key, *table.joins))) - set(map(name_key, roster.joins))
    return column.file == joined.roster or bool(further & set(map(name_key, roster.key)))
