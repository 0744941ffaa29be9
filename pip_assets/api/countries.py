"""The route `pip`: countries in their survey years, or lined up."""

import numpy as np
import pyarrow as pa

from pip_assets.api.columns import numbers, with_numbers, with_shortfalls
from pip_assets.api.parameters import MOST_LINES, WELFARE_TYPES, Parameters, require_few_rows
from pip_assets.api.release import ALL, MOST_RECENT, Release
from pip_assets.api.rows import Places, Rows
from pip_assets.estimates.distribution import Floats
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.results import Poverty
from pip_assets.model.auxiliary import LEVELS

REPORTING_LEVELS = ("all", *LEVELS)


def country_figures(release: Release, asked: Parameters) -> pa.Table:
    rows = release.lineup if asked.flag("fill_gaps") else release.surveys
    places, ppp, adds = _selected(release, rows, asked), asked.number("ppp"), asked.flag("additional_ind")
    shares = sorted(set(asked.numbers("popshare", MOST_LINES)))
    count = len(amounts := shares or release.lines(asked))
    require_few_rows(len(places) * count)
    # What welfare is multiplied by. It is NaN under `ppp` for a row that has no single PPP to replace.
    scale = numbers(rows.table, "ppp")[places] / ppp if ppp else np.ones(len(places))
    if shares:
        lines = rows.quantiles(places, shares) * scale
        figures = [rows.on_bins(places, own / scale) for own in lines]
    else:
        lines = np.repeat(np.array(amounts)[:, None], len(places), axis=1)
        figures = [
            rows.on_bins(places, line / scale) if ppp else rows.at_line(places, line) for line in amounts
        ]
    table = rows.table.take(np.repeat(places, count))
    measures = np.stack(figures, axis=1).reshape(-1, len(Poverty._fields)).T
    table = with_numbers(
        table, {"poverty_line": lines.T.ravel(), **dict(zip(Poverty._fields, measures, strict=True))}
    )
    if ppp:
        table = _at_ppp(table, ppp, np.repeat(scale, count))
    return _with_additional(table) if adds else table


def _selected(release: Release, rows: Rows, asked: Parameters) -> Places:
    is_kept = np.ones(len(rows.codes), bool)
    codes = asked.choices("country", release.valid_countries)
    if codes and not {ALL, WORLD_CODE} & set(codes):
        own = [
            each for code in codes for each in ([code] if code in release.codes else release.members[code])
        ]
        is_kept &= np.isin(rows.codes, own)
    for name, valid, values in (
        ("welfare_type", WELFARE_TYPES, rows.welfare_types),
        ("reporting_level", REPORTING_LEVELS, rows.levels),
    ):
        if (chosen := asked.choices(name, valid)) and "all" not in chosen:
            is_kept &= np.isin(values, chosen)
    years = asked.choices("year", release.valid_years)
    if years and ALL not in years:
        is_wanted = np.isin(rows.years, [int(year) for year in years if year != MOST_RECENT])
        if MOST_RECENT in years:
            # The clients drop nowcasts by default, and would be left with nothing.
            known = is_kept & ~rows.is_nowcast
            last = dict(zip(rows.codes[known].tolist(), rows.years[known].tolist(), strict=True))
            is_wanted |= rows.years == [last.get(code, 0) for code in rows.codes.tolist()]
        is_kept &= is_wanted
    return np.flatnonzero(is_kept)


def _at_ppp(table: pa.Table, ppp: float, scale: Floats) -> pa.Table:
    """The societal line and the prosperity gap are stored at the release's own PPPs alone."""
    scaled = {name: numbers(table, name) * scale for name in ("mean", "median")}
    blank = dict.fromkeys(("spl", "spr", "pg"), np.full(len(scale), np.nan))
    return with_numbers(table, {**scaled, **blank, "ppp": np.where(np.isnan(scale), np.nan, ppp)})


def _with_additional(table: pa.Table) -> pa.Table:
    deciles = {k: numbers(table, f"decile{k}") for k in range(1, 11)}
    bottom40 = deciles[1] + deciles[2] + deciles[3] + deciles[4]
    ratios = {"palma_ratio": deciles[10] / bottom40, "p90p10_ratio": deciles[9] / deciles[1]}
    return with_numbers(with_shortfalls(with_numbers(table, {"bottom40": bottom40})), ratios)
