"""One output's figures, at each of its reporting levels and each poverty line."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from pip_assets.estimates.distribution import Distribution, Statistics, averaged
from pip_assets.estimates.exposure import Exposure
from pip_assets.estimates.grouped import Groups, pooled
from pip_assets.estimates.households import exposures
from pip_assets.estimates.lines import AppliedLine, applied_lines, shows_own_welfare, welfare_for
from pip_assets.estimates.query import POVERTY, TOTAL, Estimate, EstimateWithErrors, Line, Query
from pip_assets.estimates.sample import Sample
from pip_assets.estimates.standard_errors import AnyDesign, ByDraw, Draw, StandardErrors

NO_VALID_CURVE = (
    "Neither Lorenz curve is valid for these groups, so the median and inequality are blank, and any "
    "poverty figures rest on an invalid fit. Finer groups or microdata would mend this."
)
NO_PRICES = "It has no PPP prices, so only a line in local currency gives a poverty rate."
NO_DESIGN = "Grouped and binned data give no standard error."
NO_INTERVAL = "It has no interval, as its sampling units leave no degree of freedom."


class _Measured(NamedTuple):
    by_line: list[Statistics]
    note: str | None = None
    by_draw: ByDraw = {}


def estimate(
    sample: Sample,
    query: Query,
    populations: Mapping[str, float],
    by_area: bool = False,
    design: AnyDesign | None = None,
) -> list[Estimate]:
    """Computes a row for each reporting level, group and poverty line, leaving the output's ids blank.

    `by_area` says that each area's weights add up to its population. `design` numbered `sample.units`.
    """
    if query.floor and sample.lorenz_p is None and sample.has_dollars:
        sample = floored(sample, query.floor)
    median = partial(_median_of_groups, sample) if sample.lorenz_p is not None else None
    draws = {
        name: Draw(draw, applied_lines(draw, query, median)) for name, draw in sample.split(sample.draws)
    }
    amounts = [
        math.fsum(line.amount for line in same) / len(same) if same[0].line.name else same[0].amount
        for same in zip(*(draw.lines for draw in draws.values()), strict=True)
    ]
    kind, about = Estimate, dict[str, Any]()
    if query.se:
        joined = f" Its {len(draws):,} imputed draws are joined by Rubin's rule." * (len(draws) > 1)
        kind, about = EstimateWithErrors, {"design": design.description + joined if design else NO_DESIGN}
    errors = StandardErrors(design, draws) if design else None
    rows: list[Estimate] = []
    for level, records in _levels(sample, by_area):
        if query.by == "area" and level != "national" and rows:
            break  # The national level's groups are these same rows.
        everyone, weight = _measure(records, draws, query), records.weight.sum()
        parts = chain(records.split(records.groups), [(TOTAL, records)] if records.groups else [])
        for group, part in parts:
            observations, share = math.ceil(len(part.weight) / len(draws)), part.weight.sum() / weight
            measured = everyone if part is records else _measure(part, draws, query)
            if errors:
                errors.add(part, measured.by_draw)
            exposed = _exposures(part, next(iter(draws.values())).lines, measured, query.floor)
            for at, (line, figures) in enumerate(zip(query.lines, measured.by_line, strict=True)):
                figures = {**figures, "population": populations.get(level, math.nan) * share}
                if query.by and (rate := everyone.by_line[at].get("headcount")):
                    figures["share_of_poor"] = figures.get("headcount", math.nan) * share / rate
                is_unpriced = line.unit == "ppp_per_day" and not sample.has_dollars
                row = kind(
                    households=exposure.everyone.count if (exposure := exposed[at]) else None,
                    exposure=exposure,
                    reporting_level=level,
                    by=query.by,
                    group=group,
                    is_total=part is records and query.by is not None,
                    observations=observations,
                    poverty_line=amounts[at],
                    line_unit=line.unit,
                    line_rule=line.name,
                    note=measured.note or (NO_PRICES if is_unpriced else None),
                    **_known(figures),
                    **about,
                )
                rows.append(row)
        del records, parts, part  # Before the next level's are copied.
    return [_with_errors(*both) for both in zip(rows, errors, strict=True)] if errors else rows


def _with_errors(row: Estimate, errors: Statistics) -> Estimate:
    note = row.note or (None if errors["degrees_of_freedom"] else NO_INTERVAL)
    return replace(row, note=note, **_known(errors))


def _levels(sample: Sample, by_area: bool) -> Iterator[tuple[str, Sample]]:
    areas = sample.areas if by_area else None
    if areas is None or areas.of_row.min() != areas.of_row.max():
        yield "national", sample
    # A loop over `sample.split` would keep one area's copy in memory while the next is made.
    yield from ((str(area), sample.take(rows)) for area, rows in (areas.split() if areas else ()))


def _exposures(
    sample: Sample, lines: list[AppliedLine], measured: _Measured, floor: float
) -> list[Exposure | UnsetType]:
    if sample.households is None:
        return [UNSET] * len(lines)
    return list(exposures(sample, lines, measured.by_line[0].get("median_ppp"), floor))


def _measure(sample: Sample, draws: Mapping[str | None, Draw], query: Query) -> _Measured:
    if sample.lorenz_p is not None:
        return _of_groups(sample, draws[None].lines, query.floor)
    found = {
        name: list(_of_records(own, draws[name].lines, query)) for name, own in sample.split(sample.draws)
    }
    return _Measured(list(map(averaged, zip(*found.values(), strict=True))), by_draw=found)


def _of_records(sample: Sample, lines: list[AppliedLine], query: Query) -> Iterator[Statistics]:
    """The figures at each line."""
    dollars = Distribution(sample.welfare_ppp, sample.weight) if sample.has_dollars else None
    local = Distribution(sample.welfare_local, sample.weight) if query.has_local_line or not dollars else None
    in_dollars = {"mean_ppp": dollars.mean, "median_ppp": dollars.median()} if dollars else {}
    described: dict[bool, Statistics] = {}
    for line in lines:
        if (is_own := shows_own_welfare(line, sample)) not in described:
            spread, welfare = (local, sample.welfare_local) if is_own else (dollars, sample.welfare_lcu)
            assert spread is not None
            described[is_own] = {"mean_lcu": sample.mean(welfare), **spread.inequality()}
        figures = described[is_own] | in_dollars
        if (compared := local if line.is_local else dollars) and line.daily > 0:
            figures |= _poverty(sample, line, compared)
            figures["weighted_poor"] = _weighted_poor(sample, line)
        yield figures


def _weighted_poor(sample: Sample, line: AppliedLine) -> float:
    return math.fsum(
        float(block.own_weight().sum(where=line.welfare(block) < line.threshold(block)))
        for block in sample.in_blocks()
    )


def _poverty(sample: Sample, line: AppliedLine, distribution: Distribution) -> Statistics:
    if isinstance(threshold := line.threshold(sample), float):
        return distribution.poverty(threshold)
    poor, gap = line.gaps(sample)
    return dict(zip(POVERTY, map(sample.mean, (poor, gap, gap * gap)), strict=True))


def curves_of(sample: Sample) -> Iterator[tuple[Groups, Sample]]:
    for _, area in sample.split(sample.areas):
        assert area.lorenz_p is not None and area.lorenz_l is not None
        order = np.argsort(area.lorenz_p)
        yield Groups(area.lorenz_p[order], area.lorenz_l[order]), area


def _of_curves(curves: list[tuple[Groups, Sample]], means: list[float]) -> Statistics:
    """The median, in the money of the areas' `means`, and inequality."""
    if len(curves) == 1:
        return {"median": curves[0][0].median() * means[0], **curves[0][0].inequality()}
    nation = pooled([curve for curve, _ in curves], means, [float(area.weight.sum()) for _, area in curves])
    return {"median": nation.median(), **nation.inequality()} if nation else {"median": math.nan}


def _median_of_groups(sample: Sample, line: Line) -> float:
    curves = list(curves_of(sample))
    return _of_curves(curves, [area.mean(welfare_for(line, area)) for _, area in curves])["median"]


def _of_groups(sample: Sample, lines: list[AppliedLine], floor: float) -> _Measured:
    curves = list(curves_of(sample))
    whole = _of_curves(curves, [area.mean(area.welfare_ppp) for _, area in curves])
    whole["median_ppp"] = whole.pop("median")
    whole |= {"mean_lcu": sample.mean(sample.welfare_lcu), "mean_ppp": sample.mean(sample.welfare_ppp)}
    known = [line for line in lines if line.daily > 0]
    poverty = [
        curve.poverty(
            [line.daily / area.mean(line.welfare(area)) for line in known],
            [0 if line.is_local else floor / area.mean(area.welfare_ppp) for line in known],
        )
        for curve, area in curves
    ]
    people = [float(area.weight.sum()) for _, area in curves]
    by_line = (whole | averaged(areas, people) for areas in zip(*poverty, strict=True))
    note = None if all(curve.best for curve, _ in curves) else NO_VALID_CURVE
    return _Measured([next(by_line) if line.daily > 0 else whole for line in lines], note)


def floored(sample: Sample, floor: float) -> Sample:
    """The floor is in PPP dollars, so figures in local currency have none."""
    return sample._replace(welfare_ppp=np.maximum(sample.welfare_ppp, floor))


def _known(statistics: Statistics) -> dict[str, Any]:
    return {name: float(value) for name, value in statistics.items() if math.isfinite(value)}
