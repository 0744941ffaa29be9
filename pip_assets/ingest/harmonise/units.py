"""Converts welfare to an annual amount per person, and weights to numbers of people."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pip_assets.config.dataset import MAIN, Dataset
from pip_assets.config.dataset_parts import STACKED_FILE, Coded
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.harmonise.households import (
    household_codes,
    household_total,
    households_of_persons,
    is_personal,
)
from pip_assets.ingest.harmonise.joins import Joined
from pip_assets.ingest.harmonise.keys import NONE, Floats, Indices
from pip_assets.ingest.harmonise.scales import equivalent_size
from pip_assets.ingest.harmonise.welfare import added_up, deflated, pooled, with_own_welfare
from pip_assets.model.arrays import Array
from pip_assets.model.findings import Finding

# Cleaning divides by 365, so a week's amount comes out as a seventh a day.
PERIODS_PER_YEAR = {"day": 365, "week": 365 / 7, "month": 12, "year": 1}
_MOST, _ENOUGH_TO_TELL = 0.75, 10


class Amounts(NamedTuple):
    welfare: Floats
    weight: Floats
    per_weight: Floats  # The people that a row stands for, for each unit of a delivered weight.
    size: Floats | None
    roster_differs: int  # Households whose stated size is not their number of roster rows.
    own: dict[str, Floats]  # The columns that the scale and the choice for negative values add.
    findings: list[Finding]


def amounts(dataset: Dataset, joined: Joined, kept_sizes: Callable[[Array], Array]) -> Amounts:
    """Converts the units. `kept_sizes` blanks impossible sizes, so that they convert nothing."""
    findings: list[Finding] = []
    welfare = added_up(dataset, joined, findings)
    _refuse_repeated_households(dataset, joined, welfare)
    households = households_of_persons(dataset, joined)
    members = None if households is None else household_total(households, np.ones(len(joined)))
    size, differs = members, 0
    if dataset.size:
        size = joined.numbers(joined.column(dataset.size.column, "household_size"), dataset.size)
        if joined.roster and members is not None:
            differs = len(np.unique(joined.rows[MAIN][np.abs(size - members) > 0]))
        _refuse_doubtful_unit(dataset, joined, welfare, size, members)
    elif dataset.rows_are_persons and dataset.welfare.per == "household":
        _refuse_merged_households(households, welfare)
    if size is not None:
        size = np.asarray(kept_sizes(pa.array(size, from_pandas=True)).to_numpy(False), np.float64)
    if dataset.size and size is not None:
        joined.column(dataset.size.column, "household_size").without_codes(
            size, dataset.size, "household_size"
        )
    scale = None
    if dataset.welfare.scale != "per_capita":
        people = _usable(size, "welfare.scale is not per_capita")
        scale = people, equivalent_size(dataset, joined, people, findings)
        if dataset.welfare.per == "person" and households is not None:
            welfare = pooled(welfare, dataset.welfare, households, people, findings)
    welfare = deflated(welfare, dataset.welfare, joined, findings) * PERIODS_PER_YEAR[dataset.welfare.period]
    if dataset.welfare.per == "household":
        welfare = welfare / _usable(size, "welfare is per household")
    weight, per_weight = _weights(dataset, joined, size, members), _weights(dataset, joined, size, members, 1)
    if dataset.weight and dataset.is_keyed_by_file(MAIN):
        weight = _over_files(weight, dataset.weight.stacked, joined, findings)
        per_weight = _over_files(per_weight, dataset.weight.stacked, joined, [])
    own = with_own_welfare(welfare, weight, scale, dataset.welfare, findings)
    return Amounts(own.pop("welfare"), weight, per_weight, size, differs, own, findings)


def _weights(
    dataset: Dataset, joined: Joined, size: Floats | None, members: Floats | None, each: float | None = None
) -> Floats:
    source = joined.column(dataset.weight.column, "weight.column") if dataset.weight else None
    weight = (
        joined.amount(dataset.weight, "weight.column")
        if dataset.weight and not each
        else np.ones(len(joined))
    )
    counts_households = dataset.weight.per == "household" if dataset.weight else size is not None
    if dataset.rows_are_persons:
        return weight  # A person's row counts for as many people as its weight, whichever its unit.
    # A household's people are shared among its roster rows, so that a roster changes no total.
    rows = np.ones(len(joined)) if members is None else np.nan_to_num(members, nan=1.0)
    if counts_households:
        return weight * (_usable(size, "weight is per household") / rows)
    return weight if source is None or is_personal(dataset, joined, source) else weight / rows


def _over_files(weight: Floats, choice: str | None, joined: Joined, findings: list[Finding]) -> Floats:
    """The weights of stacked files. Only their owner knows whether each file stands for everyone."""
    files = joined.numbers(joined.column(STACKED_FILE, "current_file"), Coded()).astype(int) - 1
    totals = np.bincount(files, np.where(weight > 0, weight, 0))
    divisor = len(totals) if choice == "average" else 1
    message = (
        f"The weights of the {len(totals)} stacked files add up to {_about(totals.sum() / divisor)} people"
        f"{' on average' if divisor > 1 else ''} (by file: {'; '.join(map(_about, totals))})."
    )
    if choice is None:
        message += " Set weight.stacked to average if each file stands for everyone, or else to add."
    findings.append(Finding("note" if choice else "warning", "stacked_weights", message, key="weight"))
    return weight / divisor


def _about(total: float) -> str:
    return f"{float(f'{total:.3g}'):,.15g}"


def _usable(size: Floats | None, cause: str) -> Floats:
    if size is None:
        raise DeliveryError(
            f"{cause}, so it needs household_size, or members to count: "
            "a roster under `tables`, or rows of persons with hhid under `columns`.",
            "size_missing",
        )
    return np.where(size > 0, size, np.nan)


def _refuse_repeated_households(dataset: Dataset, joined: Joined, welfare: Floats) -> None:
    """Raises if rows that are taken for households seem to be persons, who would be counted many times."""
    if dataset.row_unit or dataset.rows_are_persons or joined.roster:
        return
    source = joined.column(dataset.welfare.parts[0], "welfare.column")
    likely = dataset.key_columns[:-1] or dataset.key_columns
    households = household_codes(dataset, joined, likely) if source.file == MAIN else joined.rows[source.file]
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
