"""A consumer's arithmetic. It shares no code with the estimates, so it can catch their faults."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Row = Mapping[str, Any]
_TOLERANCE = 1e-9


def wrong_estimates(records: pa.Table, survey: Row, estimates: Sequence[Row], floor: float) -> Iterator[str]:
    """Of grouped data only the means, since their other figures rest on a fitted curve."""
    if not estimates and records["welfare_ppp"].null_count < len(records):
        yield f"{survey['pip_id']} has records and no estimates"
    is_grouped = survey["module"] == "GROUP"
    records = records.select(["welfare_ppp", "welfare_lcu", "weight", "area", "imputation_id"])
    for row in estimates:
        if row["mean_ppp"] is None and row.get("households") is not None and row["note"]:
            continue  # Left blank for its few households.
        level = row["reporting_level"]
        part = records if level == "national" else records.filter(pc.field("area") == level)
        draws = part["imputation_id"].unique().drop_null().to_pylist() if survey["imputed"] else []
        parts = (part.filter(pc.field("imputation_id") == draw) for draw in draws) if draws else [part]
        figures = [_figures(each, row["poverty_line"], floor, is_grouped) for each in parts if len(each)]
        if not figures:
            yield f"{survey['pip_id']} has {level} estimates and no such records"
        for measure in figures[0] if figures else ():
            found = math.fsum(each[measure] for each in figures) / len(figures)
            if not agree(row[measure], found):
                yield f"{survey['pip_id']}, {level}: {measure} is {row[measure]}, its records give {found}"


def wrong_conversions(records: pa.Table, survey: Row, values: Sequence[Row]) -> Iterator[str]:
    """welfare_ppp must be welfare_lcu over the CPI and PPP that the release says it used."""
    if (version := survey["ppp_version"]) is None:
        return
    dollars = _floats(records, "welfare_lcu")
    for measure, series in (("ppp", version), ("cpi", version.split("_")[1])):
        by_level = {
            v["level"]: v["value"] for v in values if (v["measure"], v["series"]) == (measure, series)
        }
        if survey[f"{measure}_data_level"] == "national":
            dollars = dollars / by_level.get("national", math.nan)
        else:
            places = pc.index_in(records["area"], pa.array(list(by_level), pa.string()))
            dollars = dollars / pa.array(list(by_level.values()), pa.float64()).take(places).to_numpy(False)
    if not np.allclose(dollars, _floats(records, "welfare_ppp"), rtol=_TOLERANCE, atol=0):
        yield f"{survey['pip_id']}: welfare_ppp is not welfare_lcu over its CPI and PPP"


def _figures(records: pa.Table, line: float, floor: float, is_grouped: bool) -> dict[str, float]:
    weight, welfare = _floats(records, "weight"), _floats(records, "welfare_ppp")
    share = weight / weight.sum()
    local = {"mean_lcu": float(share @ _floats(records, "welfare_lcu"))}
    if is_grouped:
        return {"mean_ppp": float(share @ welfare), **local}
    order = np.argsort(welfare, kind="stable")
    welfare, share = np.maximum(welfare[order], floor), share[order]
    mean, rank = float(share @ welfare), np.cumsum(share) - share / 2
    return {
        "mean_ppp": mean,
        **({} if floor else local),
        "headcount": float(share[welfare < line].sum()),
        "poverty_gap": float(share @ np.maximum(1 - welfare / line, 0)),
        "gini": float((share * welfare) @ (2 * rank - 1)) / mean if mean else math.nan,
    }


def _floats(records: pa.Table, name: str) -> np.ndarray:
    return np.asarray(records[name].to_numpy(), np.float64)


def agree(published: float | None, found: float) -> bool:
    if published is None:
        return math.isnan(found)
    return math.isclose(published, found, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
