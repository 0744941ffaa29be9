"""The reader of Excel workbooks."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError, Reader
from pip_assets.formats.deliveries.header_row import Row, TableStart, find_start
from pip_assets.formats.deliveries.options import ReadOptions, find_column, name_key
from pip_assets.formats.deliveries.record_rows import SAMPLE_ROWS, from_rows, to_delivery
from pip_assets.formats.numbers import NumberParser
from pip_assets.formats.sheets import Cells
from pip_assets.formats.workbooks import MAX_UNPACKED_BYTES, is_workbook, read_workbook


class ExcelReader(Reader):
    def read_names(self) -> Sequence[str]:
        data = self.file.read(MAX_UNPACKED_BYTES + 1)
        if len(data) > MAX_UNPACKED_BYTES or not is_workbook(data):
            raise DeliveryError(
                f"{self.name} is not an Excel workbook of up to {MAX_UNPACKED_BYTES // 10**6} MB. "
                "Check `format`, or save it as CSV."
            )
        sheets = read_workbook(Path(self.name), data)
        title, self._start = _choose_sheet(self.name, sheets, self.options)
        self._records = sheets[title][self._start.first_record :]
        return self._start.own_names

    def read(self, names: dict[int, str]) -> Delivery:
        # Only what was typed as text shows which marks the typist uses.
        typed = [cell for row in self._records[:SAMPLE_ROWS] for cell in row if isinstance(cell, str)]
        mark = "." if NumberParser(lambda: typed, None, self.options.decimal).has_decimal_point else ","
        cells = from_rows(self.name, _as_text(self._records, mark), self._start, list(names))
        cells.number_samples = typed
        return to_delivery(cells, self._start, names, self.options, None)


def _choose_sheet(
    file: str, sheets: Mapping[str, Sequence[Cells]], options: ReadOptions
) -> tuple[str, TableStart]:
    """The named sheet, or else the only one that has the expected columns or the widest table."""
    tops = {title: _as_text(rows[: options.top_rows]) for title, rows in sheets.items()}
    if options.sheet is not None:
        if (title := find_column(options.sheet, tops)) is None:
            raise DeliveryError(
                f"{file} has no sheet {options.sheet}. Set `sheet` to one of: {', '.join(tops)}."
            )
        tops = {title: tops[title]}
    starts = {title: start for title, rows in tops.items() if (start := find_start(rows, options))}
    if not starts:
        raise DeliveryError(f"{file} holds no table. Check `sheet` and `skip_rows`.")
    ranks = {title: start.score[: 1 if start.score[0] else 2] for title, start in starts.items()}
    best = [title for title, rank in ranks.items() if rank == max(ranks.values())]
    best += [title for title in starts if title not in best and _are_alike(starts[title], starts[best[0]])]
    if len(best) > 1:
        raise DeliveryError(f"{file} has several sheets that fit. Set `sheet` to one of: {', '.join(best)}.")
    return best[0], starts[best[0]]


def _are_alike(one: TableStart, other: TableStart) -> bool:
    """Whether two sheets have much the same columns, as parts of one table do."""
    fewer, more = sorted((set(map(name_key, each.own_names)) - {""} for each in (one, other)), key=len)
    return len(fewer & more) >= max(3, 0.75 * len(fewer))


def _as_text(rows: Sequence[Cells], mark: str = ".") -> list[Row]:
    return [[cell if type(cell) is str else _cell_text(cell, mark) for cell in row] for row in rows]


def _cell_text(cell: object, mark: str) -> str:
    if isinstance(cell, bool):
        return str(int(cell))
    if not isinstance(cell, float):
        return str(cell)
    text = str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else repr(cell)
    # A fourth decimal says that 1.234 is not a thousand.
    return (f"{text}0" if text[-4:-3] == "." and "e" not in text else text).replace(".", mark)
