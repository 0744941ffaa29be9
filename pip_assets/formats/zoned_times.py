"""Turns times with a zone into text. Arrow would look the zone up in a database that Windows lacks."""

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.model.arrays import Array, ChunkedArray


def unzoned(column: Array | ChunkedArray) -> Array | ChunkedArray:
    """Times with a zone as text in UTC, and any other column as it is."""
    if not (pa.types.is_timestamp(column.type) and column.type.tz):
        return column
    in_utc = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
    return pc.replace_substring_regex(in_utc, "^.+$", r"\0Z")
