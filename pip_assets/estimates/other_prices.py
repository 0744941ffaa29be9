"""Recomputes an output's figures at other prices, so that a diff can attribute a change to its causes."""

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pip_assets.estimates.measure import measure
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate, Query
from pip_assets.stages.deflate import deflate


def measure_at_other_prices(clean: pa.Table, output: Provenance, query: Query) -> list[Estimate]:
    """Deflates a clean table in memory with the output's values. Raises `SurveyError` where a run would."""
    version, deflators = output.ppp_version(query.ppp_year), output.deflators
    ppp = {key: value for key, value in deflators.ppp.items() if key.rpartition("_")[0] == version}
    table = deflate(clean, replace(deflators, ppp=ppp), output.survey, output.framework.survey_year).columns
    return measure(table, output, query)


def clean_columns(output: Provenance) -> list[str]:
    """The columns that `clean_from_records` reads."""
    names = [name for name in ("area", "imputation_id", "group_mean") if name in output.columns]
    if output.survey.is_grouped:
        return [*names, "lorenz_p", "lorenz_l"]
    return [*names, "welfare", "weight", *(["pop_fact"] if output.framework.pop_data_level == "area" else [])]


def clean_from_records(records: pa.Table) -> pa.Table:
    """Undoes what deflation did to the weights."""
    if "lorenz_p" in records.column_names:
        return records.sort_by("lorenz_p").rename_columns({"lorenz_p": "weight", "lorenz_l": "welfare"})
    if "pop_fact" not in records.column_names:
        return records
    weight = pc.divide(records["weight"], records["pop_fact"])
    return records.drop_columns(["weight", "pop_fact"]).append_column("weight", weight)
