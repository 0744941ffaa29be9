"""The names of a file's columns, and which of them to read."""

from collections import Counter
from collections.abc import Sequence

from pip_assets.formats.deliveries.delivery import DeliveryError, Header
from pip_assets.formats.deliveries.options import ReadOptions, name_key

MAX_COLUMNS = 50_000


def header_of(own: Sequence[str], options: ReadOptions) -> Header:
    """A column without a name is `column_N`, by its position."""
    names = options.names or [" ".join(name.split()) or f"column_{n}" for n, name in enumerate(own, start=1)]
    return Header(list(names), len(own))


def chosen(file: str, header: Header, options: ReadOptions) -> dict[int, str]:
    """The position and name of each column to read."""
    if header.physical_columns > MAX_COLUMNS:
        raise DeliveryError(f"{file} is over the limit of {MAX_COLUMNS:,} columns. Remove those not needed.")
    if len(header.columns) != header.physical_columns:
        raise DeliveryError(
            f"{file} has {header.physical_columns} columns, but the dataset file names "
            f"{len(header.columns)}. Give one name for each column."
        )
    wanted = None if options.columns is None else set(map(name_key, options.columns))
    picked = {n: name for n, name in enumerate(header.columns) if wanted is None or name_key(name) in wanted}
    for name, count in Counter(picked.values()).items():
        if count > 1:
            raise DeliveryError(f"{file} has {count} columns named {name}. Rename them, or set `col_names`.")
    return picked
