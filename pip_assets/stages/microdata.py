"""Cleans household records: GPWG, ALL, HIST and BIN files, imputed or not."""

from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.model.arrays import Array
from pip_assets.model.auxiliary import Framework
from pip_assets.model.cleaning import OWN_WELFARE, WAS_NEGATIVE, CleanFacts, DroppedRows, Negatives
from pip_assets.model.columns import Columns, Maker
from pip_assets.stages.areas import areas_present, read_areas
from pip_assets.stages.kept_columns import (
    IMPUTATION_IDS,
    WEIGHTS,
    in_output_order,
    is_carried,
    shift_subnational,
)
from pip_assets.stages.numbers import Floats, compact, count_missing, is_numeric
from pip_assets.stages.recode import quantiles, recode
from pip_assets.stages.source_table import SourceTable, rows
from pip_assets.stages.usable_rows import poorest_first, usable_rows

DAYS_PER_YEAR = 365
EQUAL_WEIGHTS = "1/rows"


def clean_microdata(source: SourceTable, framework: Framework) -> tuple[Columns, CleanFacts]:
    """The columns that are only passed on are put in order when they are asked for."""
    welfare = source.amounts(framework.welfare_column)
    weight, weight_source = _weights(source)
    usable, dropped = usable_rows(welfare, weight)
    order = poorest_first(welfare, usable)
    welfare = welfare[order]
    weight = weight[order]
    _check_amounts(source, {framework.welfare_column: welfare, weight_source: weight}, dropped)
    welfare /= DAYS_PER_YEAR
    welfare += 0.0  # Negative zero would hash as a different value.

    others = source.table.select(name for name in source.table.makers if name not in ("welfare", "weight"))
    kept = SourceTable(_taken(others, order), source.survey, source.findings)
    area = read_areas(kept, framework)
    made = chain(
        _imputation_id(kept, framework).items(),
        recode(kept, area),
        quantiles(welfare, weight).items(),
        (("welfare", pa.array(welfare)), ("weight", pa.array(weight))),
    )
    columns: dict[str, Maker] = {
        **{name: partial(_passed_on, kept, name) for name in source.further},
        **_carried(kept, framework),
        **{name: source.keep(column) for name, column in made},
    }
    table = in_output_order(Columns(len(order), columns))
    return table, CleanFacts(
        rows_read=len(source),
        rows=len(order),
        columns=tuple(table.column_names),
        areas=areas_present(area),
        distribution_type="imputed" if framework.imputed else "micro",
        weight_source=weight_source,
        dropped=dropped,
        findings=tuple(source.findings),
        negatives_left_in=_negatives_left_in(kept, weight),
    )


def clean_order(source: SourceTable, framework: Framework) -> np.ndarray:
    """For each row of the clean table, its place in the file."""
    annual = source.amounts(framework.welfare_column)
    return poorest_first(annual, usable_rows(annual, _weights(source)[0])[0])


def _negatives_left_in(kept: SourceTable, weight: Floats) -> Negatives | None:
    if WAS_NEGATIVE not in kept or OWN_WELFARE not in kept:
        return None
    if not (were := kept.amounts(WAS_NEGATIVE) == 1).any():
        return None
    treatment = "kept" if (kept.amounts(OWN_WELFARE) < 0).any() else "zero"
    return Negatives(treatment, int(were.sum()), float(weight[were].sum() / weight.sum()))


def _taken(table: Columns, order: np.ndarray) -> Columns:
    """The rows at `order`."""
    places: Array = pa.array(order.astype(np.int32) if table.num_rows < 2**31 else order)

    def column(name: str) -> Array:
        return pc.take(compact(table[name]), places, boundscheck=False)

    return Columns(len(order), {name: partial(column, name) for name in table.column_names})


def _passed_on(kept: SourceTable, name: str) -> Array:
    return compact(kept.table[name])


def _weights(source: SourceTable) -> tuple[Floats, str]:
    present = [name for name in WEIGHTS if name in source]
    if not present:
        message = (
            "The file has no weight, weight_p or weight_h, so every row counts equally. "
            "Add the weights unless the sample is self-weighting."
        )
        source.warn("weight_fallback", "weight", message)
        return np.full(len(source), 1 / len(source)), EQUAL_WEIGHTS
    # Harmonized files hold an empty column for a variable that the survey lacks.
    name = next((name for name in present if count_missing(source.column(name)) < len(source)), present[0])
    if name != "weight":
        message = f"weight is absent or empty, so {name} was used. Check that it is the weight of a person."
        source.warn("weight_fallback", name, message)
    return source.amounts(name), name


def _check_amounts(source: SourceTable, amounts: dict[str, Floats], dropped: tuple[DroppedRows, ...]) -> None:
    for name, values in amounts.items():
        if not len(values):
            reasons = ", ".join(f"{drop.reason} in {rows(drop.rows)}" for drop in dropped)
            cause = f"no row has both a usable {' and '.join(amounts)} ({reasons})"
            raise source.error("no_rows", cause, "Correct the file, then run again")
        with np.errstate(over="ignore"):
            finite = np.isfinite(values.sum())
        if not finite:
            infinite = int(np.count_nonzero(np.isinf(values)))
            cause = (
                f"{name} is infinite in {rows(infinite)}" if infinite else f"{name} is too large to add up"
            )
            raise source.error(
                "not_finite", cause, "Correct those values or set them to missing, then run again"
            )


def _carried(kept: SourceTable, framework: Framework) -> dict[str, Maker]:
    names = {name for name in kept.table.column_names if is_carried(name)}
    names |= {name for name in ("hhid", "pid", "year", framework.welfare_column) if name in kept}
    if framework.welfare_column != "welfare":
        names.discard("welfare_type")  # It describes the main measure.
    return shift_subnational({name: partial(_passed_on, kept, name) for name in names})


def _imputation_id(kept: SourceTable, framework: Framework) -> dict[str, Array]:
    present = (name for name in IMPUTATION_IDS if name in kept)
    name = next((name for name in present if count_missing(kept.column(name)) < len(kept)), None)
    if name is None:
        if framework.imputed:
            message = (
                "The price framework says that the survey is imputed, but it has no sim or imputation_id, "
                "so it counts as one draw. Add the column if there are several."
            )
            kept.warn("no_imputation_id", "imputation_id", message)
        return {}
    column = kept.column(name)
    draws = column if is_numeric(column) else pc.utf8_trim_whitespace(column)
    if framework.imputed and (missing := count_missing(draws)):
        cause = f"{name} is missing in {rows(missing)} of an imputed survey"
        raise kept.error("missing_imputation_id", cause, "Give every row its draw, then run again")
    if not framework.imputed and (count := pc.count_distinct(draws).as_py()) > 1:
        message = (
            f"{name} has {count:,} draws, which are pooled. Set use_imputed to 1 if the survey is imputed."
        )
        kept.warn("pooled_draws", name, message)
    return {"imputation_id": draws}
