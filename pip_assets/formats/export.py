"""Exports a table as a Stata, Parquet or CSV file."""

import codecs
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pip_assets.formats.atomic import as_store_error, replacing
from pip_assets.formats.parquet import write_parquet
from pip_assets.formats.progress import report
from pip_assets.formats.spill import row_slices
from pip_assets.formats.stata.variable import Variable
from pip_assets.formats.zoned_times import unzoned
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.columns import AnyTable, Columns
from pip_assets.model.errors import StoreError, UsageError
from pip_assets.model.wording import CONTROL_CHARACTERS, visible

Format = Literal["dta", "parquet", "csv"]
_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^[+\-][0-9]+(\.[0-9]+)?$"


def write_table(
    table: AnyTable,
    path: Path,
    format: Format,
    variables: Mapping[str, Variable] = {},
    originals: Sequence[Path] = (),
) -> None:
    """Writes the file atomically. Raises `UsageError` for a place or format that does not work.

    `variables` label a Stata file's columns. The file is no more readable than its `originals`.
    """
    writers: dict[str, Callable[[AnyTable, BinaryIO], None]] = {
        "dta": partial(_write_dta, variables=variables),
        "parquet": _write_parquet,
        "csv": write_csv,
    }
    if format not in writers:
        raise UsageError(f"{path}: there is no format named {format!r}. Choose dta, parquet or csv.")
    try:
        with as_store_error(path):
            _check_destination(path)
            with replacing(path, originals) as new:
                report(f"Writing {table.num_rows:,} rows to {path.name}")
                writers[format](table if format == "parquet" else _flat(table, path, format), new.file)
    except StoreError as error:
        if error.error_type != StoreError.error_type:  # It is about the store or the temporary folder.
            raise
        raise UsageError(str(error)) from error  # The user chose the place.


def _check_destination(path: Path) -> None:
    if path.is_dir():
        raise UsageError(f"{path}: it is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise UsageError(f"{path}: its folder does not exist. Create it, or choose another place.")


def _flat(table: AnyTable, path: Path, format: str) -> Columns:
    """Refuses a nested column as it is made, since only then is its type known."""
    columns = Columns.of(table)

    def checked(name: str) -> ChunkedArray:
        if pa.types.is_nested((column := columns[name]).type):
            raise UsageError(
                f"{path}: column {name} holds several values a row, which {format} cannot. Choose parquet."
            )
        return column

    return columns.adding({name: partial(checked, name) for name in columns.column_names})


def _write_dta(table: AnyTable, file: BinaryIO, variables: Mapping[str, Variable]) -> None:
    from pip_assets.formats.stata.write import write_stata  # It imports pandas.

    write_stata(table, file, variables)


def _write_parquet(table: AnyTable, file: BinaryIO) -> None:
    write_parquet(table, file.write)


def write_csv(table: AnyTable, file: BinaryIO) -> None:
    file.write(codecs.BOM_UTF8)  # Without it, Excel takes the file for a Windows code page.
    names: list[Any] = kept_as_text(pa.array(table.column_names, pa.string())).to_pylist()
    for at, rows in enumerate(row_slices(Columns.of(table))):
        part = pa.Table.from_arrays([_csv_column(column) for column in rows.columns], names)
        pyarrow.csv.write_csv(part, file, pyarrow.csv.WriteOptions(include_header=not at))


def _csv_column(column: ChunkedArray) -> Array | ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_boolean(column.type):
        # R takes true and false for text, and Stata any word.
        return column.cast(pa.int8())
    if pa.types.is_floating(column.type):
        # Readers parse to doubles, and the shortest digits of a float32 name another double.
        return column.cast(pa.float64())
    if column.type in (pa.string(), pa.large_string()):
        return kept_as_text(column)
    return unzoned(column)


def kept_as_text(texts: Array | ChunkedArray) -> Array | ChunkedArray:
    """Puts an apostrophe before each text that a spreadsheet would run as a formula.

    Spells out control characters too, as CSV is also printed.
    """
    if pc.any(pc.match_substring_regex(texts, CONTROL_CHARACTERS)).as_py():
        cells: list[Any] = texts.to_pylist()
        texts = pa.array([cell and visible(cell) for cell in cells], texts.type)
    starts_formula = pc.match_substring_regex(texts, _FORMULA_START)
    if not pc.any(starts_formula).as_py():
        return texts
    is_formula = pc.and_not(starts_formula, pc.match_substring_regex(texts, _SIGNED_NUMBER))
    return pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
