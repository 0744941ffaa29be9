"""Checks a table against its columns in the field dictionary, with pandera."""

from collections.abc import Iterator

import pandas as pd
import pandera.pandas as pandera
import pyarrow as pa

from pip_assets.inventories.fields import Field, Fields, types_of
from pip_assets.inventories.tables import arrow_schema


def pandera_schema(fields: Fields) -> pandera.DataFrameSchema:
    """For a frame with Arrow's types. It allows further columns, such as those of a source's catalog."""
    types = arrow_schema(types_of(fields))
    return pandera.DataFrameSchema(
        {
            # Blanks are among the checks, since `nullable=False` would keep a copy of each failing row.
            field.name: pandera.Column(
                pd.ArrowDtype(types.field(field.name).type), list(_checks(field)), nullable=True
            )
            for field in fields
        }
    )


def schema_problems(table: pa.Table, fields: Fields) -> Iterator[str]:
    """A phrase for each column that is missing, of another type, or holds a value that it should not."""
    if repeated := {name for name in table.column_names if table.column_names.count(name) > 1}:
        yield f"the column {min(repeated)} is there twice"
        return
    schema, frame = pandera_schema(fields), table.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    try:
        schema.validate(frame, lazy=True, inplace=True)
    except pandera.errors.SchemaErrors as errors:
        for error in errors.schema_errors:
            if error.reason_code.name == "COLUMN_NOT_IN_DATAFRAME":
                yield f"the column {error.failure_cases} is missing"
            elif error.reason_code.name == "WRONG_DATATYPE":
                name, wanted = error.schema.name, error.schema.dtype.type.pyarrow_dtype
                yield f"the column {name} holds {table[name].type}, not {wanted}"
            else:
                yield f"the column {error.schema.name} {error.check.error}"


def _checks(field: Field) -> Iterator[pandera.Check]:
    """Each returns one boolean: checks of single values are six times slower when many fail."""
    if not field.nullable:
        yield pandera.Check(lambda column: not column.hasnans, ignore_na=False, error="has blanks")
    if field.allowed:
        yield pandera.Check(
            lambda column: set(column.dropna().unique()) <= set(field.allowed),
            ignore_na=False,
            error=f"has a value other than {', '.join(field.allowed)}",
        )
