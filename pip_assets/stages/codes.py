"""A categorical column as one byte a row, so that a recode is a lookup in a table of 256."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.model.arrays import Array
from pip_assets.stages.numbers import MISSING, NUMBER, is_numeric

UNLISTED = 254
ABSENT = 255
_FEW_CODES = 4
_CODE_BEFORE_LABEL = re.compile(r"^\d+\s*[-.:]\s*")


class Codes:
    """Each row's code, `UNLISTED` for a value that the recode does not know, or `ABSENT`."""

    def __init__(self, values: NDArray[np.uint8]) -> None:
        self.values = values

    @cached_property
    def validity(self) -> pa.Buffer | None:
        known = self.values < UNLISTED
        return None if known.all() else pa.py_buffer(np.packbits(known, bitorder="little"))  # type: ignore[arg-type]

    def count(self, code: int) -> int:
        return int(np.count_nonzero(self.values == code))

    def look_up(self, outputs: Mapping[int, int]) -> Array:
        """Int8 outputs by code: 0 for other known codes, and null for the rest."""
        data = pa.py_buffer(_looked_up(self.values, outputs, 0))  # type: ignore[arg-type]
        return pa.Array.from_buffers(pa.int8(), len(self.values), [self.validity, data])

    def labelled(self, labels: Mapping[int, str]) -> Array:
        indices = self.look_up({code: index for index, code in enumerate(labels)})
        return categorical(indices, list(labels.values()))


def categorical(indices: Array, categories: Sequence[str]) -> Array:
    return pa.DictionaryArray.from_arrays(indices, pa.array(categories, pa.string()), safe=False)


def read_codes(column: Array, labels: Mapping[int, str], *, labels_only: bool = False) -> Codes:
    """Reads a column's codes from numbers, or from text that holds the codes or their labels."""
    if not is_numeric(column):
        encoded = column.fill_null("").dictionary_encode()
        codes = _codes_of_texts(cast("list[str]", encoded.dictionary.to_pylist()), labels, labels_only)
        return Codes(codes[encoded.indices.to_numpy()])
    listed = () if labels_only else labels
    if pa.types.is_int8(column.type):
        values = _looked_up(stored_values(column).view(np.uint8), {code: code for code in listed}, UNLISTED)
    else:
        numbers = stored_values(column)
        values = np.full(len(column), UNLISTED, np.uint8)
        for code in listed:
            values -= (numbers == code) * np.uint8(UNLISTED - code)
    if column.null_count or pa.types.is_floating(column.type):
        values |= column.is_null(nan_is_null=True).to_numpy(zero_copy_only=False) * np.uint8(ABSENT)
    return Codes(values)


def stored_values(column: Array) -> NDArray[Any]:
    """The numbers in their storage type, without a copy. The values of null rows are arbitrary."""
    buffers = [None, column.buffers()[1]]
    values: NDArray[Any] = pa.Array.from_buffers(
        column.type, len(column), buffers, 0, column.offset
    ).to_numpy()
    return values


def _looked_up(codes: NDArray[np.uint8], outputs: Mapping[int, int], otherwise: int) -> NDArray[np.uint8]:
    changed = {code: (output - otherwise) % 256 for code, output in outputs.items() if output != otherwise}
    if len(changed) <= _FEW_CODES:  # Comparisons are vectorized, and a lookup is not.
        found = np.full(len(codes), otherwise, np.uint8)
        for code, step in changed.items():
            found += (codes == code).view(np.uint8) * np.uint8(step)
        return found
    # Unlike NumPy's take, translate does not first widen every index to eight bytes.
    table = bytes(outputs.get(code, otherwise) for code in range(256))
    return np.frombuffer(bytearray(codes.data).translate(table), np.uint8)


def _codes_of_texts(texts: Iterable[str], labels: Mapping[int, str], labels_only: bool) -> NDArray[np.uint8]:
    by_label = {label.casefold(): code for code, label in labels.items()}

    def code_of(text: str) -> int:
        # An area labelled "national" is neither urban nor rural.
        if text in MISSING or text.casefold() == "national":
            return ABSENT
        if re.match(NUMBER, text):
            return int(float(text)) if not labels_only and float(text) in labels else UNLISTED
        # In "2 - Rural" only the word is used, as the survey's numbering may differ from ours.
        return by_label.get(_CODE_BEFORE_LABEL.sub("", text).casefold(), UNLISTED)

    return np.array([code_of(text.strip()) for text in texts], np.uint8)
