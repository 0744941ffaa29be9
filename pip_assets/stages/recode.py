"""Applies the tables of `recode_spec.py`."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from pip_assets.model.arrays import Array
from pip_assets.stages.codes import ABSENT, UNLISTED, Codes, categorical, read_codes, stored_values
from pip_assets.stages.numbers import Floats, is_numeric, read_numbers
from pip_assets.stages.recode_spec import CODED_IN, FLAGS, GROUPS, LABELS, QUANTILES, RANGES
from pip_assets.stages.source_table import SourceTable, rows

RECODE_SOURCES = frozenset({*RANGES, *LABELS, *CODED_IN.values()})

# Rounding in a running sum must not push a row that ends exactly on a cut into the next group.
_CUT_TOLERANCE = 1e-9


def recode(source: SourceTable, area: Codes) -> Iterator[tuple[str, Array]]:
    """Builds every range, label, group and flag whose source column the file has. `area` is given."""
    for name, (low, high) in RANGES.items():
        if name in source:
            yield from _with_derived(name, *_within_range(source, name, low, high))
    for name, labels in LABELS.items():
        if (found := area if name == "area" else label_codes(source, name)) is not None:
            yield from _with_derived(name, found.labelled(labels), found)


def _with_derived(name: str, column: Array, codes: Codes) -> Iterator[tuple[str, Array]]:
    yield name, column
    yield from ((group, _grouped(codes, starts)) for group, (of, starts) in GROUPS.items() if of == name)
    for flag, (origin, chosen) in FLAGS.items():
        if origin == name:
            yield flag, codes.look_up(dict.fromkeys(chosen, 1))


def label_codes(source: SourceTable, name: str) -> Codes | None:
    """The codes behind a label, from its coded column or else from one that is already labelled."""
    labels = LABELS[name]
    coded = CODED_IN.get(name, name)
    codes = None
    for candidate in dict.fromkeys((coded, name)):
        if candidate not in source:
            continue
        # A survey's own numbers in `area` or `gender` could mean anything, so only words count there.
        codes = read_codes(source.column(candidate), labels, labels_only=candidate != coded)
        if unlisted := codes.count(UNLISTED):
            known = ", ".join(f"{code} ({label})" for code, label in labels.items())
            message = (
                f"{candidate} holds no known code or label in {rows(unlisted)}, so {name} is missing there."
            )
            source.warn("unlisted_code", candidate, f"{message} Code {coded} as {known}.", unlisted)
        if codes.count(ABSENT) < len(source):
            break
    return codes


def quantiles(sorted_welfare: Floats, weight: Floats) -> dict[str, Array]:
    """Assigns each row to its quantile groups. Rows tied at a cut all go to the lower group."""
    cumulative = np.cumsum(weight)
    columns = {}
    for name, labels in QUANTILES.items():
        shares = np.arange(1, len(labels) + 1) / len(labels)
        cuts = sorted_welfare[
            np.searchsorted(cumulative, shares[:-1] * cumulative[-1] * (1 - _CUT_TOLERANCE))
        ]
        sizes = np.diff([0, *np.searchsorted(sorted_welfare, cuts, side="right"), len(weight)])
        columns[name] = categorical(pa.array(np.repeat(np.arange(len(labels), dtype=np.int8), sizes)), labels)
    return columns


def _within_range(source: SourceTable, name: str, low: int, high: int) -> tuple[Array, Codes]:
    """The values that are in range, and their whole parts as codes."""
    column, unreadable = source.column(name), 0
    if not is_numeric(column):
        values, unreadable = read_numbers(column)
        column = pa.array(values)
    values = stored_values(column)
    present = ~column.is_null(nan_is_null=True).to_numpy(zero_copy_only=False)
    inside = present & (values >= low) & (values <= high)
    if lost := int(np.count_nonzero(present) - np.count_nonzero(inside)) + unreadable:
        message = f"{name} is not a number from {low} to {high} in {rows(lost)}, and is missing there."
        source.warn("out_of_range", name, f"{message} Correct the values if they are real.", lost)
    if not inside.all():
        values = np.where(inside, values, 0)
    codes = Codes(values.astype(np.uint8) | ~inside * np.uint8(ABSENT))
    return pa.Array.from_buffers(column.type, len(values), [codes.validity, pa.py_buffer(values)]), codes  # type: ignore[arg-type]


def _grouped(codes: Codes, starts: Mapping[int, str]) -> Array:
    ends = [*list(starts)[1:], UNLISTED]
    spans = enumerate(zip(starts, ends, strict=True))
    indices = codes.look_up({code: index for index, (start, end) in spans for code in range(start, end)})
    return categorical(indices, list(starts.values()))
