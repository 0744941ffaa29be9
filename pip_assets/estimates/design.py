"""A sample's strata and sampling units, and the variance of a total under them."""

import math
from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from pip_assets.estimates.distribution import Floats
from pip_assets.model.wording import counted

Codes = NDArray[np.int32]  # A number from 0 up for each distinct value, and -1 where there is none.
CONFIDENCE = 0.95


class Design:
    """Units are taken as drawn with replacement within strata, and their ids may restart in each stratum.

    A row without a unit has its household as its unit, or else itself. Rows without a stratum make one.
    """

    def __init__(self, rows: int, psu: Codes | None, strata: Codes | None, households: Codes | None) -> None:
        psu, strata, households = (None if c is None or c.max() < 0 else c for c in (psu, strata, households))
        unit: NDArray[np.integer] = np.arange(rows)
        for codes in (households, psu):
            if codes is not None:
                unit = codes if codes.min() >= 0 else np.where(codes < 0, unit + codes.max() + 1, codes)
        stratum = np.zeros(rows, np.int32) if strata is None else _renumbered(strata + 1)
        self.unit_of_row, self._stratum = _nested(_renumbered(unit), stratum)
        self._sizes = np.bincount(self._stratum)
        self.degrees_of_freedom = len(self._stratum) - int(np.count_nonzero(self._sizes > 1))
        self.description = self._describe(psu, strata, "household" if households is not None else "record")

    def totals(self, parts: Iterable[tuple[Codes, Floats]]) -> Floats:
        """The sum in each unit, from blocks of rows' units and values. A unit with no row has zero."""
        totals = np.zeros(len(self._stratum))
        for units, values in parts:
            np.add.at(totals, units, values)
        return totals

    def variance(self, totals: Floats) -> float:
        """Of the sum of linearised values, whose mean is zero. A stratum's only unit is centred on that."""
        if len(totals) < 2:
            return math.nan
        sizes = self._sizes
        means = np.where(sizes > 1, np.bincount(self._stratum, totals) / sizes, 0.0)
        deviations = means[self._stratum]
        deviations -= totals
        squares = np.bincount(self._stratum, np.square(deviations, out=deviations))
        return float((squares * sizes / np.maximum(sizes - 1, 1)).sum())

    @cached_property
    def critical_value(self) -> float:
        return student_t(self.degrees_of_freedom)

    def _describe(self, psu: Codes | None, strata: Codes | None, fallback: str) -> str:
        units = len(self._stratum)
        within = "" if strata is None else f" in {counted(len(self._sizes), 'stratum', 'strata')}"
        if psu is None:
            said = [
                f"No sampling unit is named, so each of the {units:,} {fallback}s{within} is taken as one."
            ]
        else:
            said = [f"{counted(units, 'sampling unit')}{within}."]
            if lacking := int(np.count_nonzero(psu < 0)):
                said.append(f"psu is missing in {counted(lacking, 'row')}, where the {fallback} is the unit.")
        if strata is not None and (lacking := int(np.count_nonzero(strata < 0))):
            said.append(f"strata is missing in {counted(lacking, 'row')}, taken as one more stratum.")
        if units < 2:
            said.append("One unit gives no standard error.")
        elif single := int(np.count_nonzero(self._sizes == 1)):
            said.append(
                f"In {counted(single, 'stratum', 'strata')} the only unit is centred on the grand mean."
            )
        return " ".join(said)


@cache
def student_t(degrees: int) -> float:
    """The two-sided critical value of Student's t at `CONFIDENCE`, by integrating its density."""
    degrees = max(degrees, 1)
    t = np.linspace(0, 13, 52_001)  # One degree of freedom needs 12.71.
    constant = math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2) - math.log(degrees * math.pi) / 2
    density = np.exp(constant - (degrees + 1) / 2 * np.log1p(t * t / degrees))
    within = (2 * np.cumsum(density) - density - density[0]) * t[1]
    return float(np.interp(CONFIDENCE, within, t))


def _renumbered(codes: NDArray[np.integer]) -> Codes:
    return (np.cumsum(np.bincount(codes) > 0, dtype=np.int32) - 1)[codes]


def _nested(unit: Codes, stratum: Codes) -> tuple[Codes, Codes]:
    """Each row's unit and each unit's stratum. An id that occurs in two strata is two units."""
    of_unit = np.zeros(unit.max() + 1, np.int32)
    of_unit[unit] = stratum
    if (of_unit[unit] == stratum).all():
        return unit, of_unit
    pairs, unit_of_row = np.unique(stratum.astype(np.int64) * len(of_unit) + unit, return_inverse=True)
    return unit_of_row.astype(np.int32), (pairs // len(of_unit)).astype(np.int32)
