"""Registries: CSV files that both pip-assets and people edit. Columns that people add are kept."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path

from pip_assets.formats.atomic import as_store_error, make_folder, write_atomically
from pip_assets.formats.delimited import to_csv
from pip_assets.formats.permissions import share_with_team
from pip_assets.formats.sheets import Cells, Sheet, normal_name, read_sheets, text_of
from pip_assets.ingest.paths import REGISTRY
from pip_assets.model.errors import NewerFormatError, StoreError, TableError
from pip_assets.model.wording import visible

FORMAT_VERSION = 1
VERSION_COLUMN = "file_version"

# A spreadsheet would run these as formulas, and R takes NA for a missing value.
_NEEDS_APOSTROPHE = re.compile(r"'*(?:\s*[=+\-@]|NA\Z)")
_SIGNED_NUMBER = re.compile(r"[+\-](?:[0-9]+(?:\.[0-9]+)?)")
LOCK_WAIT_SECONDS = 30


class Row(dict[str, str]):
    """Text by column. A missing value is empty."""

    number = 0  # As a spreadsheet shows it.

    def __missing__(self, column: str) -> str:
        return ""


@dataclass(frozen=True)
class Registry:
    """The columns of one kind of registry, and how it is read and written."""

    columns: Sequence[str]
    required: Sequence[str]

    def read(self, path: Path) -> list[Row]:
        """The rows of a file; none if it is absent. Raises `TableError`."""
        if not path.exists():
            if path.is_symlink() and not (target := path.parent / path.readlink()).parent.is_dir():
                raise TableError(f"{path} is a link to {target}, whose folder is missing. Connect its drive.")
            return []
        sheet = max(read_sheets(path, self.score), key=lambda sheet: sheet.score)
        if sheet.is_empty:
            # We always write the headings, so this is a save that failed.
            raise TableError(f"{path} is empty. Restore it from a backup, or delete it to start afresh.")
        rows = self.rows(str(path), sheet)
        for row in rows:
            row.update({column: _unescaped(text) for column, text in row.items()})
        return rows

    def write(self, path: Path, rows: Iterable[Mapping[str, str]]) -> None:
        versioned = [{**row, VERSION_COLUMN: str(FORMAT_VERSION)} for row in rows]
        added = [column for row in versioned for column in row if column != VERSION_COLUMN]
        columns = list(dict.fromkeys([*self.columns, *added, VERSION_COLUMN]))
        table = [columns, *([row.get(column, "") for column in columns] for row in versioned)]
        # Without the byte order mark, Excel takes the file for a Windows code page.
        write_atomically(path, to_csv(map(_escaped, row) for row in table).encode("utf-8-sig"))

    def score(self, cells: Cells) -> int:
        """How many of the columns a row names."""
        return len({normal_name(cell) for cell in cells} & {normal_name(column) for column in self.columns})

    def rows(self, place: str, sheet: Sheet) -> list[Row]:
        """The filled rows below a sheet's header. `place` names the sheet in messages."""
        if sheet.is_empty:
            return []
        names = self._names(place, sheet)
        rows = []
        for number, cells in enumerate(sheet.rows[sheet.header + 1 :], sheet.header + 2):
            texts = [cell_text(cell) for cell in cells]
            if any(texts) and self.score(texts) < max(sheet.score, 2):  # A header may be repeated.
                row = Row((name, text) for name, text in zip(names, texts, strict=False) if name)
                row.number = number
                # Notes beside the table have no heading, but they are somebody's work.
                headless = (at for at in range(len(texts)) if texts[at] and not any(names[at : at + 1]))
                row.update({f"column_{at + 1}": texts[at] for at in headless})
                _check(f"{place}, row {number}", row)
                rows.append(row)
        return rows

    def _names(self, place: str, sheet: Sheet) -> list[str]:
        known = {normal_name(column): column for column in (*self.columns, VERSION_COLUMN)}
        names = [known.get(normal_name(cell), _unescaped(text_of(cell))) for cell in sheet.rows[sheet.header]]
        if missing := [column for column in self.required if column not in names]:
            raise TableError(f"{place} has no column {', '.join(missing)}. Put its heading back.")
        if twice := [name for at, name in enumerate(names) if name and name in names[:at]]:
            raise TableError(f"{place} has two columns named {twice[0]}. Remove or rename one.")
        return names


def cell_text(cell: object) -> str:
    if isinstance(cell, datetime) and cell.time() == time():
        cell = cell.date()
    return text_of(cell).replace("\r\n", "\n")


def _check(place: str, row: Row) -> None:
    version = re.match(r"\d{1,9}", row.pop(VERSION_COLUMN, ""))
    if version and int(version[0]) > FORMAT_VERSION:
        raise NewerFormatError(
            f"{place} has {VERSION_COLUMN} {version[0]}, and this pip-assets reads {FORMAT_VERSION}. "
            "Upgrade pip-assets."
        )
    # Writing the file back would make the loss of its accents permanent.
    if any("\ufffd" in text for text in (*row, *row.values())):
        raise TableError(f'{place} has letters that are not in UTF-8. Save the file as "CSV UTF-8".')


def _escaped(text: str) -> str:
    text = visible(text.replace("\ufffd", "?").replace("\0", ""))
    return f"'{text}" if _NEEDS_APOSTROPHE.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def _unescaped(text: str) -> str:
    if text == "NA":
        return ""
    return text[1:] if text.startswith("'") and _NEEDS_APOSTROPHE.match(text) else text


@contextmanager
def editing_registries(root: Path) -> Iterator[None]:
    """A lock to hold from reading a registry to writing it, so that no colleague's change is lost."""
    from filelock import FileLock, Timeout

    path = root / REGISTRY / ".lock"
    with as_store_error(path):
        make_folder(path.parent)
        try:
            held = FileLock(path, timeout=LOCK_WAIT_SECONDS, is_singleton=True).acquire()
        except Timeout:
            raise StoreError(
                f"Another command has been editing {path.parent} for {LOCK_WAIT_SECONDS} seconds. "
                "Let it finish, then try again."
            ) from None
    with held:
        share_with_team(path)
        yield
