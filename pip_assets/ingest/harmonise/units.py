"""Converts welfare to an annual amount per person, and weights to numbers of people."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.config.dataset import MAIN, Dataset
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.harmonise.joins import Column, Joined
from pip_assets.ingest.harmonise.keys import NONE, Indices, key_codes
from pip_assets.model.arrays import Array

Floats = NDArray[np.float64]
# Cleaning divides by 365, so a week's amount comes out as a seventh a day.
PERIODS_PER_YEAR = {"day": 365, "week": 365 / 7, "month": 12, "year": 1}
_MOST, _ENOUGH_TO_TELL = 0.75, 10


class Amounts(NamedTuple):
    welfare: Floats
    weight: Floats
    size: Floats | None
    roster_differs: int  # Households whose stated size is not their number of roster rows.


def amounts(dataset: Dataset, joined: Joined, kept_sizes: Callable[[Array], Array]) -> Amounts:
    """Converts the units. `kept_sizes` blanks impossible sizes, so that they convert nothing."""
    source = joined.column(dataset.welfare.column, "welfare.column")
    welfare = _numbers(joined, source)
    _refuse_repeated_households(dataset, joined, welfare)
    members = _members(dataset, joined)
    size, differs = members, 0
    if dataset.household_size:
        size = _numbers(joined, joined.column(dataset.household_size, "household_size"))
        if joined.roster and members is not None:
            differs = len(np.unique(joined.rows[MAIN][np.abs(size - members) > 0]))
        _refuse_doubtful_unit(dataset, joined, welfare, size, members)
    elif dataset.rows_are_persons and dataset.welfare.per == "household":
        _refuse_merged_households(_households(dataset, joined), welfare)
    if size is not None:
        size = np.asarray(kept_sizes(pa.array(size, from_pandas=True)).to_numpy(False), np.float64)
    welfare = welfare * PERIODS_PER_YEAR[dataset.welfare.period]
    if dataset.welfare.per == "household":
        welfare = welfare / _usable(size, "welfare")
    return Amounts(welfare, _weights(dataset, joined, size, members), size, differs)


def _weights(dataset: Dataset, joined: Joined, size: Floats | None, members: Floats | None) -> Floats:
    source = joined.column(dataset.weight.column, "weight.column") if dataset.weight else None
    weight = _numbers(joined, source) if source else np.ones(len(joined))
    counts_households = dataset.weight.per == "household" if dataset.weight else size is not None
    if dataset.rows_are_persons:
        return weight  # A person's row counts for as many people as its weight, whichever its unit.
    # A household's people are shared among its roster rows, so that a roster changes no total.
    rows = np.ones(len(joined)) if members is None else np.nan_to_num(members, nan=1.0)
    if counts_households:
        return weight * (_usable(size, "weight") / rows)
    return weight if source is None or _is_personal(dataset, joined, source) else weight / rows


def _is_personal(dataset: Dataset, joined: Joined, column: Column) -> bool:
    if joined.roster is None or column.file == MAIN:
        return False
    table, roster = dataset.tables[column.file], dataset.tables[joined.roster]
    further = set(map(name_key, (*table.key, *table.joins))) - set(map(name_key, roster.joins))
    return column.file == joined.roster or bool(further & set(map(name_key, roster.key)))


def _numbers(joined: Joined, column: Column) -> Floats:
    spread = joined.spread(column, column.as_numbers().cast(pa.float64(), safe=False))
    return np.asarray(spread.to_numpy(zero_copy_only=False), np.float64)


def _usable(size: Floats | None, setting: str) -> Floats:
    if size is None:
        raise DeliveryError(
            f"{setting} is per household, so it needs household_size, or members to count: "
            "a roster under `tables`, or rows of persons with hhid under `columns`.",
            "size_missing",
        )
    return np.where(size > 0, size, np.nan)


def _members(dataset: Dataset, joined: Joined) -> Floats | None:
    """For each row, how many person rows its household has. None when rows are households."""
    households = _households(dataset, joined) if dataset.rows_are_persons else None
    if joined.roster:
        households = np.where(joined.rows[joined.roster] == NONE, NONE, joined.rows[MAIN])
    if households is None:
        return None
    counts = np.bincount(households + 1)[households + 1]
    return np.where(households == NONE, np.nan, counts)


def _households(dataset: Dataset, joined: Joined, otherwise: Sequence[str] = ()) -> Indices | None:
    """A number for each household of the main file. A key may say more than hhid, such as the cluster."""
    person = name_key(dataset.columns["pid"].source) if "pid" in dataset.columns else "pid"
    names: Sequence[str] = [name for name in dataset.key_columns if name_key(name) != person]
    if len(names) in (0, len(dataset.key_columns)):
        standard = [dataset.columns[name].source for name in ("psu", "hhid") if name in dataset.columns]
        names = standard if "hhid" in dataset.columns else otherwise
    if not names:
        return None
    return key_codes([joined.spread(joined.column(name, "The household's key")) for name in names])


def _refuse_repeated_households(dataset: Dataset, joined: Joined, welfare: Floats) -> None:
    """Raises if rows that are taken for households seem to be persons, who would be counted many times."""
    if dataset.row_unit or dataset.rows_are_persons or joined.roster:
        return
    source = joined.column(dataset.welfare.column, "welfare.column")
    likely = dataset.key_columns[:-1] or dataset.key_columns
    households = _households(dataset, joined, likely) if source.file == MAIN else joined.rows[source.file]
    if households is None:
        return
    known = (households != NONE) & (welfare > 0)
    distinct = len(np.unique(np.stack([households[known], welfare[known]]), axis=1).T)
    if distinct < 0.75 * np.count_nonzero(known):
        raise _unit_in_doubt("Many rows repeat a household and its welfare, so they may be persons")


def _refuse_doubtful_unit(
    dataset: Dataset, joined: Joined, welfare: Floats, size: Floats, members: Floats | None
) -> None:
    """Raises if the stated sizes contradict what a row is taken to be: a household or a person."""
    shared = (size > 1) & (welfare > 0)
    if dataset.row_unit or joined.roster or np.count_nonzero(shared) < _ENOUGH_TO_TELL:
        return
    if dataset.rows_are_persons:
        if members is not None and np.mean(members[shared] == 1) > _MOST:
            raise _unit_in_doubt("pid makes the rows persons, yet most larger households have one row")
        return
    pairs = np.stack([welfare[shared], size[shared]])
    (_, sizes), rows = np.unique(pairs, axis=1, return_counts=True)
    if rows[rows % sizes == 0].sum() > _MOST * rows.sum():
        raise _unit_in_doubt("Most amounts recur once for each member, so the rows may be persons")


def _unit_in_doubt(cause: str) -> DeliveryError:
    return DeliveryError(f"{cause}. Set `row_unit: person` or `row_unit: household`.", "row_unit")


def _refuse_merged_households(households: Indices | None, welfare: Floats) -> None:
    """Raises if household numbers seem to restart in each cluster, so that counting members would fail."""
    if households is None:
        return
    known = (households != NONE) & (welfare > 0)
    amounts_of = np.unique(np.stack([households[known], welfare[known]]), axis=1)[0]
    counts = np.unique(amounts_of, return_counts=True)[1]
    if np.count_nonzero(counts > 1) > (1 - _MOST) * len(counts):
        raise DeliveryError(
            "welfare is per household, yet differs among the members of many. If hhid restarts in each "
            "cluster, give psu under `columns`; otherwise check `welfare.per`.",
            "household_key",
        )
