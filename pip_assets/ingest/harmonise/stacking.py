"""Reads several files of one layout, such as quarters, as one delivery."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.config.dataset import delivery_path
from pip_assets.config.dataset_parts import STACKED_FILE
from pip_assets.config.value_types import Code
from pip_assets.formats.deliveries.column_types import as_type
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError
from pip_assets.formats.deliveries.options import ReadOptions, find_column, name_key
from pip_assets.formats.deliveries.read import read_delivery
from pip_assets.model.arrays import Array


@dataclass
class Stack(Delivery):
    """The rows of several files, in order, with the column STACKED_FILE."""

    parts: list[Delivery] = field(default_factory=list)


def read_stacked(
    root: Path, paths: Sequence[str], options: ReadOptions, same_codes: Collection[str] = ()
) -> Delivery:
    """One file as it is, or a `Stack` of the shared columns. Each `expected` one must be in all or none."""
    parts = [read_delivery(delivery_path(root, path), options) for path in paths]
    if len(parts) == 1:
        return parts[0]
    if len({part.name for part in parts}) < len(parts):  # The folders tell them apart.
        parts = [
            replace(part, name="/".join(Path(p).parts[-2:])) for part, p in zip(parts, paths, strict=True)
        ]
    _require_alike(parts, options.expected)
    first = parts[0]
    stack = Stack(first.table, name=" + ".join(p.name for p in parts), format=first.format, parts=parts)
    stack.columns = [name for name in first.columns if all(find_column(name, p.columns) for p in parts)]
    stack.column_labels = first.column_labels
    stack.notes = [f"in {part.name}, {note}" for part in parts for note in part.notes]
    arrays = {}
    for name in first.table.column_names:
        spellings = [find_column(name, part.table.column_names) or "" for part in parts]
        if all(spellings):
            own = list(zip(parts, spellings, strict=True))
            arrays[name] = concatenated([p.table[n].combine_chunks() for p, n in own], parts, name)
            stack.value_labels[name] = _labels(own, is_checked=not find_column(name, same_codes))
    rows = [part.table.num_rows for part in parts]
    stack.table = pa.table({**arrays, STACKED_FILE: pa.array(np.repeat(np.arange(1, len(parts) + 1), rows))})
    stack.columns.append(STACKED_FILE)
    return stack


def only_rows(delivery: Delivery, kept: NDArray[np.bool_]) -> Delivery:
    result = replace(delivery, table=delivery.table.filter(pa.array(kept)))
    if isinstance(result, Stack):
        ends = np.cumsum([part.table.num_rows for part in result.parts])
        result.parts = list(map(only_rows, result.parts, np.split(kept, ends[:-1])))
    return result


def converted(delivery: Delivery, name: str, values: Array, kind: str) -> Array:
    """`as_type` for a column's values. Each file of a stack may write its numbers in its own way."""
    if not isinstance(delivery, Stack):
        return as_type(values, kind, delivery.parser, f"{delivery.name}, column {name}")
    pieces, start = [], 0
    for part in delivery.parts:
        pieces.append(converted(part, name, values.slice(start, part.table.num_rows), kind))
        start += part.table.num_rows
    return concatenated(pieces, delivery.parts, name)


def concatenated(pieces: Sequence[Array], parts: Sequence[Delivery], name: str) -> Array:
    """One column from each file's piece of it. An empty piece takes the others' type."""
    filled = [
        (piece, part) for piece, part in zip(pieces, parts, strict=True) if piece.null_count < len(piece)
    ]
    kinds = {_kind(piece): part.name for piece, part in reversed(filled)}
    if len(kinds) > 1:
        found = " and ".join(f"{kind} in {file}" for kind, file in kinds.items())
        raise DeliveryError(
            f"The stacked files differ: {name} holds {found}. Give it one type under `column_types`; as "
            "a number, any value that is not one is then pointed out.",
            "stack_differs",
        )
    types = {piece.type for piece, _ in filled} or {pieces[0].type}
    common = types.pop() if len(types) == 1 else pa.float64() if "numbers" in kinds else pa.timestamp("us")
    return pa.concat_arrays(
        [p.cast(common, safe=False) if p.null_count < len(p) else pa.nulls(len(p), common) for p in pieces]
    )


def _kind(values: Array) -> str:
    if pa.types.is_temporal(values.type):
        return "times" if pa.types.is_time(values.type) else "dates"
    return "text" if pa.types.is_string(values.type) else "numbers"


def _require_alike(parts: Sequence[Delivery], needed: Collection[str]) -> None:
    for part in parts:
        if find_column(STACKED_FILE, part.columns):
            message = f"{part.name} has a column {STACKED_FILE}, which stacking adds. Rename it."
            raise DeliveryError(message, "stack_differs")
    for name in needed:
        having = [part.name for part in parts if find_column(name, part.columns)]
        if having and (lacking := [part.name for part in parts if part.name not in having]):
            raise DeliveryError(
                f"The stacked files differ: {name} is a column of {having[0]}, but not of "
                f"{', '.join(lacking)}. Give it the same name in every file.",
                "stack_differs",
            )
    for part in parts:
        if part.table.num_columns and not part.table.num_rows:
            raise DeliveryError(f"{part.name} has no records. Ask for the file again.", "no_rows")


def _labels(columns: Sequence[tuple[Delivery, str]], *, is_checked: bool) -> dict[Code, str]:
    """All the files' value labels. Raises if a code has two meanings, or a meaning has two codes."""
    each = [(part.name, part.value_labels.get(name, {})) for part, name in columns]
    for (file, ours), (other, theirs) in combinations(each, 2) if is_checked else ():
        their_codes = {name_key(label): code for code, label in theirs.items()}
        for code, label in ours.items():
            if code in theirs and name_key(theirs[code]) != name_key(label):
                difference = f"{code} is {label} in {file}, but {theirs[code]} in {other}"
            elif code not in theirs and their_codes.get(name_key(label), code) not in ours:
                difference = f"{label} is {code} in {file}, but {their_codes[name_key(label)]} in {other}"
            else:
                continue
            raise DeliveryError(
                f"The stacked files label {columns[0][1]} differently: {difference}. Recode one file, or "
                "list the column in `same_codes` if no code changes its meaning.",
                "stack_differs",
            )
    return {code: label for _, labels in reversed(each) for code, label in labels.items()}
