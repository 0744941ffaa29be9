"""Variances from replicate weights: every figure, and a relative line, is estimated again with each."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from pip_assets.estimates.distribution import Distribution, Floats, Statistics
from pip_assets.estimates.intervals import Variances
from pip_assets.estimates.lines import AppliedLine, shows_own_welfare
from pip_assets.estimates.query import POVERTY, WITH_ERRORS, RelativeLine
from pip_assets.estimates.sample import Rows, Sample
from pip_assets.estimates.stated_design import StatedDesign

Weights = NDArray[np.number]  # One replicate as delivered, for every row of the survey.

_METHODS = {
    "jk1": "the jackknife",
    "jk2": "the paired jackknife",
    "jkn": "the stratified jackknife",
    "brr": "balanced repeated replication",
    "fay": "Fay's method",
    "sdr": "successive differences",
    "bootstrap": "the bootstrap",
}
_INDEPENDENT = 1e-5  # A replicate that others give more closely than this adds nothing, as in R's survey.


class Replicates:
    """`read` gives a replicate by its place. Only two are in memory at a time."""

    def __init__(
        self,
        stated: StatedDesign,
        base: Floats,
        read: Callable[[int], Weights],
        psu: NDArray[np.integer] | None = None,
    ) -> None:
        self.stated, self.base, self._read, self.psu = stated, base, read, psu
        self.coefficients = np.array([each for count, each in stated.coefficients for _ in range(count)])
        self.unit_of_row = np.arange(len(base), dtype=np.int32)
        method = _METHODS.get(stated.method, "the stated scale")
        centre = "the full sample's estimate" if stated.centre == "estimate" else "their own mean"
        self.description = f"{len(self.coefficients):,} replicate weights, by {method}, about {centre}."

    def variances(self, domains: Sequence["Replicated"]) -> list[Variances]:
        """Each replicate is read once for all the domains."""
        for place, weights in enumerate(self._each()):
            lines = {draw: draw.lines_with(weights) for draw in {domain.draw for domain in domains}}
            for domain in domains:
                domain.estimate(place, weights, lines[domain.draw])
        return [domain.variances() for domain in domains]

    def _each(self) -> Iterator[Weights]:
        """The next is decoded while one is used."""
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(self._read, 0)
            for place in range(1, len(self.coefficients)):
                weights, coming = coming.result(), reader.submit(self._read, place)
                yield weights
            yield coming.result()


class _Ranking:
    """Some records in the order of one measure of their welfare, ready to take any replicate's weights."""

    def __init__(self, design: Replicates, records: Sample, welfare: Floats) -> None:
        assert records.units is not None
        order: Rows = np.argsort(welfare, kind="stable") if (np.diff(welfare) < 0).any() else slice(None)
        self.welfare, self.welfare_lcu = welfare[order], records.welfare_lcu[order]
        is_everyone = isinstance(order, slice) and len(welfare) == len(design.base)
        self._rows: Rows = slice(None) if is_everyone else records.units[order].astype(np.intp)
        self._base, self.to_own = design.base[self._rows], None
        if factors := records.pop_factors:  # Each replicate is scaled as the full sample was.
            own = factors.values[factors.of_row[order]]
            self._base, self.to_own = self._base * own, 1 / own

    def weight(self, weights: Weights) -> Floats:
        return np.multiply(weights[self._rows], self._base, dtype=np.float64)


class _Reweighted:
    """A ranking under one replicate. It gives what `Distribution` would, in a third of the time."""

    def __init__(self, ranking: _Ranking, weights: Weights) -> None:
        self._ranking, self.weight = ranking, ranking.weight(weights)
        self._held = self.weight * ranking.welfare
        self._people = float(self.weight.sum()) or math.nan
        self.mean = float(self._held.sum()) / self._people

    def mean_lcu(self) -> float:
        return _dot(self.weight, self._ranking.welfare_lcu) / self._people

    def gini(self) -> float:
        if not self.mean > 0:
            return math.nan
        ranked = 2 * _dot(self._held, np.cumsum(self.weight)) - _dot(self._held, self.weight)
        return ranked / (self.mean * self._people**2) - 1

    def poverty(self, line: float) -> Statistics:
        poor, to_own = slice(np.searchsorted(self._ranking.welfare, line)), self._ranking.to_own
        people, held = float(self.weight[poor].sum()), float(self._held[poor].sum()) / line
        squared = _dot(self._held[poor], self._ranking.welfare[poor]) / line**2
        sums = (people, people - held, people - 2 * held + squared)
        found = {name: each / self._people for name, each in zip(POVERTY, sums, strict=True)}
        return found | {"weighted_poor": people if to_own is None else _dot(self.weight[poor], to_own[poor])}


class ReplicatedDraw:
    """The survey, or one draw of it, whose relative lines move with the weights."""

    def __init__(self, design: Replicates, whole: Sample, lines: Sequence[AppliedLine]) -> None:
        self.design, self.lines = design, lines
        relative = {line.is_local: line for line in lines if isinstance(line.line, RelativeLine)}
        self._rankings = {key: _Ranking(design, whole, line.welfare(whole)) for key, line in relative.items()}

    def lines_with(self, weights: Weights) -> list[AppliedLine]:
        spread = {key: Distribution(own.welfare, own.weight(weights)) for key, own in self._rankings.items()}

        def moved(line: AppliedLine) -> AppliedLine:
            if not isinstance(line.line, RelativeLine):
                return line
            own = spread[line.is_local]
            centre = own.mean if line.line.of == "mean" else own.median()
            return line._replace(daily=line.line.amount * centre)

        return list(map(moved, self.lines))


class Replicated:
    """One domain of one draw. `figures` are its estimates from the full sample, by line."""

    def __init__(self, draw: ReplicatedDraw, records: Sample, figures: Sequence[Statistics]) -> None:
        self.draw, self._figures, self._records = draw, figures, records.take(np.zeros(1, np.intp))
        welfare: dict[str | int, Floats] = {"ppp": records.welfare_ppp} if records.has_dollars else {}
        for line in draw.lines:
            if shows_own_welfare(line, records) or line.is_local:
                welfare["local"] = records.welfare_local
            if line.column is not None:  # As a share of each record's own line.
                welfare[line.column] = records.welfare_local / line.threshold(records)
        self._rankings = {key: _Ranking(draw.design, records, own) for key, own in welfare.items()}
        count = len(draw.design.coefficients)
        self._found = np.full((count, len(figures), len(WITH_ERRORS)), math.nan)
        self._independent = _Rank(len(records.weight), count)
        # Calibrating each replicate makes even one unit's differ, so their rank does not always show this.
        psu = draw.design.psu
        self._is_one_unit = psu is not None and not np.ptp(psu[records.units])

    def estimate(self, place: int, weights: Weights, lines: Sequence[AppliedLine]) -> None:
        spread = {key: _Reweighted(ranking, weights) for key, ranking in self._rankings.items()}
        self._independent.add(place, weight := next(iter(spread.values())).weight)
        self._is_one_unit |= self.draw.design.stated.method in ("jk1", "jkn") and not weight.any()
        in_dollars = {"mean_ppp": spread["ppp"].mean} if "ppp" in spread else {}
        described: dict[bool, Statistics] = {}
        for at, line in enumerate(lines):
            if (is_own := shows_own_welfare(line, self._records)) not in described:
                own = spread["local" if is_own else "ppp"]
                described[is_own] = {"gini": own.gini(), "mean_lcu": own.mean if is_own else own.mean_lcu()}
            figures = described[is_own] | in_dollars
            if line.column is not None:
                figures |= spread[line.column].poverty(1.0)
            elif line.applies_to(self._records):
                figures |= spread["local" if line.is_local else "ppp"].poverty(
                    float(line.threshold(self._records))
                )
            self._found[place, at] = [figures.get(name, math.nan) for name in WITH_ERRORS]

    def variances(self) -> Variances:
        """A replicate that leaves the whole domain out adds nothing, as in R's survey."""
        design, degrees = self.draw.design, self._independent.count() - 1
        if (
            degrees < 1 or self._is_one_unit
        ):  # Its records all move together, as those of one sampling unit do.
            return Variances([{} for _ in self._figures], 0)
        by_line: list[Statistics] = [{} for _ in self._figures]
        for at, which in np.ndindex(self._found.shape[1:]):
            name, values = WITH_ERRORS[which], self._found[:, at, which]
            if name in self._figures[at] and (known := np.isfinite(values) & (design.coefficients > 0)).any():
                is_full = design.stated.centre == "estimate"
                deviations = values[known] - (self._figures[at][name] if is_full else values[known].mean())
                by_line[at][name] = _dot(design.coefficients[known], deviations**2)
        stated = design.stated.degrees_of_freedom
        is_enough = stated and degrees >= min(stated, len(design.coefficients) - 1)
        return Variances(by_line, stated if stated and is_enough else degrees)


class _Rank:
    """Counts the linearly independent replicates of some rows, from a few random sums of each."""

    def __init__(self, rows: int, replicates: int) -> None:
        # A row goes into two sums, and no two rows near each other share both. So none is lost in another.
        self._widths = 2 * replicates, 2 * replicates + 1
        self._sums = np.zeros((min(rows, sum(self._widths)), replicates), np.float32)
        self._mix = np.random.default_rng(0).normal(size=rows) if rows > len(self._sums) else None

    def add(self, place: int, weight: Floats) -> None:
        if self._mix is not None:
            weight = np.concatenate([_folded(weight, self._mix, width) for width in self._widths])
        self._sums[:, place] = weight / (math.sqrt(_dot(weight, weight)) or 1)

    def count(self) -> int:
        return int(np.linalg.matrix_rank(self._sums.astype(np.float64), _INDEPENDENT))


def _folded(values: Floats, mix: Floats, width: int) -> Floats:
    """The sums of every `width`th product."""
    end = len(values) // width * width
    sums: Floats = np.einsum("ij,ij->j", values[:end].reshape(-1, width), mix[:end].reshape(-1, width))
    sums[: len(values) - end] += values[end:] * mix[end:]
    return sums


def _dot(one: Floats, other: Floats) -> float:
    # Unlike `@`, it starts no threads, so its last digits do not depend on their number.
    return float(np.einsum("i,i", one, other))
