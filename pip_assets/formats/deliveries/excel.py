"""Excel workbooks."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from pip_assets.formats.deliveries.column_types import numerals_for, reads_points
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError, Header
from pip_assets.formats.deliveries.grids import (
    EVIDENCE_ROWS,
    Row,
    Start,
    cells_from_rows,
    find_start,
    to_delivery,
    top_rows,
)
from pip_assets.formats.deliveries.naming import chosen
from pip_assets.formats.deliveries.options import ReadOptions, find_column, name_key
from pip_assets.formats.deliveries.workbook_top import top_of_workbook
from pip_assets.formats.workbooks import MAX_UNPACKED_BYTES, is_workbook, read_workbook
from pip_assets.model.errors import TableError

Sheets = Mapping[str, Sequence[Sequence[object]]]


def xlsx_header(file: BinaryIO, name: str, options: ReadOptions) -> Header:
    try:
        data = top_of_workbook(file, top_rows(options))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise DeliveryError(f"{name} is cut off, damaged or not an .xlsx workbook. Save it again.") from None
    return _choose_sheet(name, _sheets(name, data), options)[1].header(options)


def read_xlsx(path: Path, options: ReadOptions) -> Delivery:
    with path.open("rb") as file:
        sheets = _sheets(path.name, file.read(MAX_UNPACKED_BYTES + 1))
    title, start = _choose_sheet(path.name, sheets, options)
    names = chosen(path.name, start.header(options), options)
    records = sheets[title][start.first_record :]
    # Only what was typed as text shows which marks the typist uses.
    typed = [cell for row in records[:EVIDENCE_ROWS] for cell in row if isinstance(cell, str)]
    mark = "." if reads_points(numerals_for(lambda: typed, options.decimal, None)) else ","
    cells = cells_from_rows(path.name, _as_text(records, mark), start, list(names))
    cells.evidence = typed
    return to_delivery(cells, start, names, options, None)


def _sheets(name: str, data: bytes) -> Sheets:
    if len(data) > MAX_UNPACKED_BYTES or not is_workbook(data):
        raise DeliveryError(
            f"{name} is not an Excel workbook of up to {MAX_UNPACKED_BYTES // 10**6} MB. "
            "Check `format`, or save it as CSV."
        )
    try:
        return read_workbook(Path(name), data)
    except TableError as error:
        raise DeliveryError(str(error)) from None


def _choose_sheet(file: str, sheets: Sheets, options: ReadOptions) -> tuple[str, Start]:
    """The named sheet, or else the only one that has the expected columns or the widest table."""
    tops = {title: _as_text(rows[: top_rows(options)]) for title, rows in sheets.items()}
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


def _are_alike(one: Start, other: Start) -> bool:
    """As are the parts of one table, such as its urban and its rural records."""
    fewer, more = sorted((set(map(name_key, each.own_names)) - {""} for each in (one, other)), key=len)
    return len(fewer & more) >= max(3, 0.75 * len(fewer))


def _as_text(rows: Sequence[Sequence[object]], mark: str = ".") -> list[Row]:
    return [[cell if type(cell) is str else _cell_text(cell, mark) for cell in row] for row in rows]


def _cell_text(cell: object, mark: str) -> str:
    if isinstance(cell, bool):
        return str(int(cell))
    if not isinstance(cell, float):
        return str(cell)
    text = str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else repr(cell)
    # A fourth decimal says that 1.234 is not a thousand.
    return (f"{text}0" if text[-4:-3] == "." and "e" not in text else text).replace(".", mark)
