"""Countries' names and regions, from two columns of the price framework that no stage uses."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pip_assets.auxiliary.files import find_tables
from pip_assets.auxiliary.header import Layout
from pip_assets.auxiliary.table import RowFault, Table
from pip_assets.model.errors import TableError

_PFW = Layout(
    required=("code", "surveyid_year", "survname"),
    optional=("ctryname", "region"),
    aliases={
        "code": ["country_code"],
        "survname": ["survey_acronym"],
        "ctryname": ["country_name"],
        "region": ["region_code"],
    },
)


class Country(NamedTuple):
    code: str
    name: str
    region: str = ""


def named_countries(auxiliary: Path, codes: Iterable[str]) -> dict[str, Country]:
    """In the order of their names. A country that the table does not name goes by its code."""
    known = {}
    # The gates report a faulty table.
    with suppress(TableError):
        pfw = Table(find_tables(auxiliary, None)[0]["pfw"], _PFW)
        for row in (row for row in pfw.rows if not row.misfit):
            with suppress(RowFault):
                name, region = (pfw.text(row, c) if c in pfw.columns else "" for c in _PFW.optional)
                if name or region:
                    code = pfw.country(row)
                    known[code] = Country(code, name or code, region)
    countries = (known.get(code) or Country(code, code) for code in set(codes))
    return {c.code: c for c in sorted(countries, key=lambda c: (c.name.casefold(), c.code))}
