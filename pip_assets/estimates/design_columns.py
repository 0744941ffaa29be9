"""Reads a sample's design from the columns of its records."""

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.estimates.classes import indices
from pip_assets.estimates.design import Codes, Design
from pip_assets.estimates.replicates import Replicates
from pip_assets.estimates.standard_errors import AnyDesign
from pip_assets.estimates.stated_design import (
    CERTAINTY,
    DRAWN,
    FRAME,
    REPLICATE_BASE,
    STATEMENT,
    UNSTATED,
    StatedDesign,
    replicate_column,
)
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import AnyTable, decoded, whole
from pip_assets.model.errors import SurveyError

DESIGN_COLUMNS = ("psu", "strata")
ALIKE_DRAWS = 0.95  # Cleaning may drop a few more rows from one draw than from another.


def design_of(table: AnyTable, pip_id: str) -> AnyDesign:
    """Raises `SurveyError` if the errors depend on something that the dataset does not state."""
    stated = stated_in(table[STATEMENT] if STATEMENT in table.column_names else None)
    if questions := list(stated.questions()):
        keys = " and ".join(question.key for question in questions)
        first = (
            f"The standard errors of {pip_id} depend on {keys}. Answer in its dataset file, and run again."
        )
        raise SurveyError("\n".join((first, *map(str, questions))), UNSTATED)
    if not stated.coefficients:
        return units_and_strata(table, stated)
    base = _numbers(table[REPLICATE_BASE]).astype(np.float64)
    units = units_and_strata(table, stated).unit_of_row if "psu" in table.column_names else None
    return Replicates(stated, base, lambda place: _numbers(table[replicate_column(place + 1)]), units)


def stated_in(statement: Array | ChunkedArray | None) -> StatedDesign:
    return (
        StatedDesign() if statement is None else msgspec.json.decode(statement[0].as_py(), type=StatedDesign)
    )


def units_and_strata(table: AnyTable, stated: StatedDesign) -> Design:
    held = table.column_names
    psu, strata = (codes_of(table[name]) if name in held else None for name in DESIGN_COLUMNS)
    is_needed = "hhid" in held and (psu is None or psu.min() < 0)
    return Design(
        len(table),
        psu,
        strata,
        codes_of(table["hhid"]) if is_needed else None,
        _numbers(table[FRAME]).astype(np.float64) if FRAME in held else None,
        _numbers(table[CERTAINTY]) == 1 if CERTAINTY in held else None,
        stated.lone_units == "certainty",
        _numbers(table[DRAWN]) if DRAWN in held else None,
    )


def codes_of(column: ChunkedArray) -> Codes:
    """A number for each distinct value, and -1 for a missing or blank one."""
    values = whole(column)
    encoded = values if pa.types.is_dictionary(values.type) else values.dictionary_encode()
    codes, known = indices(encoded), encoded.dictionary
    if pa.types.is_string(known.type) or pa.types.is_large_string(known.type):
        known = pc.utf8_trim_whitespace(known)
        known = pc.if_else(pc.equal(known, pa.scalar("")), None, known)
    elif pa.types.is_floating(known.type):
        known = pc.if_else(pc.is_nan(known), None, known)
    numbers: Codes = np.append(known.dictionary_encode().indices.fill_null(-1).to_numpy(), np.int32(-1))[
        codes
    ]
    return numbers


def _numbers(column: ChunkedArray) -> np.ndarray:
    return np.asarray(decoded(column).to_numpy())
