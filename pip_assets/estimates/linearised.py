"""Variances by linearisation: each figure is taken as a total of its records' influence on it."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial

from pip_assets.estimates.design import Design, Domain
from pip_assets.estimates.distribution import Distribution, Floats, Statistics, blocks, total
from pip_assets.estimates.intervals import Variances
from pip_assets.estimates.lines import AppliedLine, shows_own_welfare, welfare_for
from pip_assets.estimates.moving_line import Centres, centres_of, variances_at_moving_line
from pip_assets.estimates.query import POVERTY, RelativeLine
from pip_assets.estimates.sample import Sample

Values = Callable[[slice], Floats]  # Made for a block of rows at a time, to bound memory.


class Linearised:
    """Gives the variances of any domain of `whole`, which is the survey or one draw of it."""

    def __init__(self, design: Design, whole: Sample, lines: Sequence[AppliedLine]) -> None:
        assert whole.units is not None
        self._design, self._whole, self._lines = design, whole, lines
        self._sample = Domain(design, whole.units)
        self._centres: dict[tuple[str, str], Centres] = {}

    def variances(self, records: Sample) -> Variances:
        assert records.units is not None
        is_whole = len(records.weight) == len(self._whole.weight)
        domain = self._sample if is_whole else Domain(self._design, records.units, self._sample)
        of_mean = partial(_of_mean, domain, records.weight)
        in_dollars = {"mean_ppp": of_mean(records.welfare_ppp.__getitem__)} if records.has_dollars else {}

        @cache
        def described(is_own: bool) -> Statistics:
            local = records.welfare_local if is_own else records.welfare_lcu
            gini = _of_gini(domain, local if is_own else records.welfare_ppp, records.weight)
            return {"mean_lcu": of_mean(local.__getitem__), "gini": gini, **in_dollars}

        by_line = [
            described(shows_own_welfare(line, records)) | self._of_poverty(domain, records, line)
            for line in self._lines
        ]
        return Variances(by_line, domain.degrees_of_freedom)

    def _of_poverty(self, domain: Domain, records: Sample, line: AppliedLine) -> Statistics:
        if not line.applies_to(records):
            return {}
        if isinstance(relative := line.line, RelativeLine):  # It is itself an estimate.
            if (key := (relative.of, relative.unit)) not in self._centres:
                welfare = welfare_for(relative, self._whole)
                self._centres[key] = centres_of(relative.of, self._sample, welfare, self._whole.weight)
            return variances_at_moving_line(domain, records, line, self._centres[key])

        def powered(power: int, rows: slice) -> Floats:
            poor, gap = line.gaps(records.take(rows))
            return gap**power if power else poor

        found = {n: _of_mean(domain, records.weight, partial(powered, p)) for p, n in enumerate(POVERTY)}
        poor = domain.totals(
            (domain.unit_of_row[rows], powered(0, rows) * records.take(rows).own_weight())
            for rows in blocks(len(records.weight))
        )
        return found | {"weighted_poor": domain.variance(poor)}


def _of_mean(domain: Domain, weight: Floats, values: Values) -> float:
    people = weight.sum()
    mean = math.fsum(total(weight[rows], values(rows)) for rows in blocks(len(weight))) / people
    parts = ((domain.unit_of_row[rows], (values(rows) - mean) * weight[rows]) for rows in blocks(len(weight)))
    return domain.variance(domain.totals(parts)) / float(people) ** 2


def _of_gini(domain: Domain, welfare: Floats, weight: Floats) -> float:
    distribution = Distribution(welfare, weight, keep_order=True)
    if not distribution.mean > 0:
        return math.nan
    parts = ((domain.unit_of_row[rows], influence) for rows, influence in distribution.gini_influence())
    totals = domain.totals(parts)
    del distribution  # Its sorted copies and the variance's arrays must not be in memory together.
    return domain.variance(totals)
