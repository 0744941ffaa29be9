"""From one output's table to its figures. Nothing here knows where the table came from."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pip_assets.engine.basis import Basis
from pip_assets.estimates.estimate import estimate
from pip_assets.estimates.question import Estimate, Question
from pip_assets.estimates.sample import Classes, Sample
from pip_assets.model.errors import UsageError

MAX_GROUPS = 1000
_DEFLATED = ("welfare_lcu", "weight", "area", "pop_fact", "imputation_id", "lorenz_p", "lorenz_l")


def is_deflated_column(name: str) -> bool:
    return name in _DEFLATED or name.startswith("welfare_ppp_")


def measured_columns(basis: Basis, question: Question) -> list[str]:
    """The columns that `measure` reads. Raises `SurveyError` if the output lacks the PPP year."""
    names = ["welfare_lcu", f"welfare_{basis.ppp_version(question.ppp_year)}", "weight", "area"]
    if basis.survey.is_grouped:
        names += ["lorenz_p", "lorenz_l"]
    elif basis.framework.imputed and "imputation_id" in basis.columns:
        names.append("imputation_id")
    return [*names, question.by] if question.by and question.by not in names else names


def measure(table: pa.Table, basis: Basis, question: Question) -> list[Estimate]:
    """The rows of one output, from deflated records in any order. `preferred` is left for the caller."""
    framework, version = basis.framework, basis.ppp_version(question.ppp_year)
    imputed, grouped = framework.imputed and "imputation_id" in basis.columns, basis.survey.is_grouped
    sample = Sample(
        welfare_lcu=_floats(table["welfare_lcu"]),
        welfare_ppp=_floats(table[f"welfare_{version}"]),
        weight=_floats(table["weight"]),
        areas=_classes(table, "area", basis),
        draws=_classes(table, "imputation_id", basis, len(table)) if imputed else None,
        groups=_classes(table, question.by, basis) if question.by else None,
        lorenz_p=_floats(table["lorenz_p"]) if grouped else None,
        lorenz_l=_floats(table["lorenz_l"]) if grouped else None,
    )
    return [
        replace(
            row,
            pip_id=basis.pip_id,
            survey_id=basis.survey_id,
            country_code=basis.survey.country_code,
            reporting_year=framework.reporting_year,
            survey_year=framework.survey_year,
            welfare_type=framework.welfare_type,
            ppp_version=version,
        )
        for row in estimate(sample, question, basis.populations, framework.pop_data_level == "area")
    ]


def clean_columns(basis: Basis) -> list[str]:
    """The columns that `clean_from_records` reads."""
    names = [name for name in ("area", "imputation_id", "group_mean") if name in basis.columns]
    if basis.survey.is_grouped:
        return [*names, "lorenz_p", "lorenz_l"]
    return [*names, "welfare", "weight", *(["pop_fact"] if basis.framework.pop_data_level == "area" else [])]


def clean_from_records(records: pa.Table) -> pa.Table:
    """Undoes what deflation did to the weights."""
    if "lorenz_p" in records.column_names:
        return records.sort_by("lorenz_p").rename_columns({"lorenz_p": "weight", "lorenz_l": "welfare"})
    if "pop_fact" not in records.column_names:
        return records
    weight = pc.divide(records["weight"], records["pop_fact"])
    return records.drop_columns(["weight", "pop_fact"]).append_column("weight", weight)


def _floats(column: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(column.to_numpy(), np.float64)


def _classes(table: pa.Table, name: str, basis: Basis, limit: int = MAX_GROUPS) -> Classes:
    """Labels keep the order of their codes; other values are sorted."""
    column = table[name].combine_chunks()
    is_labelled = pa.types.is_dictionary(column.type)
    encoded = column if is_labelled else column.dictionary_encode()
    if len(encoded.dictionary) > limit:
        raise UsageError(
            f"{basis.pip_id}: {name} has {len(encoded.dictionary):,} different values, and a breakdown takes "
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
