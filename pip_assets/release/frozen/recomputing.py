"""A consumer's arithmetic. It shares no code with the estimates, so it can catch their faults."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pip_assets.model.columns import Columns, whole

Row = Mapping[str, Any]
Mask = NDArray[np.bool_]
_TOLERANCE = 1e-9


def wrong_estimates(records: Columns, survey: Row, estimates: Sequence[Row], floor: float) -> Iterator[str]:
    """Of grouped data only the means, since their other figures rest on a fitted curve."""
    name = survey["pip_id"]
    if not estimates and records["welfare_ppp"].null_count < len(records):
        yield f"{name} has records and no estimates"
    # A row may have been left blank for its few households.
    shown = [
        r for r in estimates if not (r["mean_ppp"] is None and r.get("households") is not None and r["note"])
    ]
    for level in dict.fromkeys(row["reporting_level"] for row in shown):
        rows = [row for row in shown if row["reporting_level"] == level]
        lines = [row["poverty_line"] for row in rows]
        parts = _parts(records, level, survey["imputed"])
        figures = [_figures(records, part, lines, floor, survey["module"] == "GROUP") for part in parts]
        if not figures:
            yield f"{name} has {level} estimates and no such records"
        for row, *draws in zip(rows, *figures, strict=True) if figures else ():
            for measure in draws[0]:
                found = math.fsum(each[measure] for each in draws) / len(draws)
                if not agree(row[measure], found):
                    yield f"{name}, {level}: {measure} is {row[measure]}, its records give {found}"


def wrong_conversions(records: Columns, survey: Row, values: Sequence[Row]) -> Iterator[str]:
    """welfare_ppp must be welfare_lcu over the CPI and PPP that the release says it used."""
    if (version := survey["ppp_version"]) is None:
        return
    dollars = _floats(records, "welfare_lcu").copy()
    for measure, series in (("ppp", version), ("cpi", version.split("_")[1])):
        by_level = {
            v["level"]: v["value"] for v in values if (v["measure"], v["series"]) == (measure, series)
        }
        if survey[f"{measure}_data_level"] == "national":
            dollars /= by_level.get("national", math.nan)
        else:
            areas, places = _classes(records, "area")
            dollars /= np.array([by_level.get(area, math.nan) for area in areas])[places]
    stated = _floats(records, "welfare_ppp")
    dollars -= stated
    if not (np.abs(dollars, out=dollars) <= _TOLERANCE * stated).all():
        yield f"{survey['pip_id']}: welfare_ppp is not welfare_lcu over its CPI and PPP"


def _parts(records: Columns, level: str, is_imputed: bool) -> Iterator[Mask]:
    """The level's rows in each draw that has any."""
    within = np.ones(len(records), bool)
    if level != "national":
        areas, places = _classes(records, "area")
        within = np.array([area == level for area in areas])[places]
    draws, places = _classes(records, "imputation_id") if is_imputed else ([None], within)
    parts = (within & (places == place) for place in range(len(draws) - 1)) if len(draws) > 1 else [within]
    return (part for part in parts if part.any())


def _figures(
    records: Columns, part: Mask, lines: list[float], floor: float, is_grouped: bool
) -> list[dict[str, float]]:
    share = _floats(records, "weight")[part]
    share /= share.sum()
    local = {"mean_lcu": float(share @ _floats(records, "welfare_lcu")[part])}
    welfare = _floats(records, "welfare_ppp")[part]
    if is_grouped:
        return [{"mean_ppp": float(share @ welfare), **local} for _ in lines]
    order = np.argsort(welfare, kind="stable")
    welfare = np.maximum(welfare, floor, out=welfare)[order]
    share = share[order]
    del order
    mean, held = float(share @ welfare), share * welfare
    gini = (2 * float(held @ np.cumsum(share)) - float(held @ share)) / mean - 1 if mean else math.nan
    return [
        {
            "mean_ppp": mean,
            **({} if floor else local),
            "headcount": float(share[:poor].sum()),
            "poverty_gap": float(share[:poor].sum() - held[:poor].sum() / line),
            "gini": gini,
        }
        for line, poor in zip(lines, np.searchsorted(welfare, lines), strict=True)
    ]


def _floats(records: Columns, name: str) -> np.ndarray:
    return np.asarray(records[name].to_numpy(), np.float64)


def _classes(records: Columns, name: str) -> tuple[list[str | None], np.ndarray]:
    """A column's values, ending with None, and each row's place among them."""
    encoded = whole(records[name]).dictionary_encode()
    values = [*encoded.dictionary.to_pylist(), None]
    return values, encoded.indices.fill_null(len(values) - 1).to_numpy()


def agree(published: float | None, found: float) -> bool:
    if published is None:
        return math.isnan(found)
    return math.isclose(published, found, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
