"""Reads a Stata file into an Arrow table."""

from collections.abc import Callable, Sequence
from typing import Literal

import pyarrow as pa

from pip_assets.formats.stata.columns import decode_columns
from pip_assets.formats.stata.layout import LONG_TEXT, Cursor
from pip_assets.formats.stata.long_strings import read_long_strings
from pip_assets.formats.stata.readstat import read_with_pyreadstat
from pip_assets.formats.stata.structure import read_layout
from pip_assets.model.arrays import Array, ChunkedArray
from pip_assets.model.errors import UsageError

# Earlier formats have other codes for missing values.
FIRST_TUNED_RELEASE = 113


def read_stata(
    data: bytes | memoryview,
    name: str,
    select: Callable[[Sequence[str]], Sequence[str]] | None = None,
    reader: Literal["tuned", "pyreadstat"] = "tuned",
) -> pa.Table:
    """Decode the whole file `data`, which messages call `name`.

    `select` is given every column name and returns those to decode; the table keeps the file's order.
    Nothing refers to `data` afterwards, even after an error, so an mmap behind it can be closed.
    """
    with memoryview(data) as view:
        del data  # A traceback would keep this argument, and so the caller's mmap, in use.
        if reader not in ("tuned", "pyreadstat"):
            raise UsageError(f"{name}: there is no reader named {reader!r}. Choose tuned or pyreadstat.")
        layout = read_layout(Cursor.over(view, name))
        names = [column.name for column in layout.columns]
        wanted = set(names if select is None else select(names))
        columns = [column for column in layout.columns if column.name in wanted]
        if not columns:
            placeholder = pa.Array.from_buffers(pa.null(), layout.rows, [None])
            return pa.Table.from_arrays([placeholder], ["rows"]).select([])
        fixed = [column for column in columns if column.kind != LONG_TEXT]
        # pyreadstat fails on a long string that is not UTF-8, and blanks one that it cannot find.
        long_texts = [column for column in columns if column.kind == LONG_TEXT]
        arrays: dict[str, Array | ChunkedArray] = {}
        if long_texts:
            arrays |= read_long_strings(view, name, layout, long_texts)
        if fixed and reader == "tuned" and layout.release >= FIRST_TUNED_RELEASE:
            arrays |= decode_columns(view, layout, fixed)
        elif fixed:
            arrays |= read_with_pyreadstat(view, name, layout, fixed)
    return pa.Table.from_arrays([arrays[c.name] for c in columns], [c.name for c in columns])
