"""Picks out a sheet's data rows, and marks those with too many or too few cells."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from pip_assets.auxiliary.header import Header
from pip_assets.formats.sheets import Cells, Sheet, normal_name, text_of
from pip_assets.model.errors import TableError
from pip_assets.model.findings import Finding, Severity
from pip_assets.model.wording import and_more


class Row(Struct, frozen=True, gc=False):
    number: int  # As a spreadsheet shows it.
    cells: Cells
    misfit: str = ""  # Why the cells may not be under their headers.


def row_finding(
    path: Path, severity: Severity, code: str, row: int, text: str, key: str | None = None
) -> Finding:
    return Finding(severity, code, f"{path.name}, row {row}: {text}", key=key, file=path.name, line=row)


def data_rows(path: Path, sheet: Sheet, header: Header, country_at: int) -> tuple[list[Row], list[Finding]]:
    """The rows below the header, padded to its width, and findings about those passed over."""
    _refuse_data_above_header(path, sheet, country_at)
    findings: list[Finding] = []
    rows = _padded(path, _below_header(path, sheet, country_at, findings), header.names, findings)
    if not rows:
        text = "there are no rows under the header. Check that the whole table was saved."
        findings.append(row_finding(path, "warning", "auxiliary_table_empty", sheet.header + 1, text))
    return rows, findings


def _has_country(cells: Cells, at: int) -> bool:
    code = str(cells[at]).strip() if at < len(cells) else ""
    return len(code) == 3 and code.isalpha()


def _filled(cells: Cells) -> int:
    return sum(bool(text_of(cell)) for cell in cells)


def _refuse_data_above_header(path: Path, sheet: Sheet, country_at: int) -> None:
    for number, cells in enumerate(sheet.rows[: sheet.header], 1):
        if _has_country(cells, country_at) and _filled(cells) > 2:
            raise TableError(
                f"{path}, row {number}: there are data above the header, which is in row {sheet.header + 1}. "
                "Move the header back to the top; sorting may have moved it."
            )


def _below_header(path: Path, sheet: Sheet, country_at: int, findings: list[Finding]) -> list[Row]:
    names = [normal_name(cell) for cell in sheet.rows[sheet.header]]
    rows = []
    for number, cells in enumerate(sheet.rows[sheet.header + 1 :], sheet.header + 2):
        if _has_country(cells, country_at):
            rows.append(Row(number, cells))
        elif not any(cells) or (texts := [normal_name(cell) for cell in cells]) == names:
            continue
        elif _filled(cells) == 1:
            text = "the row has a single cell, so it is taken for a comment."
            findings.append(row_finding(path, "note", "auxiliary_row_skipped", number, text))
        elif names[country_at] in texts:
            raise TableError(
                f"{path}, row {number}: a second header differs from the one in row {sheet.header + 1}. "
                "Put all rows under one header."
            )
        elif _filled(cells):
            rows.append(Row(number, cells))
    return rows


def _padded(path: Path, rows: list[Row], names: Sequence[str], findings: list[Finding]) -> list[Row]:
    """Pads the rows, and marks those whose values would be read from the wrong column."""
    named = max(at for at, name in enumerate(names) if name) + 1
    widths = Counter(len(row.cells) for row in rows)
    usual = max(sorted(widths), key=widths.__getitem__, default=named)
    # Some programs end every row with a separator.
    ends_blank = set(widths) == {len(names) + 1} and not any(row.cells[-1] for row in rows)
    width = usual if named <= usual <= len(names) or ends_blank else named
    if set(widths) <= {width}:
        return rows
    short = [row for row in rows if len(row.cells) < width]
    # Others leave out the blanks at the end of every row.
    trimmed = len(short) > 1 and len(widths) > 1 and all(row.cells[-1] for row in rows)
    if trimmed:
        text = f"this row {and_more(len(short) - 1)} are short, and are read as ending in blank cells."
        findings.append(row_finding(path, "warning", "auxiliary_rows_short", short[0].number, text))
    fitted = []
    for row in rows:
        lacking, misfit = width - len(row.cells), ""
        if lacking < 0 or (lacking and not trimmed):
            cure = "Complete the row." if lacking > 0 else "Quote any cell that holds the separator."
            misfit = f"{width} cells are expected, and the row has {len(row.cells)}. {cure}"
        fitted.append(Row(row.number, [*row.cells, *[""] * lacking], misfit))
    return fitted
