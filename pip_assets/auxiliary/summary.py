"""What a later run needs to know of a table whose file has not changed, without reading it again."""

from collections import defaultdict

from msgspec import Struct

from pip_assets.auxiliary.table import Table
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import digest

EVERY_COUNTRY = ""


class Summary(Struct, frozen=True):
    digests: dict[str, str]  # Of each country's rows, and under EVERY_COUNTRY of how any row is read.
    warnings: list[Finding]


def digests_of(table: Table, *shared: object) -> dict[str, str]:
    """Row numbers are left out, so that a new row leaves the other countries' digests as they are."""
    at, unclosed = table.columns[table.country_column], table.unclosed_cell()
    rows = defaultdict[str, list[object]](list)
    rows[EVERY_COUNTRY] += table.path.name, table.names, table.columns, table.numbers.meanings, shared
    for row in table.rows:
        code = str(row.cells[at]).strip().upper()
        # A row without a readable country may have been meant for any.
        own = rows[code if len(code) == 3 and code.isascii() and code.isalpha() else EVERY_COUNTRY]
        own.append((row.cells, row.misfit, unclosed[1] if unclosed and unclosed[0] == row.number else None))
    return {country: digest(repr(own)) for country, own in rows.items()}
