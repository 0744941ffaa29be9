"""The pandera schema of each table of a release, made from what its manifest states."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.inventories.schemas import typed_column, typed_schema, unique_key
from pip_assets.model.columns import Columns, is_coded, whole
from pip_assets.model.errors import UsageError
from pip_assets.model.findings import Finding
from pip_assets.quality.validation.schema import Rule, Schema
from pip_assets.release.frozen.manifest import MISSING_TEXTS, ReleaseError, TableLayout, read_manifest


def release_schema(folder: str | os.PathLike[str], table: str) -> Schema:
    """The pandera schema of a public table of the release in `folder`, or of one file of its `microdata`."""
    manifest = read_manifest(Path(folder))
    layouts = {**manifest.tables, "microdata": manifest.microdata}
    if table not in layouts:
        raise UsageError(f"{manifest.name} has no table {table}. Choose one of {', '.join(layouts)}.")
    return layout_schema(layouts[table])


def layout_schema(layout: TableLayout) -> Schema:
    """Each rule has the name of its clause of the contract."""
    columns = {name: typed_column(_arrow_type(kind), [_NULLS_ONLY]) for name, kind in layout.columns.items()}
    return typed_schema(
        layout.path, columns, [unique_key("keys", layout.key)] if layout.key else [], strict=True
    )


def _arrow_type(name: str) -> pa.DataType:
    if name == "string":  # pandas keeps that name for a type of its own.
        return pa.string()
    try:
        return cast(pd.ArrowDtype, pd.ArrowDtype.construct_from_string(f"{name}[pyarrow]")).pyarrow_dtype
    except (TypeError, NotImplementedError):
        raise ReleaseError(
            f"The manifest names the type {name}, which we do not know. Copy the release again."
        ) from None


def _spelt_missing(table: Columns, name: str) -> Iterator[Finding]:
    column: Any = table[name]
    if column.null_count == len(column):
        return
    if is_coded(column.type):
        spelt = pc.is_in(
            pc.utf8_trim_whitespace((column := whole(column)).dictionary), pa.array(MISSING_TEXTS)
        )
        found = spelt.true_count and spelt.take(column.indices).true_count
    elif column.type == pa.string():
        found = pc.any(pc.is_in(pc.utf8_trim_whitespace(column), pa.array(MISSING_TEXTS))).as_py()
    else:
        found = pa.types.is_floating(column.type) and pc.any(pc.is_nan(column)).as_py()
    if found:
        yield Finding("error", "missing_values", f"the column {name} has text or NaN in place of a null")


_NULLS_ONLY = Rule(
    "missing_values", "must have a null for a missing value, never NaN or text such as NA", _spelt_missing
)
