"""Every subtraction at once, with none of the product's rules.

The outsider knows the weights, the prices, who is in each group, who is poor, who ranks where and who ties
with whom. A mean, gap, decile, Gini, bin, median or relative line is then a linear equation in the values
of welfare, true to its last digit. Least squares finds the best combination for each value, and says how
sure it is. So neither a lucky rounding nor a subtraction that nobody thought of decides the result.
"""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from pip_assets_tests.disclosure.lopsided import ENOUGH, FLOOR, SINGLED_OUT

# A value is recovered if the outsider's standard error is under this share of it. Rounding that hides a
# change of 1% leaves 0.29%, so this allows for a few roundings of one sum and no more.
SHARP = 0.001
# Where blanks must do the protecting, a rough figure is a leak too. A mean of one digit leaves 3% or more.
AMONG_FEW, OF_DOMINANT = 0.1, 0.02
_EXACT = 1e-9


class People(NamedTuple):
    """Some records, poorest first. `share` adds up to 1."""

    dollars: np.ndarray
    share: np.ndarray
    price: np.ndarray
    draw: np.ndarray
    unfloored: np.ndarray

    @classmethod
    def of(cls, records, floor=0.0):
        order = np.argsort(records.dollars.to_numpy(), kind="stable")
        dollars, weight, price, draw = (
            records[name].to_numpy()[order] for name in ("dollars", "weight", "price", "draw")
        )
        return cls(np.maximum(dollars, floor), weight / weight.sum(), price, draw, dollars)

    def between(self, low, high):
        """Each record's share of all people, as far as it lies between two ranks."""
        top = np.cumsum(self.share)
        return np.clip(top, low, high) - np.clip(top - self.share, low, high)

    def median(self):
        """The coefficients that give it. That of imputed data is the mean of the draws' medians."""
        picked, draws = np.zeros(len(self.share)), np.unique(self.draw)
        for rows in (np.flatnonzero(self.draw == draw) for draw in draws):
            ranks = np.cumsum(self.share[rows]) * len(draws)
            np.add.at(picked, rows[ranks.searchsorted([0.5 - 1e-11, 0.5 + 1e-11])], 0.5 / len(draws))
        return picked


class Recovered(NamedTuple):
    guess: float
    truth: float
    error: float  # The outsider's standard error, as a share of the truth.
    figures: str  # Those that did most.


FINE = (1, 2, 5)  # The last digit of a median, a bin or a lined-up gap may be any of these steps.


def last_digit(figure, multiples=(1,)):
    """The coarsest step that it could have been rounded to."""
    _, digits, exponent = Decimal(f"{figure:.13g}").normalize().as_tuple()
    return 10.0**exponent * max(m for m in multiples if digits[-1] % m == 0)


class Equations:
    """What some figures say about one country's surveys."""

    def __init__(self, surveys):
        self.kind, self.seed = surveys[0].kind, surveys[0].seed
        self._records = [each.records for each in surveys]
        self._values = np.unique(np.concatenate([[FLOOR], *(own.dollars for own in self._records)]))
        self._rows = {}
        self.fitting, self.unfitting = set(), set()  # The names of figures that are true, and are not.

    def add(self, name, terms, total, step):
        """`terms` pairs values with their coefficients, whose products add up to `total` within `step`."""
        row = np.zeros(len(self._values))
        for dollars, coefficients in terms:
            np.add.at(row, self._values.searchsorted(dollars), coefficients)
        if not (size := np.abs(row) @ self._values):
            return
        step = max(step, _EXACT * size)
        if abs(row @ self._values - total) > 0.501 * step:
            self.unfitting.add(name)
            return
        self.fitting.add(name)
        # One figure in several files, or in two units, is still one figure.
        key = np.round(np.r_[row * self._values, total] / size, 7).tobytes()
        self._rows.setdefault(key, (name, row, total, step))

    def add_sum(self, name, people, coefficients, figure, unit=1.0, multiples=(1,)):
        if _is_given(figure):
            step = last_digit(figure, multiples) if figure else 0.0
            self.add(name, [(people.dollars, coefficients)], figure * unit, step * unit)

    def add_share(self, name, people, coefficients, figure, whole):
        """For a figure that is one sum over another."""
        if _is_given(figure) and figure:
            step = last_digit(figure) * (whole @ people.dollars)
            self.add(name, [(people.dollars, coefficients - figure * whole)], 0.0, step)

    def add_estimate(self, row, people, everyone):
        """`row` has some columns of the estimates. A relative line is a share of `everyone`'s centre."""
        self.add_sum("mean_ppp", people, people.share, row.get("mean_ppp"))
        if _is_given(local := row.get("mean_lcu")):  # Beside a line for the year, it is rounded by the year.
            days = 365 if row["line_unit"] == "lcu_per_year" else 1
            bare = people._replace(dollars=people.unfloored)
            self.add_sum("mean_lcu", bare, people.share * people.price, local * days, 1 / days)
        self.add_sum("median_ppp", people, people.median(), row.get("median_ppp"), multiples=FINE)
        if len(set(people.draw)) == 1:  # Else they are means of ratios.
            ranks = np.cumsum(people.share) - people.share / 2
            self.add_share("gini", people, people.share * (2 * ranks - 1), row.get("gini"), people.share)
            for k in range(1, 11):
                tenth = people.between((k - 1) / 10, k / 10)
                self.add_share("decile", people, tenth, row.get(f"decile{k}"), people.share)
        if isinstance(rule := row.get("line_rule"), str):
            self._add_relative(row, rule, people, everyone)
        else:
            self.add_poverty(row, [(people, 1.0, 1.0)])

    def add_poverty(self, row, parts, floor=0.0, prefix=""):
        """`parts` has people with their weight and scale, as in a line-up."""
        line, terms, fixed, poor = row["poverty_line"], [], 0.0, []
        for people, weight, scale in parts:
            is_poor, is_raised = people.dollars * scale < line, people.dollars * scale < floor
            share = weight * people.share * is_poor
            terms.append((people.dollars, share * ~is_raised * scale / line))
            fixed += share.sum() - share @ is_raised * floor / line
            poor += [(people.dollars[is_poor], share.sum(), scale)] if is_poor.any() else []
        steps = FINE if prefix else (1,)
        if _is_given(gap := row.get("poverty_gap")) and gap:
            self.add(prefix + "poverty_gap", terms, fixed - gap, last_digit(gap, steps))
        if len(poor) == 1 and len(set(poor[0][0])) == 1:  # With one value, these can be undone too.
            dollars, rate, scale = poor[0]
            for name, ratio in (
                ("poverty_severity", lambda figure: 1 - math.sqrt(figure / rate)),
                ("watts", lambda figure: math.exp(-figure / rate)),
            ):
                if _is_given(figure := row.get(name)) and figure:
                    step = abs(ratio(figure) - ratio(figure + last_digit(figure, steps)))
                    self.add(prefix + name, [(dollars[:1], scale / line)], ratio(figure), step)

    def _add_relative(self, row, rule, people, everyone):
        share = float(rule.partition("%")[0]) / 100
        line = share * (everyone.median() if rule.endswith("median") else everyone.share)
        unit = 1 / 365 / everyone.price[0] if row["line_unit"] == "lcu_per_year" else 1.0
        self.add_sum(
            "relative line",
            everyone,
            line,
            row["poverty_line"],
            unit,
            FINE if rule.endswith("median") else (1,),
        )
        if _is_given(gap := row.get("poverty_gap")) and gap and len(set(people.draw)) == 1:
            poor = people.share * (people.dollars < line @ everyone.dollars)
            terms = [(people.dollars, poor), (everyone.dollars, (gap - poor.sum()) * line)]
            self.add("gap at a relative line", terms, 0.0, last_digit(gap) * (line @ everyone.dollars))

    def recovered(self):
        """The outsider starts out knowing each value's order of magnitude, and the zeros and the floor."""
        if not self._rows:
            return []
        names, rows, totals, steps = map(np.array, zip(*self._rows.values(), strict=True))
        values, errors = self._values, steps / math.sqrt(12)
        is_open = (values != 0) & (values != FLOOR)
        left = (totals - rows[:, ~is_open] @ values[~is_open]) / errors
        scaled = rows * values * is_open / errors[:, None]
        u, s, vt = np.linalg.svd(scaled, full_matrices=False)
        uses = (vt.T * (s / (1 + s**2))) @ u.T
        error = np.sqrt(np.abs(1 - vt.T**2 @ (s**2 / (1 + s**2))))
        found = np.flatnonzero(is_open & (error < self._limits()))
        return [
            Recovered(values[at] * (uses[at] @ left), values[at], error[at], _chief(names, uses[at], scaled))
            for at in found
            if self._is_secret(values[at], error[at])
        ]

    def _limits(self):
        limits = np.full(len(self._values), SHARP)
        for own in self._records:
            places = self._values.searchsorted(own.dollars)
            if own.hhid.nunique() <= ENOUGH:
                limits[places] = AMONG_FEW
                continue
            if self.kind in SINGLED_OUT:
                limits[places[own.hhid == 0]] = AMONG_FEW
            for part in (own.weight, own.weight * own.dollars):
                limits[np.bincount(places, part, len(limits)) > 0.9 * part.sum()] = OF_DOMINANT
        return limits

    def _is_secret(self, value, error):
        """A value is nobody's own if enough households have it, to three digits."""
        sharing = (own.hhid[np.abs(own.dollars - value) <= value / 100].nunique() for own in self._records)
        same = (own.hhid[own.dollars == value].nunique() for own in self._records)
        return max(sharing if error > SHARP / 10 else same) < ENOUGH


def _chief(names, uses, rows):
    parts = np.abs(uses) * np.abs(rows).sum(axis=1)
    return ", ".join(sorted(set(names[parts >= parts.max() / 20])))


def _is_given(figure):
    return figure is not None and not math.isnan(figure)
