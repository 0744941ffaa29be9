"""Delimited and fixed-width text."""

import csv
import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from pip_assets.formats.buffers import string_parts
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError, Header
from pip_assets.formats.deliveries.grids import (
    Cells,
    Row,
    Start,
    cells_from_rows,
    cells_of,
    find_start,
    to_delivery,
    top_rows,
)
from pip_assets.formats.deliveries.naming import chosen
from pip_assets.formats.deliveries.options import ReadOptions
from pip_assets.formats.sheets import SEPARATORS

TOP_BYTES = 256_000
_BLOCK_BYTES = 16_000_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_END_OF_FILE = "\x1a"  # DOS programs close a file with it.


class _Top:
    """The first lines of a file."""

    def __init__(self, file: BinaryIO, name: str, options: ReadOptions) -> None:
        data = file.read(TOP_BYTES)
        self.encoding = options.encoding or json.detect_encoding(data)
        text = data.decode(self.encoding, errors="replace").removeprefix("\ufeff")
        if "\0" in text:
            raise DeliveryError(f"{name} is not a text file. Check `format` and `encoding`.")
        self.lines = _LINE.findall(text)
        if len(data) == TOP_BYTES and self.lines.pop() and not self.lines:
            raise DeliveryError(f"{name} has a first line over the limit of {TOP_BYTES:,} bytes.")


def _empty(name: str) -> DeliveryError:
    return DeliveryError(f"{name} holds no table. Check `skip_rows`, or ask for the file again.")


def _csv_start(top: _Top, name: str, options: ReadOptions) -> tuple[Start, str]:
    """The separator is the one that gives the best header."""
    declared = re.fullmatch(r'"?sep=(.)"?\s*', top.lines[0]) if top.lines else None  # Excel's own hint.
    lines = ["\n", *top.lines[1:]] if declared else top.lines
    found = []
    for separator in options.delimiter or (declared[1] if declared else SEPARATORS):
        rows: list[Row] = []
        with suppress(csv.Error):  # A wrong separator can make one cell of everything.
            rows.extend(
                islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), top_rows(options))
            )
        if start := find_start(rows, options):
            has_names = any(start.own_names) and all(start.own_names[1:]) and len(start.own_names) > 1
            fits = len(start.own_names) == len(options.names)
            found.append(
                ((start.score[0], fits, has_names, start.score[1], separator != ","), start, separator)
            )
    if not found:
        raise _empty(name)
    return max(found)[1:]


def csv_header(file: BinaryIO, name: str, options: ReadOptions) -> Header:
    return _csv_start(_Top(file, name, options), name, options)[0].header(options)


def read_csv(path: Path, options: ReadOptions) -> Delivery:
    with path.open("rb") as file:
        top = _Top(file, path.name, options)
    start, separator = _csv_start(top, path.name, options)
    names = chosen(path.name, start.header(options), options)
    cells = _regular_cells(path, top, start, separator, list(names))
    if cells is None:
        cells = cells_from_rows(path.name, _any_rows(path, top, start, separator), start, list(names))
    return to_delivery(cells, start, names, options, "." if separator == "," else None)


def _regular_cells(path: Path, top: _Top, start: Start, separator: str, positions: list[int]) -> Cells | None:
    """The quick way, for a file whose rows are all alike. None for any other."""
    names = [str(n) for n in range(len(start.own_names))]
    above = "".join(top.lines[: start.first_record])
    if any(line.count('"') % 2 for line in _LINE.findall(above)):
        return None
    parts: list[Cells] = []
    try:
        with arrow_csv.open_csv(
            path,
            arrow_csv.ReadOptions(
                column_names=names,
                skip_rows=start.first_record,
                block_size=_BLOCK_BYTES,
                encoding=top.encoding.removesuffix("-sig"),
            ),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ) as batches:
            for batch in batches:
                # A quote that is never closed swallows the rows below it.
                if any(map(_has_oddity, batch.columns)):
                    return None
                parts.append(cells_of(batch.columns, positions, with_evidence=not parts))
    except (pa.ArrowInvalid, UnicodeError):
        return None
    if not parts:
        return None
    return Cells(
        {n: pa.concat_arrays([part.columns.pop(n) for part in parts]) for n in positions},
        pa.concat_arrays([part.filled for part in parts]),
        pa.concat_arrays([part.first for part in parts]),
        parts[0].evidence,
    )


def _has_oddity(text: pa.Array) -> bool:
    content = string_parts(text)[1].tobytes() if len(text) else b""
    return any(character in content for character in (b"\n", b"\r", b'"', _END_OF_FILE.encode()))


def _text(path: Path, top: _Top) -> str:
    text = path.read_bytes().decode(top.encoding, errors="replace")
    return text.removeprefix("\ufeff").removesuffix(_END_OF_FILE)


def _any_rows(path: Path, top: _Top, start: Start, separator: str) -> Sequence[Row]:
    text = _text(path, top)
    lines = io.StringIO(text, newline="")
    rows: list[Row] = []
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows.extend(islice(reader, start.first_record))
    try:
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise DeliveryError(
            f"{path.name}, row {len(rows) + 1:,}: a quotation mark is out of place or never closed. "
            "Correct it, or save the file again from a spreadsheet."
        ) from None
    records, width = rows[start.first_record :], len(start.own_names)
    # Some programs leave off every row's empty last cells. In other files a short row has lost a cell.
    short = [n for n, row in enumerate(records) if 1 < len(row) < width and "".join(row[1:]).strip()]
    keeps_empty_cells = any(len(row) == width and not row[-1] for row in records)
    if short and (keeps_empty_cells or short == [len(records) - 1]):
        raise DeliveryError(
            f"{path.name}: row {start.first_record + short[0] + 1:,} has {len(records[short[0]])} cells, but "
            f"the table has {width} columns. The file may be cut off; correct the row or copy it again."
        )
    return records


def _fwf_start(top: _Top, name: str, options: ReadOptions) -> Start:
    if not options.widths:
        raise DeliveryError(f"{name} is fixed-width, so it needs `fwf_widths`. Take them from its codebook.")
    edges = list(accumulate(options.widths, initial=0))
    rows = [[line[a:b] for a, b in pairwise(edges)] for line in top.lines[: top_rows(options)]]
    # Titles cannot be told from records by their width, so only `skip_rows` passes over them.
    start = find_start(rows, replace(options, skip_rows=options.skip_rows or 0))
    if start is None:
        raise _empty(name)
    return replace(start, own_names=(*start.own_names, *[""] * len(edges))[: len(options.widths)])


def fwf_header(file: BinaryIO, name: str, options: ReadOptions) -> Header:
    top = _Top(file, name, options)
    start = _fwf_start(top, name, options)
    lengths = [len(line.rstrip("\r\n")) for line in top.lines[start.first_record : top_rows(options)]]
    return replace(start.header(options), record_length=max(lengths, default=None))


def read_fwf(path: Path, options: ReadOptions) -> Delivery:
    with path.open("rb") as file:
        top = _Top(file, path.name, options)
    start = _fwf_start(top, path.name, options)
    names = chosen(path.name, start.header(options), options)
    lines = pa.array(re.split("\r\n|\r|\n", _text(path, top))[start.first_record :], pa.string())
    edges = list(accumulate(options.widths, initial=0))
    lengths = pc.utf8_length(pc.utf8_rtrim_whitespace(lines))
    if (index := pc.index(pc.greater(lengths, edges[-1]), True).as_py()) >= 0:
        raise DeliveryError(
            f"{path.name}: line {start.first_record + index + 1:,} has {lengths[index]} characters, but "
            f"`fwf_widths` add up to {edges[-1]}. Check the widths, `skip_rows` and `encoding`."
        )
    whole = pc.utf8_length(lines[:-1])  # The last is empty when the file ends with a line break.
    if pc.all(pc.equal(whole, edges[-1])).as_py() and 0 < len(lines[-1].as_py()) < edges[-1]:
        raise DeliveryError(f"{path.name} ends within a record, so it may be cut off. Copy it again.")
    arrays = [pc.utf8_slice_codeunits(lines, a, b) for a, b in pairwise(edges)]
    return to_delivery(cells_of(arrays, list(names)), start, names, options, ".")
