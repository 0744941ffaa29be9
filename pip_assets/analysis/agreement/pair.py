"""One of their rows beside ours: which figures differ, and what is likely to have caused it."""

import math
from collections import defaultdict
from collections.abc import Mapping

from pip_assets.analysis.agreement.measures import MEASURES
from pip_assets.analysis.agreement.our_rows import OurRow
from pip_assets.analysis.agreement.precision import Precision
from pip_assets.analysis.agreement.their_table import TheirRow
from pip_assets.analysis.diff.changes import Cause

# Each input's cause, and whether the mean in PPP dollars is multiplied or divided by it.
_INPUTS: dict[str, tuple[Cause, int]] = {"mean_lcu": ("survey", 1), "cpi": ("cpi", -1), "ppp": ("ppp", -1)}
# The share of a mean's difference that inputs may leave unexplained. A floor does not move with prices.
_LEFT_OVER = 0.1
# A level moves as prices do, give or take this share. These levels rest on more, and may move less.
_NEAR, _DAMPED = 0.25, ("societal_line", "predicted_mean_ppp")
# Poverty moves by at most this multiple. A rate may jump by a household, and by a heap of equal records.
_STEEPEST, _HEAP, _RATES = 5, 0.02, ("headcount", "poor", "societal_headcount")
_AVERAGED = ("mean_ppp", "mean_lcu", "headcount", "poverty_gap", "poverty_severity", "watts")


class Pair:
    def __init__(
        self, row: TheirRow, own: OurRow, precision: Mapping[str, Precision], tolerance: float
    ) -> None:
        self.row, self.own, self._precision, self._tolerance = row, own, precision, tolerance
        self.theirs, self.ours = row.figures, own.at(row.place.poverty_line)
        self.areas: list[Pair] = []  # The urban and rural rows that a national one pools.
        self.compared = [name for name in MEASURES if name in self.theirs and name in self.ours]
        self.differing = [name for name in self.compared if not self._is_close(name, self.ours[name])]

    def distance(self, name: str) -> float:
        """In the terms of the tolerance. 0 if ours is blank."""
        ours = self.ours[name]
        return 0.0 if ours is None else abs(ours - self.theirs[name]) / self._size(name, ours)

    def _size(self, name: str, ours: float) -> float:
        if name in MEASURES and MEASURES[name].is_share:
            return 1.0
        # The number of poor gets the same room as the rate.
        whole = self.ours.get("population") if name == "poor" else None
        return whole or max(abs(ours), abs(self.theirs[name])) or 1.0

    def _is_close(self, name: str, ours: float | None, room: float = 0.0) -> bool:
        theirs = self.theirs[name]
        if ours is None:
            return False
        allowed = (self._tolerance + room) * self._size(name, ours) + self._precision[name].slack(theirs)
        return abs(ours - theirs) <= allowed

    def cause(self, name: str, is_total: bool = False) -> Cause | None:
        """Of a figure that differs."""
        ours, nature = self.ours[name], MEASURES[name].nature
        if name in ("cpi", "ppp"):
            return _INPUTS[name][0]
        if name == "population":
            return "population"
        if ours is None:
            return None
        if name == "poor" and self._population_moved() and self._has_same_rate():
            return "population"
        if is_total:  # Other weights move an average by about the share of people that they move.
            return "population" if self.distance(name) <= self._population_moved() else None
        if self.areas and (cause := self._cause_in_areas(name)):
            return cause
        if name == "mean_lcu":
            return None if self.areas else "survey"
        cause, direction = self._cause_of_mean()
        if cause in (None, "survey", "method"):
            return cause
        # Prices and growth move everyone alike: they leave inequality, and move poverty against the mean.
        moved = (self.theirs[name] - ours) * {"level": 1, "poverty": -1}.get(nature, 0)
        if moved * direction <= 0:
            return None
        if nature == "poverty":
            return cause if self._is_within_reach(name, direction) else None
        middle, room = (0.5, 0.5 + _NEAR) if name in _DAMPED else (1, _NEAR)
        is_near = self._is_close(
            name, ours * math.exp(middle * direction), -math.expm1(-room * abs(direction))
        )
        return cause if is_near else None

    def _is_within_reach(self, name: str, move: float) -> bool:
        """Whether so large a move of welfare could make this figure's difference."""
        room = _STEEPEST * abs(move) + (name == "poor") * self._population_moved()
        if name in _RATES:
            shares = (each.exposure.everyone.heaviest_share for each in self.own.estimates if each.exposure)
            room += _HEAP + max(shares, default=0)
        return self._is_close(name, self.ours[name], room)

    def _cause_in_areas(self, name: str) -> Cause | None:
        """A nation's mean and poverty are averages of its areas'. Its other figures follow its mean."""
        if name not in _AVERAGED:
            cause = self._cause_in_areas("mean_ppp") if "mean_ppp" in self.differing else None
            move = max(abs(each._moved("mean_ppp") or 0) for each in (self, *self.areas))
            return cause if cause in ("survey", "method") or self._is_within_reach(name, move) else None
        ours, theirs = self.ours[name] or 0, self.theirs[name]
        people = [area.theirs.get("population") or area.ours["population"] or 0 for area in self.areas]
        if len(self.areas) < 2 or not all(people) or any(name not in area.compared for area in self.areas):
            return None
        parts = defaultdict[Cause | None, float](float)
        parts["population"] -= ours
        for area, count in zip(self.areas, people, strict=True):
            own, share = area.ours[name] or 0, count / sum(people)
            parts["population"] += share * own
            parts[area.cause(name) if name in area.differing else None] += share * (area.theirs[name] - own)
        if abs(theirs - ours - sum(parts.values())) > _LEFT_OVER * abs(theirs - ours):
            return None
        return max(parts, key=lambda cause: abs(parts[cause]))

    def _population_moved(self) -> float:
        return self.distance("population") if "population" in self.differing else 0.0

    def _has_same_rate(self) -> bool:
        return self._is_close("poor", (self.ours["headcount"] or 0) * self.theirs["population"])

    def _moved(self, name: str) -> float | None:
        """The logarithm of theirs over ours, if both have it."""
        ours, theirs = self.ours.get(name) or 0, self.theirs.get(name, 0)
        return math.log(theirs / ours) if ours > 0 and theirs > 0 else None

    def _cause_of_mean(self) -> tuple[Cause | None, float]:
        """With how far that moves the mean."""
        known = {
            name: moved * _INPUTS[name][1] for name in _INPUTS if (moved := self._moved(name)) is not None
        }
        parts = {_INPUTS[name][0]: part for name, part in known.items() if name in self.differing}
        if (moved := self._moved("mean_ppp")) is not None:
            if "mean_ppp" not in self.differing:
                return None, 0.0
            if not parts and self._is_without_floor():
                return "method", moved
            if self.own.growth:
                parts["national_accounts"] = self.own.growth
            if abs(rest := moved - sum(parts.values())) > _LEFT_OVER * abs(moved):
                if not (cause := self._cause_of_rest(set(known), abs(rest))):
                    return None, 0.0
                parts[cause] = parts.get(cause, 0) + rest
        if not parts:
            return None, 0.0
        return max(parts, key=lambda cause: abs(parts[cause])), sum(parts.values())

    def _cause_of_rest(self, known: set[str], rest: float) -> Cause | None:
        """What is left when the inputs that both sides have do not account for the mean."""
        if rest < abs(self.own.growth) / 2:  # Methods pass on different shares of growth.
            return "national_accounts"
        is_pooled = len({each.reporting_level for each in self.own.estimates}) > 1
        if is_pooled and self.own.place.reporting_level == "national":
            return None  # Its areas' populations may differ as well.
        if known != {"cpi", "ppp"} or "mean_lcu" not in self.ours:
            return None
        # A small CPI with four decimals says too little to rule itself out.
        unseen = sum(self._precision[n].slack(self.theirs[n]) / self.theirs[n] for n in known)
        return "survey" if rest > unseen else None

    def _is_without_floor(self) -> bool:
        """Whether their mean is ours before welfare is raised to the floor."""
        local, cpi, ppp = (self.ours.get(name) for name in _INPUTS)
        return bool(local and cpi and ppp and self._is_close("mean_ppp", local / cpi / ppp))
