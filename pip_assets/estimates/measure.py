"""Computes one output's figures from its deflated table."""

from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from pip_assets.estimates.classes import MAX_GROUPS, classes_of, indices
from pip_assets.estimates.design_columns import ALIKE_DRAWS, DESIGN_COLUMNS, design_of
from pip_assets.estimates.estimate import estimate
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import DAYS_PER_YEAR, Estimate, Query, RelativeLine
from pip_assets.estimates.sample import Classes, Factors, Sample
from pip_assets.estimates.standard_errors import AnyDesign
from pip_assets.estimates.stated_design import described_column
from pip_assets.model.arrays import ChunkedArray
from pip_assets.model.cleaning import OWN_WELFARE
from pip_assets.model.columns import AnyTable, decoded, whole

_FEW_GROUPS = 50  # Beyond these, a value for every other row would list single records.
LINE_PREFIX = "line:"  # Of a column that holds each record's annual line, beside its own welfare.


def measured_columns(output: Provenance, query: Query) -> list[str]:
    """The stored columns that `measure` reads. Raises `SurveyError` for lack of the PPP year."""
    version = _ppp_version(output, query)
    names = ["welfare_lcu", *([f"welfare_{version}"] if version else []), "weight", "area"]
    optional = [query.by] if query.by else []
    if output.survey.is_grouped:
        names += ["lorenz_p", "lorenz_l"]
    else:
        names += ["pop_fact"] if output.framework.pop_data_level == "area" else []
        optional += ["imputation_id"] if output.is_imputed or query.se else []
        optional += [OWN_WELFARE] if query.has_local_line or not version else []
    if output.has_households:
        optional += [
            "hhid",
            *((*DESIGN_COLUMNS, *filter(described_column, output.columns)) if query.se else ()),
        ]
    return list(dict.fromkeys([*names, *(name for name in optional if name in output.columns)]))


def further_columns(output: Provenance, query: Query) -> list[str]:
    """The columns that `measure` can use and the clean table lacks."""
    names = [
        *([query.by] if query.by else ()),
        *(DESIGN_COLUMNS if query.se and output.has_households else ()),
    ]
    return [name for name in dict.fromkeys(names) if name not in output.columns]


def measure(table: AnyTable, output: Provenance, query: Query) -> list[Estimate]:
    """The rows of one output, from deflated records in any order. `preferred` is left for the caller."""
    sample, design = sample_and_design(table, output, query)
    return measure_sample(sample, output, query, design)


def sample_and_design(table: AnyTable, output: Provenance, query: Query) -> tuple[Sample, AnyDesign | None]:
    """There is a design if the query asks for standard errors and the output has households.

    Raises `SurveyError` if they depend on something that its dataset does not state.
    """
    design = design_of(table, output.pip_id) if query.se and output.has_households else None
    return sample_of(table, output, query)._replace(units=design.unit_of_row if design else None), design


def sample_of(table: AnyTable, output: Provenance, query: Query) -> Sample:
    def given(name: str) -> np.ndarray | None:
        return _floats(table[name]) if name in table.column_names else None

    version, own = _ppp_version(output, query), given(OWN_WELFARE)
    lines = [_floats(table[LINE_PREFIX + name]) / DAYS_PER_YEAR for name in query.line_columns]
    # The columns that take more memory to read than to hold come first.
    sample = Sample(
        households=_households(table) if output.has_households else None,
        pop_factors=_factors(table["pop_fact"]) if "pop_fact" in table.column_names else None,
        areas=classes_of(table, "area", output),
        draws=_draws(table, output, query),
        groups=classes_of(table, query.by, output, min(MAX_GROUPS, max(_FEW_GROUPS, len(table) // 2)))
        if query.by
        else None,
        lorenz_p=given("lorenz_p"),
        lorenz_l=given("lorenz_l"),
        welfare_lcu=_floats(table["welfare_lcu"]),
        welfare_ppp=_floats(table[f"welfare_{version}"]) if version else np.full(len(table), np.nan),
        weight=_floats(table["weight"]),
        welfare_own=None if own is None else own / DAYS_PER_YEAR,
        own_lines=np.column_stack(lines) if lines else None,
    )
    pa.default_memory_pool().release_unused()  # NumPy does the rest, and cannot use what Arrow has freed.
    return sample


def measure_sample(
    sample: Sample, output: Provenance, query: Query, design: AnyDesign | None = None
) -> list[Estimate]:
    query = in_comparable_prices(query, output)
    framework, version = output.framework, _ppp_version(output, query)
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
        for row in estimate(sample, query, output.populations, framework.pop_data_level == "area", design)
    ]


def in_comparable_prices(query: Query, output: Provenance) -> Query:
    """Where prices differ by area, a relative line is in dollars, as local currency ranks people wrongly.

    A dataset's own welfare has its own deflators.
    """
    framework = output.framework
    if (
        "area" not in (framework.cpi_data_level, framework.ppp_data_level)
        or len(output.areas) < 2
        or OWN_WELFARE in output.columns
        or not output.is_deflated
        or output.lacks(query.ppp_year)
    ):
        return query
    lines = (replace(x, unit="ppp_per_day") if isinstance(x, RelativeLine) else x for x in query.lines)
    return replace(query, lines=tuple(lines))


def _ppp_version(output: Provenance, query: Query) -> str:
    """Empty if the output has no prices, and the query can do without."""
    if not output.is_deflated or (query.has_local_line and output.lacks(query.ppp_year)):
        return ""
    return output.ppp_version(query.ppp_year)


def _draws(table: AnyTable, output: Provenance, query: Query) -> Classes | None:
    """Draws that the price framework pools still count for errors, which would else be far too small."""
    if not (output.is_imputed or (query.se and "imputation_id" in table.column_names)):
        return None
    draws = classes_of(table, "imputation_id", output, len(table))
    *rows, unknown = np.bincount(draws.of_row, minlength=len(draws.names))
    are_copies = not unknown and len(rows) > 1 and min(rows) > ALIKE_DRAWS * max(rows)
    return draws if output.is_imputed or are_copies else None


def _households(table: AnyTable) -> np.ndarray:
    """A number for each row's household. Without an hhid, rows of equal welfare and weight count as one."""
    ids = whole(table["hhid"]) if "hhid" in table.column_names else pa.nulls(len(table), pa.int8())
    encoded: Any = ids if pa.types.is_dictionary(ids.type) else ids.dictionary_encode()
    numbers = indices(encoded)
    if (unknown := numbers < 0).any():
        alike = _floats(table["welfare_lcu"])[unknown] + 1j * _floats(table["weight"])[unknown]
        numbers = numbers.astype(np.int32)
        numbers[unknown] = len(encoded.dictionary) + np.unique(alike, return_inverse=True)[1]
    return numbers


def _factors(column: ChunkedArray) -> Factors:
    encoded = whole(column).dictionary_encode()
    values = np.asarray(encoded.dictionary.to_numpy(), np.float64)
    return Factors(values, indices(encoded).astype(np.min_scalar_type(len(values))))


def _floats(column: ChunkedArray) -> np.ndarray:
    return np.asarray(decoded(column).to_numpy(), np.float64)
