"""Converts welfare to an annual amount per person, and weights to numbers of people."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pip_assets.config.dataset import MAIN, Dataset
from pip_assets.config.dataset_parts import STACKED_FILE, Coded
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.harmonise.households import (
    household_total,
    household_value,
    households_of_persons,
    is_personal,
)
from pip_assets.ingest.harmonise.joins import Joined
from pip_assets.ingest.harmonise.keys import Floats, Indices
from pip_assets.ingest.harmonise.scales import equivalent_size
from pip_assets.ingest.harmonise.welfare import added_up, are_members_own, deflated, pooled, with_own_welfare
from pip_assets.model.arrays import Array
from pip_assets.model.findings import Finding

# Cleaning divides by 365, so a week's amount comes out as a seventh a day.
PERIODS_PER_YEAR = {"day": 365, "week": 365 / 7, "month": 12, "year": 1}


class Amounts(NamedTuple):
    welfare: Floats
    weight: Floats
    per_weight: Floats  # The people that a row stands for, for each unit of a delivered weight.
    size: Floats | None
    households: Indices | None  # Of each row, if rows are persons.
    is_pooled: bool  # Whether members' own amounts were added up.
    roster_differs: int  # Households whose stated size is not their number of roster rows.
    own: dict[str, Floats]  # The columns that the scale and the choice for negative values add.
    findings: list[Finding]


def amounts(dataset: Dataset, joined: Joined, kept_sizes: Callable[[Array], Array]) -> Amounts:
    """Converts the units. `kept_sizes` blanks impossible sizes, so that they convert nothing.

    It takes the dataset file at its word. `ingest/doubts/` finds where that is not enough.
    """
    findings: list[Finding] = []
    households = households_of_persons(dataset, joined)
    members = None if households is None else household_total(households, np.ones(len(joined)))
    size, differs = members, 0
    if dataset.size:
        size = joined.amount(dataset.size, "household_size")
        size = size if households is None else household_value(households, size)
        if joined.roster and members is not None:
            differs = len(np.unique(joined.rows[MAIN][np.abs(size - members) > 0]))
    if size is not None:
        size = np.asarray(kept_sizes(pa.array(size, from_pandas=True)).to_numpy(False), np.float64)
    welfare = added_up(dataset.welfare, joined, households, findings)
    is_pooled = households is not None and are_members_own(welfare, dataset.welfare, households)
    if is_pooled and households is not None and size is not None:
        welfare = pooled(welfare, dataset.welfare, households, _usable(size, ""), findings)
    elif households is not None and dataset.welfare.per == "person" and dataset.welfare.pooled is None:
        welfare = household_value(households, welfare)
    scale = None
    if dataset.welfare.scale != "per_capita":
        people = _usable(size, "welfare.scale is not per_capita")
        scale = people, equivalent_size(dataset, joined, people, findings)
    welfare = deflated(welfare, dataset.welfare, joined, findings) * PERIODS_PER_YEAR[dataset.welfare.period]
    if dataset.welfare.per == "household":
        welfare = welfare / _usable(size, "welfare is per household")
    per_weight = _per_weight(dataset, joined, size, members)
    delivered = joined.amount(dataset.weight, "weight.column") if dataset.weight else 1
    if dataset.weight and dataset.is_keyed_by_file(MAIN):
        per_weight = per_weight / _files_averaged(dataset, delivered * per_weight, joined, findings)
    weight = delivered * per_weight
    own = with_own_welfare(welfare, weight, scale, dataset.welfare, findings)
    return Amounts(
        own.pop("welfare"), weight, per_weight, size, households, is_pooled, differs, own, findings
    )


def _per_weight(dataset: Dataset, joined: Joined, size: Floats | None, members: Floats | None) -> Floats:
    ones = np.ones(len(joined))
    if dataset.rows_are_persons:
        return ones  # A person's row counts for as many people as its weight, whichever its unit.
    # A household's people are shared among its roster rows, so that a roster changes no total.
    rows = ones if members is None else np.nan_to_num(members, nan=1.0)
    if dataset.weight.per == "household" if dataset.weight else size is not None:
        return _usable(size, "weight is per household") / rows
    if dataset.weight is None or is_personal(
        dataset, joined, joined.column(dataset.weight.column, "weight.column")
    ):
        return ones
    return 1 / rows


def _files_averaged(dataset: Dataset, weight: Floats, joined: Joined, findings: list[Finding]) -> int:
    """What the weights of stacked files are divided by."""
    files = joined.numbers(joined.column(STACKED_FILE, "current_file"), Coded()).astype(int) - 1
    totals = np.bincount(files, np.where(weight > 0, weight, 0))[np.unique(files)]  # keep_rows may empty one.
    divisor = len(totals) if dataset.weight and dataset.weight.stacked == "average" else 1
    message = (
        f"The weights of the {len(totals)} stacked files add up to {about(totals.sum() / divisor)} people"
        f"{' on average' if divisor > 1 else ''} (by file: {'; '.join(map(about, totals))})."
    )
    findings.append(Finding("note", "stacked_weights", message, key="weight"))
    return divisor


def about(total: float) -> str:
    return f"{float(f'{total:.3g}'):,.15g}"


def _usable(size: Floats | None, cause: str) -> Floats:
    if size is None:
        raise DeliveryError(
            f"{cause}, so it needs household_size, or members to count: "
            "a roster under `tables`, or rows of persons with hhid under `columns`.",
            "size_missing",
        )
    return np.where(size > 0, size, np.nan)
