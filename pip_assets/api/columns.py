"""The columns of PIP's replies, in its order."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pip_assets.estimates.distribution import Floats
from pip_assets.estimates.query import DECILES
from pip_assets.inventories.fields import ESTIMATES, Field, Fields
from pip_assets.inventories.world_fields import LINEUP

# PIP's name for each column that a release's tables call otherwise.
NAMES = {
    "mean_ppp": "mean",
    "median_ppp": "median",
    "population": "reporting_pop",
    "societal_line": "spl",
    "societal_headcount": "spr",
    "prosperity_gap": "pg",
}
_OWN = (
    Field("region_name", str, "The region's name."),
    Field("survey_acronym", str, "The survey's short name."),
    Field("survey_coverage", str, "Whom the survey covers: national, urban or rural."),
    Field("survey_comparability", float, "Equal for a country's surveys that can be compared."),
    Field("polarization", float, "Wolfson's index of polarization."),
    Field("cpi", float, "The survey's price level, as a share of that of the PPP year."),
    Field("ppp", float, "Local currency for one PPP dollar."),
    Field("reporting_gdp", float, "GDP per person in the reporting year."),
    Field("reporting_pce", float, "Household consumption per person in the reporting year."),
    Field("is_interpolated", bool, "Whether the row is carried from surveys of other years."),
    Field("distribution_type", str, "micro, imputed, group, synthetic, mixed or CMD distribution."),
    Field("pop_in_poverty", float, "The number of people below the line."),
)
_KNOWN = {(name := NAMES.get(f.name, f.name)): f._replace(name=name) for f in (*LINEUP, *ESTIMATES, *_OWN)}
_POVERTY = "headcount poverty_gap poverty_severity watts"


def _fields(names: str) -> Fields:
    return tuple(_KNOWN[name] for name in names.split())


COUNTRIES = _fields(
    "region_name region_code country_name country_code reporting_year reporting_level survey_acronym "
    f"survey_coverage survey_year welfare_type survey_comparability comparable_spell poverty_line {_POVERTY} "
    f"mean median mld gini polarization {' '.join(DECILES)} cpi ppp reporting_pop reporting_gdp "
    "reporting_pce is_interpolated distribution_type estimation_type spl spr pg estimate_type"
)
GROUPS = _fields(
    f"region_code region_name reporting_year poverty_line reporting_pop {_POVERTY} mean spr pg "
    "pop_in_poverty estimate_type"
)


def as_table(frame: pd.DataFrame, fields: Fields = ()) -> pa.Table:
    """Every number is a double, as in R. Of `fields`, those that the frame lacks are blank."""
    kinds = {f.name: f.type for f in fields} or {
        str(name): {"b": bool, "O": str}.get(dtype.kind, float)
        for name, dtype in zip(frame, frame.dtypes, strict=True)
    }
    types: dict[type, pa.DataType] = {str: pa.string(), bool: pa.bool_()}
    return pa.table(
        {
            name: (pa.array(frame[name], from_pandas=True) if name in frame else pa.nulls(len(frame))).cast(
                types.get(kind, pa.float64())
            )
            for name, kind in kinds.items()
        }
    )


def numbers(table: pa.Table, name: str) -> Floats:
    """NaN where it is blank."""
    return table[name].to_numpy()


def with_numbers(table: pa.Table, columns: dict[str, Floats]) -> pa.Table:
    """Replaces or appends them, blank where they are not finite."""
    arrays: dict[str, Any] = dict(zip(table.column_names, table.columns, strict=True))
    arrays |= {name: pa.array(values, mask=~np.isfinite(values)) for name, values in columns.items()}
    return pa.table(arrays)


def with_shortfalls(table: pa.Table) -> pa.Table:
    """What `additional_ind` appends to any reply of poverty figures."""
    names = "headcount", "poverty_gap", "poverty_line", "reporting_pop"
    rate, gap, line, people = (numbers(table, name) for name in names)
    added = {
        "pop_in_poverty": np.round(rate * people),
        "average_shortfall": line * gap / rate,
        "total_shortfall": line * gap * people,
        "income_gap_ratio": gap / rate,
    }
    return with_numbers(table, added)
