"""The deflate stage: daily local currency to PPP dollars, and weights to populations."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.auxiliary import DataLevel
from pip_assets.model.cleaning import DeflateFacts
from pip_assets.model.columns import AnyTable, Columns, Maker, coded, held, whole
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId
from pip_assets.stages.deflators import (
    RUN_AGAIN,
    Deflators,
    base_year_of,
    by_area,
    populations,
    usable_versions,
    version_gaps,
)

Floats = NDArray[np.float64]

MONTHLY_TO_DAILY = 12 / 365
_BLOCK_ROWS = 65_536
_INPUTS = ("welfare", "weight", "area", "imputation_id", "group_mean")


class Deflated(NamedTuple):
    columns: Columns
    facts: DeflateFacts

    @property
    def table(self) -> pa.Table:
        return self.columns.to_table()


class _Classes(NamedTuple):
    """A column's distinct values, sorted, and each row's place among them. Nulls come last."""

    names: list[str]
    of_row: NDArray[np.integer]


class _PerRow(NamedTuple):
    """A few numbers, and each row's place among them."""

    values: Floats
    of_row: NDArray[np.integer]

    def column(self) -> Array:
        distinct, places = np.unique(self.values, return_inverse=True)
        codes = (
            self.of_row if (places == np.arange(len(places))).all() else places.astype(np.int32)[self.of_row]
        )
        return coded(pa.array(codes), pa.array(distinct))

    def applied(self, operation: np.ufunc, amounts: Floats, out: Floats | None = None) -> Floats:
        out = np.empty_like(amounts) if out is None else out
        for start in range(0, len(amounts), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            factors = self.values if len(self.values) == 1 else self.values.take(self.of_row[rows])
            operation(amounts[rows], factors, out=out[rows])
        return out


def deflation_columns(clean_columns: Sequence[str], deflators: Deflators) -> list[str]:
    """The columns of the clean table that `deflate` reads."""
    return [name for name in clean_columns if name in _INPUTS]


def deflate(table: AnyTable, deflators: Deflators, survey: SurveyId, survey_year: float) -> Deflated:
    """Computes welfare in PPP dollars and the final weights, in the clean table's row order."""
    table = Columns.of(table)
    table = Columns(table.num_rows, {name: held(table[name]) for name in table.column_names})
    _require_complete(table, deflators, survey)
    areas = _classes(table["area"])
    versions = usable_versions(deflators, areas.names, survey, survey_year)
    omitted = {version: lacks for version, lacks in version_gaps(deflators, areas.names).items() if lacks}
    findings = [
        Finding("warning", "ppp_version_omitted", f"{version} has {lacks}. Add it to use it.", key=version)
        for version, lacks in omitted.items()
    ]
    welfare, weight = _floats(table["welfare"]), _floats(table["weight"])
    trailing = {name: table.makers[name] for name in ["imputation_id"] if name in table.column_names}
    if survey.is_grouped:
        trailing = {"lorenz_p": held(pa.array(weight)), "lorenz_l": held(pa.array(welfare))}
        welfare, weight = _from_curves(table, areas, deflators, survey, survey_year, findings)

    pop_factors: dict[str, float] = {}
    if deflators.pop_data_level == "area":
        factors, pop_factors = _population_factors(table, weight, areas, deflators, survey)
        weight, trailing = factors.applied(np.multiply, weight), {"pop_fact": factors.column, **trailing}

    local = {
        "welfare_lcu": held(pa.array(welfare)),
        "weight": held(pa.array(weight)),
        "area": table.makers["area"],
    }
    facts = DeflateFacts(
        rows=table.num_rows,
        welfare_vars=("welfare_lcu", *(f"welfare_{version}" for version in versions)),
        adj_pop=deflators.pop_data_level == "area",
        omitted_versions=omitted,
        pop_factors=pop_factors,
        findings=tuple(findings),
    )
    return Deflated(with_prices(Columns(table.num_rows, local | trailing), deflators, versions, areas), facts)


def with_prices(
    table: Columns, deflators: Deflators, versions: Sequence[str], known_areas: _Classes | None = None
) -> Columns:
    """Adds the welfare, PPP and CPI of each version to a table that has welfare_lcu and area."""
    areas = cache(lambda: known_areas or _classes(table["area"]))

    def ppp(version: str) -> _PerRow:
        return _per_row(deflators.ppp, version, deflators.ppp_data_level, areas())

    def cpi(year: str) -> _PerRow:
        return _per_row(deflators.cpi, year, deflators.cpi_data_level, areas())

    def dollars(version: str) -> Array:
        return pa.array(_to_ppp(_floats(table["welfare_lcu"]), ppp(version), cpi(base_year_of(version))))

    makers: dict[str, Maker] = {
        **{name: table.makers[name] for name in ("welfare_lcu", "weight") if name in table.makers},
        **{f"welfare_{version}": partial(dollars, version) for version in versions},
        "area": table.makers["area"],
        **{version: partial(lambda own: ppp(own).column(), version) for version in versions},
        **{
            f"cpi{year}": partial(lambda own: cpi(own).column(), year) for year in map(base_year_of, versions)
        },
    }
    return Columns(
        table.num_rows, makers | {name: own for name, own in table.makers.items() if name not in makers}
    )


def _to_ppp(welfare_lcu: Floats, ppp: _PerRow, cpi: _PerRow) -> Floats:
    # The CPI already holds any currency conversion, so cur_adj is not applied again.
    return cpi.applied(np.divide, dollars := ppp.applied(np.divide, welfare_lcu), out=dollars)


def _require_complete(table: Columns, deflators: Deflators, survey: SurveyId) -> None:
    for name in ("welfare", "weight", "area"):
        if name not in table.column_names:
            message = f"{survey}: the clean table has no {name} column. Clean it again with --force-surveys."
            raise SurveyError(message, "missing_column")
    for name in ("welfare", "weight"):
        if count := int(np.count_nonzero(~np.isfinite(_floats(table[name])))):
            cause = f"{name} is missing or infinite in {count:,} of the clean table's rows"
            raise SurveyError(f"{survey}: {cause}. Clean it again with --force-surveys.", "not_finite")
    if (survey.is_grouped or by_area(deflators)) and (count := table["area"].null_count):
        need = (
            "a curve's mean is looked up by area" if survey.is_grouped else "prices or population go by area"
        )
        raise SurveyError(
            f"{survey}: the area is unknown in {count:,} of its rows, and {need}. "
            f"Code urban as 1 or 0, or correct the price framework, {RUN_AGAIN}",
            "missing_area",
        )


def _floats(column: ChunkedArray) -> Floats:
    return np.asarray(column.to_numpy(), np.float64)


def _classes(column: ChunkedArray) -> _Classes:
    # Parquet keeps neither a dictionary's order nor its unused entries, so neither is used here.
    encoded = whole(column).dictionary_encode()
    dictionary: list[Any] = encoded.dictionary.to_pylist()
    used: list[Any] = encoded.indices.unique().drop_null().to_pylist()
    names = sorted({dictionary[index] for index in used})
    places = {name: place for place, name in enumerate(names)}
    table = np.array([*(places.get(name, len(names)) for name in dictionary), len(names)])
    codes = encoded.indices.cast(pa.int32()).fill_null(-1) if encoded.null_count else encoded.indices
    return _Classes(names, table.astype(np.min_scalar_type(len(names)))[codes.to_numpy()])


def _per_row(values: dict[str, float], prefix: str, data_level: DataLevel, areas: _Classes) -> _PerRow:
    if data_level == "national":
        return _PerRow(
            np.array([values[f"{prefix}_national"]], np.float64), np.zeros(len(areas.of_row), np.uint8)
        )
    return _PerRow(np.array([values[f"{prefix}_{area}"] for area in areas.names], np.float64), areas.of_row)


def _population_factors(
    table: Columns, weight: Floats, areas: _Classes, deflators: Deflators, survey: SurveyId
) -> tuple[_PerRow, dict[str, float]]:
    """The factors that scale the weights to each area's population, by row and by area.

    Each draw of an imputed survey is scaled to the whole population.
    """
    count = len(areas.names)
    cells, draws = areas.of_row, 1
    if deflators.imputed and "imputation_id" in table.column_names:
        draw = _classes(table["imputation_id"])
        cells, draws = draw.of_row.astype(np.int32) * count + cells, len(draw.names) + 1
    totals = np.bincount(cells, weight, minlength=draws * count).reshape(draws, count)
    if incomplete := np.count_nonzero(totals.any(axis=1) & ~totals.all(axis=1)):
        cause = (
            f"{incomplete:,} of its draws lack an area that others have, and so miss part of the population"
        )
        raise SurveyError(
            f"{survey}: {cause}. Check urban and the draw's column, {RUN_AGAIN}", "missing_area"
        )
    people = np.array([populations(deflators)[area] for area in areas.names])
    factors = people / np.where(totals > 0, totals, np.nan)
    return _PerRow(factors.ravel(), cells), dict(
        zip(areas.names, np.nanmean(factors, axis=0).tolist(), strict=True)
    )


def _from_curves(
    table: Columns,
    areas: _Classes,
    deflators: Deflators,
    survey: SurveyId,
    survey_year: float,
    findings: list[Finding],
) -> tuple[Floats, Floats]:
    """Each group's daily mean and population share, from its area's Lorenz curve and mean."""
    p, lorenz = _floats(table["weight"]), _floats(table["welfare"])
    welfare, weight = np.empty_like(p), np.empty_like(p)
    for place, area in enumerate(areas.names):
        members = areas.of_row == place
        weight[members] = np.diff(p[members], prepend=0)
        monthly = deflators.gdm.get(area)
        if monthly is None:
            absent = f"gdm.csv has no {area} mean for {survey.country_code}, {survey_year:g}"
            if "group_mean" not in table.column_names:
                message = f"{survey}: {absent}, and the file holds only shares. Add the row, {RUN_AGAIN}"
                raise SurveyError(message, "missing_gdm")
            monthly = float(np.sum(weight[members] * _floats(table["group_mean"])[members]))
            message = f"{absent}, so the file's own mean was taken as monthly. Add the row to confirm it."
            findings.append(Finding("warning", "own_grouped_mean", message, key=area))
        welfare[members] = monthly * MONTHLY_TO_DAILY * np.diff(lorenz[members], prepend=0) / weight[members]
    return welfare, weight
