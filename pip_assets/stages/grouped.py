"""Cleans grouped data into one Lorenz curve per area: `weight` is P and `welfare` is L."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.model.auxiliary import Framework
from pip_assets.model.cleaning import CleanFacts, DroppedRows
from pip_assets.model.columns import Columns
from pip_assets.stages.areas import AREAS, GROUPED_AREAS, areas_present, read_areas
from pip_assets.stages.codes import Codes
from pip_assets.stages.numbers import Floats
from pip_assets.stages.source_table import SourceTable, rows

CUMULATIVE_SHARES, SHARES, INTERVAL_MEANS = "T01", "T02", "T05"
# Rounding makes two groups of equal means look out of order.
SLOPE_TOLERANCE = 1e-4


def clean_grouped(source: SourceTable, framework: Framework) -> tuple[Columns, CleanFacts]:
    gd_type = _gd_type(source)
    weight, welfare = (_complete(source, name) for name in ("weight", framework.welfare_column))
    area = read_areas(source, framework).values
    # An empty interval, or the origin of a curve, has no mean of its own.
    empty = (weight == 0) & ((welfare == 0) | (gd_type == INTERVAL_MEANS))
    curves = []
    for code in _curve_codes(source, area):
        members = np.flatnonzero((area == code) & ~empty)
        name = GROUPED_AREAS.get(code, "only")
        curve = _curve(source, name, gd_type, weight[members], welfare[members])
        curves.append({**curve, "area": np.full(len(members), code, np.uint8)})
    columns: dict[str, Any] = {name: np.concatenate([curve[name] for curve in curves]) for name in curves[0]}
    codes = Codes(columns["area"])
    table = pa.table({**columns, "area": codes.labelled(GROUPED_AREAS)})
    table = table.select([name for name in ("welfare", "weight", "area", "group_mean") if name in columns])
    by_area = framework.pop_data_level == "area" and len(curves) > 1
    return Columns.of(table), CleanFacts(
        rows_read=len(source),
        rows=table.num_rows,
        columns=tuple(table.column_names),
        areas=areas_present(codes),
        distribution_type="aggregate" if by_area else "group",
        gd_type=gd_type,
        dropped=(DroppedRows("zero weight", int(empty.sum()), 0.0),) if empty.any() else (),
        findings=tuple(source.findings),
    )


def _gd_type(source: SourceTable) -> str:
    next_step = "Set gd_type to T01, T02 or T05 in every row, then run again"
    found = pc.unique(source.column("gd_type")).drop_null().to_pylist() if "gd_type" in source else []
    spellings = {str(value).strip().upper() for value in found} - {"", "NAN"}
    if not spellings:
        raise source.error("gd_type_miss", "the file has no gd_type to say what its groups hold", next_step)
    types = {re.sub(r"^T?0*([0-9])(\.0)?$", r"T0\1", spelling) for spelling in spellings}
    if len(types) > 1:
        raise source.error("gd_type_miss", f"gd_type has {len(types):,} different values", next_step)
    if not types <= {CUMULATIVE_SHARES, SHARES, INTERVAL_MEANS}:
        raise source.error("gd_type_miss", "gd_type is not one of the supported types", next_step)
    return types.pop()


def _complete(source: SourceTable, name: str) -> Floats:
    if name not in source:
        raise source.error("missing_column", f"the file has no {name} column", "Add it, then run again")
    values = source.amounts(name)
    if bad := int(np.count_nonzero(~((values >= 0) & (values < np.inf)))):
        cause = f"{name} is missing, negative or infinite in {rows(bad)}, and a curve needs every group"
        raise source.error("bad_lorenz", cause, "Complete the file, then run again")
    return values


def _curve_codes(source: SourceTable, area: np.ndarray) -> list[int]:
    codes = [int(code) for code in np.unique(area)]
    if len(codes) > 1 and (unplaced := int(np.count_nonzero(~np.isin(area, list(AREAS))))):
        # They could be a national curve, or groups that lost their area.
        cause = f"the area is neither urban nor rural in {rows(unplaced)}, unlike in the others"
        raise source.error(
            "missing_area", cause, "Give every row an urban of 1 or 0, or none, then run again"
        )
    return sorted(codes, key=lambda code: GROUPED_AREAS.get(code, ""))


def _curve(
    source: SourceTable, area: str, gd_type: str, weight: Floats, welfare: Floats
) -> dict[str, Floats]:
    def refuse(cause: str) -> Exception:
        next_step = f"Check the groups and that they are of type {gd_type}, then run again"
        return source.error("bad_lorenz", f"the {area} curve {cause}", next_step)

    if not welfare.any() or not weight.all():
        raise refuse("has no welfare, or has welfare in a group without people")
    if gd_type == SHARES and _looks_cumulative(weight) and _looks_cumulative(welfare):
        raise refuse("holds cumulative shares, which are type T01")
    if gd_type == INTERVAL_MEANS and _looks_cumulative(weight):
        message = (
            f"The {area} weights look cumulative, but type T05 takes each group's own share. Check them."
        )
        source.warn("cumulative_weights", "weight", message)

    # Groups go from poorest to richest, so a share of welfare is first divided by the group's size.
    order = np.lexsort((weight, welfare / weight if gd_type == SHARES else welfare))
    weight, welfare = weight[order], welfare[order]
    if gd_type == CUMULATIVE_SHARES:
        people, income = weight, welfare
    else:
        people, income = np.cumsum(weight), np.cumsum(welfare if gd_type == SHARES else weight * welfare)
    p, lorenz = people / people[-1], income / income[-1]
    widths = np.diff(p, prepend=0)
    if flat := int(np.count_nonzero(~(widths > 0))):
        raise refuse(f"does not gain population in {rows(flat)}")
    slopes = np.diff(lorenz, prepend=0) / widths
    if falls := int(np.count_nonzero(~(slopes[1:] >= slopes[:-1] * (1 - SLOPE_TOLERANCE)))):
        raise refuse(f"is not a Lorenz curve: its slope falls in {rows(falls)}")
    if gd_type == CUMULATIVE_SHARES and not (_is_whole(people[-1]) and _is_whole(income[-1])):
        message = (
            f"The {area} curve ends at neither 1 nor 100, and was rescaled. Check that no group is lost."
        )
        source.warn("rescaled_curve", "weight", message)
    return {"welfare": lorenz, "weight": p} | ({"group_mean": welfare} if gd_type == INTERVAL_MEANS else {})


def _looks_cumulative(values: Floats) -> bool:
    return len(values) > 2 and bool((np.diff(values) > 0).all()) and _is_whole(values[-1])


def _is_whole(total: float) -> bool:
    return bool(min(abs(total - 1), abs(total / 100 - 1)) < 1e-4)
