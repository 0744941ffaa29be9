"""Computes one output's figures from its deflated table."""

from typing import Any, cast

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from pip_assets.estimates.estimate import estimate
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate, Query
from pip_assets.estimates.sample import Classes, Sample
from pip_assets.model.arrays import ChunkedArray
from pip_assets.model.errors import UsageError

MAX_GROUPS = 1000


def measured_columns(output: Provenance, query: Query) -> list[str]:
    """The columns that `measure` reads. Raises `SurveyError` if the output lacks the PPP year."""
    names = ["welfare_lcu", f"welfare_{output.ppp_version(query.ppp_year)}", "weight", "area"]
    if output.survey.is_grouped:
        names += ["lorenz_p", "lorenz_l"]
    elif output.is_imputed:
        names.append("imputation_id")
    names += ["hhid"] if _has_households(output) and "hhid" in output.columns else []
    return [*names, query.by] if query.by and query.by not in names else names


def measure(table: pa.Table, output: Provenance, query: Query) -> list[Estimate]:
    """The rows of one output, from deflated records in any order. `preferred` is left for the caller."""
    return measure_sample(sample_of(table, output, query), output, query)


def sample_of(table: pa.Table, output: Provenance, query: Query) -> Sample:
    version, imputed, grouped = (
        output.ppp_version(query.ppp_year),
        output.is_imputed,
        output.survey.is_grouped,
    )
    return Sample(
        welfare_lcu=_floats(table["welfare_lcu"]),
        welfare_ppp=_floats(table[f"welfare_{version}"]),
        weight=_floats(table["weight"]),
        areas=_classes(table, "area", output),
        draws=_classes(table, "imputation_id", output, len(table)) if imputed else None,
        groups=_classes(table, query.by, output) if query.by else None,
        lorenz_p=_floats(table["lorenz_p"]) if grouped else None,
        lorenz_l=_floats(table["lorenz_l"]) if grouped else None,
        households=_households(table) if _has_households(output) else None,
    )


def measure_sample(sample: Sample, output: Provenance, query: Query) -> list[Estimate]:
    framework, version = output.framework, output.ppp_version(query.ppp_year)
    return [
        replace(
            row,
            pip_id=output.pip_id,
            survey_id=output.survey_id,
            country_code=output.survey.country_code,
            reporting_year=framework.reporting_year,
            survey_year=framework.survey_year,
            welfare_type=framework.welfare_type,
            ppp_version=version,
        )
        for row in estimate(sample, query, output.populations, framework.pop_data_level == "area")
    ]


def _has_households(output: Provenance) -> bool:
    return output.survey.module not in ("GROUP", "BIN")


def _households(table: pa.Table) -> np.ndarray:
    """A number for each row's household. Without an hhid, rows of equal welfare and weight count as one."""
    ids = table["hhid"].combine_chunks() if "hhid" in table.column_names else pa.nulls(len(table), pa.int8())
    encoded: Any = ids if pa.types.is_dictionary(ids.type) else ids.dictionary_encode()
    numbers = encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    if (unknown := numbers < 0).any():
        alike = _floats(table["welfare_lcu"])[unknown] + 1j * _floats(table["weight"])[unknown]
        numbers = numbers.copy()
        numbers[unknown] = len(encoded.dictionary) + np.unique(alike, return_inverse=True)[1]
    return numbers


def _floats(column: ChunkedArray) -> np.ndarray:
    return np.asarray(column.to_numpy(), np.float64)


def _classes(table: pa.Table, name: str, output: Provenance, limit: int = MAX_GROUPS) -> Classes:
    """Groups the rows by a column's values. Labels keep the order of their codes; others are sorted."""
    column = table[name].combine_chunks()
    is_labelled = pa.types.is_dictionary(column.type)
    encoded = cast("pa.DictionaryArray[Any, Any]", column if is_labelled else column.dictionary_encode())
    if len(encoded.dictionary) > limit:
        raise UsageError(
            f"{output.pip_id}: {name} has {len(encoded.dictionary):,} values, and a breakdown takes "
            f"up to {limit:,}. Choose a column of categories."
        )
    values = encoded.dictionary.to_pylist()
    present = [value for value in values if value == value and value not in ("", None)]
    ordered = present if is_labelled and name != "area" else sorted(present)
    places = {value: place for place, value in enumerate(ordered)}
    of_code = np.array([*(places.get(value, len(places)) for value in values), len(places)], np.int32)
    codes = encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    return Classes([*map(_label, ordered), None], of_code[codes])


def _label(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
