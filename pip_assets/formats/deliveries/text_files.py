"""The readers of delimited and fixed-width text files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from pip_assets.formats.atomic import read_bytes
from pip_assets.formats.buffers import string_parts
from pip_assets.formats.delimited import TOP_BYTES, QuoteError, decode, first_rows, read_rows
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError, Reader
from pip_assets.formats.deliveries.header_row import Row, find_start
from pip_assets.formats.deliveries.record_rows import TextColumns, from_arrays, from_rows, to_delivery
from pip_assets.formats.progress import report
from pip_assets.model.arrays import Array

_BLOCK_BYTES = 16_000_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_END_OF_FILE = "\x1a"  # DOS programs close a file with it.


class _TextReader(Reader):
    def _first_lines(self) -> list[str]:
        data = self.file.read(TOP_BYTES)
        text, self._encoding = decode(data, self.options.encoding)
        if "\0" in text:
            raise DeliveryError(f"{self.name} is not a text file. Check `format` and `encoding`.")
        lines = _LINE.findall(text)
        if len(data) == TOP_BYTES and lines.pop() and not lines:
            raise DeliveryError(f"{self.name} has a first line over the limit of {TOP_BYTES:,} bytes.")
        return lines

    def _whole_text(self) -> str:
        return decode(read_bytes(self.path), self._encoding)[0].removesuffix(_END_OF_FILE)

    def _no_table(self) -> DeliveryError:
        return DeliveryError(f"{self.name} holds no table. Check `skip_rows`, or ask for the file again.")


class CsvReader(_TextReader):
    """Reads delimited text, with whichever separator gives the best header."""

    def read_names(self) -> Sequence[str]:
        options, self._lines = self.options, self._first_lines()
        found = []
        for separator, rows in first_rows("".join(self._lines), options.top_rows, options.delimiter).items():
            if start := find_start(rows, options):
                has_names = len(start.own_names) > 1 and all(start.own_names[1:])
                fits = len(start.own_names) == len(options.names)
                rank = start.score[0], fits, has_names, start.score[1], separator != ","
                found.append((rank, start, separator))
        if not found:
            raise self._no_table()
        _, self._start, self._separator = max(found)
        return self._start.own_names

    def read(self, names: dict[int, str]) -> Delivery:
        start, positions = self._start, list(names)
        cells = self._read_with_arrow(positions) or from_rows(self.name, self._records(), start, positions)
        return to_delivery(cells, start, names, self.options, "." if self._separator == "," else None)

    def _read_with_arrow(self, positions: list[int]) -> TextColumns | None:
        """Parses the records quickly with Arrow. None if the rows are not all alike."""
        names, titles = [str(n) for n in range(len(self.own_names))], self._start.first_record
        if any(line.count('"') % 2 for line in self._lines[:titles]):
            return None
        encoding = self._encoding.removesuffix("-sig")
        parts: list[TextColumns] = []
        size = self.path.stat().st_size
        try:
            with arrow_csv.open_csv(
                self.path,
                arrow_csv.ReadOptions(
                    column_names=names, skip_rows=titles, block_size=_BLOCK_BYTES, encoding=encoding
                ),
                arrow_csv.ParseOptions(
                    delimiter=self._separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ) as batches:
                for batch in batches:
                    # A quote that is never closed swallows the rows below it.
                    if any(map(_has_quote_or_break, batch.columns)):
                        return None
                    parts.append(from_arrays(batch.columns, positions, with_samples=not parts))
                    report(f"Reading {self.name}", min(len(parts) * _BLOCK_BYTES, size), size)
        except (pa.ArrowInvalid, UnicodeError):
            return None
        if not parts:
            return None
        return TextColumns(
            {n: pa.concat_arrays([part.columns.pop(n) for part in parts]) for n in positions},
            pa.concat_arrays([part.filled for part in parts]),
            pa.concat_arrays([part.first for part in parts]),
            parts[0].number_samples,
        )

    def _records(self) -> Sequence[Row]:
        titles, width = self._start.first_record, len(self.own_names)
        try:
            records = list(read_rows(self._whole_text(), self._separator, titles=titles))[titles:]
        except QuoteError as error:
            raise DeliveryError(f"{self.name}, {error}") from None
        # Some programs leave off every row's empty last cells. In other files a short row has lost a cell.
        short = [n for n, row in enumerate(records) if 1 < len(row) < width and "".join(row[1:]).strip()]
        keeps_empty_cells = any(len(row) == width and not row[-1] for row in records)
        if short and (keeps_empty_cells or short == [len(records) - 1]):
            raise DeliveryError(
                f"{self.name}: row {titles + short[0] + 1:,} has {len(records[short[0]])} cells, but "
                f"the table has {width} columns. The file may be cut off; correct the row or copy it again."
            )
        return records


def _has_quote_or_break(text: Array) -> bool:
    content = string_parts(text)[1].tobytes() if len(text) else b""
    return any(character in content for character in (b"\n", b"\r", b'"', _END_OF_FILE.encode()))


class FixedWidthReader(_TextReader):
    def read_names(self) -> Sequence[str]:
        options, lines = self.options, self._first_lines()[: self.options.top_rows]
        if not options.widths:
            raise DeliveryError(
                f"{self.name} is fixed-width, so it needs `fwf_widths`. Take them from its codebook."
            )
        self._spans = list(pairwise(accumulate(options.widths, initial=0)))
        rows = [[line[a:b] for a, b in self._spans] for line in lines]
        # Titles cannot be told from records by their width, so only `skip_rows` passes over them.
        if not (start := find_start(rows, replace(options, skip_rows=options.skip_rows or 0))):
            raise self._no_table()
        unnamed = ("",) * (len(self._spans) - len(start.own_names))
        self._start, records = (
            replace(start, own_names=start.own_names + unnamed),
            lines[start.first_record :],
        )
        self.record_length = max((len(line.rstrip("\r\n")) for line in records), default=None)
        return self._start.own_names

    def read(self, names: dict[int, str]) -> Delivery:
        titles, width = self._start.first_record, sum(self.options.widths)
        lines = pa.array(re.split("\r\n|\r|\n", self._whole_text())[titles:], pa.string())
        lengths = pc.utf8_length(pc.utf8_rtrim_whitespace(lines))
        if (index := pc.index(pc.greater(lengths, width), True).as_py()) >= 0:  # type: ignore[call-overload]
            raise DeliveryError(
                f"{self.name}: line {titles + index + 1:,} has {lengths[index]} characters, but "
                f"`fwf_widths` add up to {width}. Check the widths, `skip_rows` and `encoding`."
            )
        whole = pc.utf8_length(lines[:-1])  # The last is empty when the file ends with a line break.
        if pc.all(pc.equal(whole, width)).as_py() and 0 < len(lines[-1].as_py()) < width:  # type: ignore[call-overload]
            raise DeliveryError(f"{self.name} ends within a record, so it may be cut off. Copy it again.")
        arrays = [pc.utf8_slice_codeunits(lines, a, b) for a, b in self._spans]
        return to_delivery(from_arrays(arrays, list(names)), self._start, names, self.options, ".")
