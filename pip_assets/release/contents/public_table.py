"""A table of a release's public folder."""

from typing import NamedTuple

import pyarrow as pa

from pip_assets.formats.export import Format
from pip_assets.inventories.fields import Fields
from pip_assets.inventories.tables import Table
from pip_assets.release.frozen.manifest import Reference

# For those who have a spreadsheet, or Stata.
COPIES: tuple[Format, ...] = ("csv", "dta")


class PublicTable(NamedTuple):
    name: str
    description: str
    table: Table | pa.Table
    key: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()
    fields: Fields = ()  # They label the columns of its copies.
    copies: tuple[Format, ...] = ()  # The formats that it has besides Parquet.
