"""A sample's strata and sampling units, and the variance of a total under them."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pip_assets.estimates.distribution import Floats
from pip_assets.model.wording import counted

Codes = NDArray[np.int32]  # A number from 0 up for each distinct value, and -1 where there is none.


class Design:
    """Units are drawn within strata, and their ids may restart in each stratum.

    A row without a unit has its household as its unit, or else itself. Rows without a stratum make one.
    `frame` has, for each row, its stratum's units in the frame, or else its sampling fraction. Without it,
    units are taken as drawn with replacement. A unit that `is_certain` is a stratum of its own.
    `drawn` has each row's stratum's units in the sample, if some of them have no row.
    """

    def __init__(
        self,
        rows: int,
        psu: Codes | None,
        strata: Codes | None,
        households: Codes | None,
        frame: Floats | None = None,
        is_certain: NDArray[np.bool_] | None = None,
        lone_are_certain: bool = False,
        drawn: NDArray[np.integer] | None = None,
    ) -> None:
        psu, strata, households = (None if c is None or c.max() < 0 else c for c in (psu, strata, households))
        unit: NDArray[np.integer] = np.arange(rows)
        for codes in (households, psu):
            if codes is not None:
                unit = codes if codes.min() >= 0 else np.where(codes < 0, unit + codes.max() + 1, codes)
        stratum = np.zeros(rows, np.int32) if strata is None else _renumbered(strata + 1)
        self.unit_of_row, self.stratum_of_unit = _nested(_renumbered(unit), stratum)
        certain = np.unique(self.unit_of_row[is_certain]) if is_certain is not None else np.zeros(0, int)
        taken = np.bincount(self.stratum_of_unit[certain], minlength=stratum.max() + 1)
        self.stratum_of_unit[certain] = stratum.max() + 1 + np.arange(len(certain))
        self.stratum_of_unit = _renumbered(self.stratum_of_unit)
        self.sizes = np.bincount(self.stratum_of_unit)
        self.absent = np.zeros(len(self.sizes), np.intp)
        if drawn is not None:
            of_row = self.stratum_of_unit[self.unit_of_row]
            self.absent[of_row] = np.maximum(drawn - taken[stratum] - self.sizes[of_row], 0)
            self.absent[self.stratum_of_unit[certain]] = 0
            self.sizes += self.absent
        self._frame = np.zeros(len(self.sizes))
        self._is_count = frame is not None and bool(frame.max() > 1)
        if frame is not None:  # The others were drawn from what the certain units left.
            self._frame[self.stratum_of_unit[self.unit_of_row]] = frame - taken[stratum] * self._is_count
        self._frame[self.stratum_of_unit[certain]] = 1
        self._lone_are_certain = lone_are_certain
        self.description = self._describe(psu, strata, "household" if households is not None else "record")

    def fractions(self, sizes: NDArray[np.intp]) -> Floats:
        """The share of each stratum's units that a sample of these sizes takes."""
        shares = sizes / np.maximum(self._frame, 1) if self._is_count else self._frame
        return np.where((sizes == 1) & self._lone_are_certain, 1.0, shares)

    @property
    def lone_strata(self) -> int:
        """How many have a single unit that was not certain to be taken."""
        return int(np.count_nonzero((self.sizes == 1) & (self.fractions(self.sizes) < 1)))

    def _describe(self, psu: Codes | None, strata: Codes | None, fallback: str) -> str:
        units, fractions = len(self.stratum_of_unit), self.fractions(self.sizes)
        within = "" if strata is None else f" in {counted(len(self.sizes), 'stratum', 'strata')}"
        if psu is None:
            said = [
                f"No sampling unit is named, so each of the {units:,} {fallback}s{within} is taken as one."
            ]
        else:
            said = [f"{counted(units, 'sampling unit')}{within}."]
            if lacking := int(np.count_nonzero(psu < 0)):
                said.append(f"The unit is missing in {counted(lacking, 'row')}, so the {fallback} is one.")
        if strata is not None and (lacking := int(np.count_nonzero(strata < 0))):
            said.append(f"The stratum is missing in {counted(lacking, 'row')}, taken as one more stratum.")
        if ((fractions > 0) & (fractions < 1)).any():
            said.append("There is a finite population correction.")
        if certain := int(self.sizes[fractions >= 1].sum()):
            said.append(f"No error comes from {counted(certain, 'unit')} taken with certainty.")
        if units < 2:
            said.append("One unit gives no standard error.")
        elif lone := self.lone_strata:
            said.append(
                f"In {counted(lone, 'stratum', 'strata')} the only unit is centred on the grand mean."
            )
        return " ".join(said)


class Domain:
    """The units in which some records lie. Those of the rest of the `sample` count with totals of zero.

    The sample is the survey, or one draw of an imputed survey. It is itself a domain without a `sample`.
    """

    def __init__(self, design: Design, unit_of_row: Codes, sample: "Domain | None" = None) -> None:
        self.units = np.flatnonzero(np.bincount(unit_of_row))
        self.unit_of_row = _renumbered(unit_of_row)
        self._stratum = design.stratum_of_unit[self.units]
        self._own = np.bincount(self._stratum, minlength=len(design.sizes))
        self.degrees_of_freedom = len(self.units) - int(np.count_nonzero(self._own))
        self._sizes: NDArray[np.intp] = sample._sizes if sample else self._own + design.absent
        self._scale = (1 - design.fractions(self._sizes)) * self._sizes / np.maximum(self._sizes - 1, 1)

    def totals(self, parts: Iterable[tuple[Codes, Floats]]) -> Floats:
        """The sum in each unit, from blocks of rows' units and values."""
        totals = np.zeros(len(self.units))
        for units, values in parts:
            np.add.at(totals, units, values)
        return totals

    def variance(self, totals: Floats) -> float:
        """Of the sum of the units' totals."""
        if len(totals) < 2:
            return math.nan
        centres = self._centres(totals)
        deviations = centres[self._stratum]
        deviations -= totals
        squares = np.bincount(self._stratum, np.square(deviations, out=deviations), len(centres))
        return float((self._scale * (squares + (self._sizes - self._own) * centres**2)).sum())

    def scores(self, totals: Floats) -> Floats:
        """For a whole sample: other totals times these add up to the covariance of the two sums."""
        return self._scale[self._stratum] * (totals - self._centres(totals)[self._stratum])

    def third_moment(self, totals: Floats) -> float:
        """For a whole sample: that of the sum about its mean."""
        deviations = np.sqrt(self._scale)[self._stratum] * (totals - self._centres(totals)[self._stratum])
        return float((deviations * deviations * deviations).sum())

    def _centres(self, totals: Floats) -> Floats:
        """Each stratum's mean. A stratum's only unit is centred on the grand mean."""
        sums = np.bincount(self._stratum, totals, len(self._sizes))
        return np.where(self._sizes > 1, sums / np.maximum(self._sizes, 1), sums.sum() / self._sizes.sum())


def _renumbered(codes: NDArray[np.integer]) -> Codes:
    """Without gaps. To save memory, it may be the array that was given."""
    is_used = np.bincount(codes) > 0
    if is_used.all():
        return codes.astype(np.int32, copy=False)
    return (np.cumsum(is_used, dtype=np.int32) - 1)[codes]


def _nested(unit: Codes, stratum: Codes) -> tuple[Codes, Codes]:
    """Each row's unit and each unit's stratum. An id that occurs in two strata is two units."""
    of_unit = np.zeros(unit.max() + 1, np.int32)
    of_unit[unit] = stratum
    if (of_unit[unit] == stratum).all():
        return unit, of_unit
    pairs, unit_of_row = np.unique(stratum.astype(np.int64) * len(of_unit) + unit, return_inverse=True)
    return unit_of_row.astype(np.int32), (pairs // len(of_unit)).astype(np.int32)
