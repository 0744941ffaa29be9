"""What each route answers. Nothing here knows of HTTP."""

from collections.abc import Callable
from functools import cached_property

import msgspec
import numpy as np
import pyarrow as pa

from pip_assets.api import about, grouped
from pip_assets.api.auxiliary import auxiliary_table
from pip_assets.api.catalog import Catalog, Listing, Version
from pip_assets.api.columns import numbers, with_numbers
from pip_assets.api.countries import country_figures
from pip_assets.api.formats import FORMATS, to_json
from pip_assets.api.groups import group_figures, groupings
from pip_assets.api.parameters import Parameters, Refusal
from pip_assets.api.release import Release
from pip_assets.estimates.query import DECILES

_DECIMALS = 12
_OF_WEBSITE = (
    *("cp-", "hp-", "pc-", "ui_", "cache-", "data-", "wld-lineup-year", "survey-metadata"),
    *("poverty-lines", "indicators", "decomposition-vars"),
)


class Call:
    """One request. It looks at the folder, and opens a release, only if its route needs that."""

    def __init__(self, catalog: Catalog, asked: Parameters) -> None:
        self._catalog, self.asked = catalog, asked

    @cached_property
    def listing(self) -> Listing:
        return self._catalog.listing()

    @property
    def version(self) -> Version:
        return self.listing.chosen(self.asked)

    @property
    def release(self) -> Release:
        return self._catalog.open(self.version)

    @property
    def format(self) -> str:
        return self.asked.choice("format", FORMATS, "json")


def _pip(call: Call) -> pa.Table:
    release = call.release
    if call.asked.choice("group_by", groupings(release), "none") != "none":
        return _pip_grp(call)
    return _rounded(country_figures(release, call.asked))


def _pip_grp(call: Call) -> pa.Table:
    return _rounded(group_figures(call.release, call.asked))


def _grouped_stats(call: Call) -> object:
    """In JSON it is one object, with the deciles as a list."""
    table = grouped.grouped_stats(call.asked)
    if call.format != "json":
        return table
    [row] = msgspec.json.decode(to_json(table))
    deciles = [row.pop(name) for name in DECILES]
    return {name: [value] for name, value in row.items()} | {"deciles": deciles}


def _rounded(table: pa.Table) -> pa.Table:
    """A CPI can be smaller than the last decimal, and a count has none to lose."""
    names = [f.name for f in table.schema if f.type == pa.float64() and f.name != "cpi"]
    values = np.array([numbers(table, name) for name in names])
    values = np.where(np.abs(values) < 1000, values.round(_DECIMALS), values)
    return with_numbers(table, dict(zip(names, values, strict=True)))


# Their reply depends on nothing but the request and its release, so that is what their ETag is made of.
OF_RELEASE: dict[str, Callable[[Call], object]] = {
    "pip": _pip,
    "pip-grp": _pip_grp,
    "aux": lambda call: auxiliary_table(call.release, call.asked),
    "valid-years": lambda call: about.valid_years(call.release),
    "version": lambda call: about.versions([call.version]),
}
ROUTES = OF_RELEASE | {
    "health-check": lambda _: ["PIP API is running"],
    "versions": lambda call: about.versions(call.listing.versions),
    "valid-params": lambda call: about.valid_params(call.listing, call.release, call.asked),
    "pip-info": lambda call: about.pip_info(call.listing),
    "citation": lambda call: about.citation(call.version),
    "grouped-stats": _grouped_stats,
    "lorenz-curve": lambda call: grouped.lorenz_curve(call.asked),
    "regression-params": lambda call: grouped.regression_params(call.asked),
}


def answer(route: str, call: Call) -> tuple[bytes, str]:
    """The reply's body and content type. What is no table is JSON in any format."""
    if route not in ROUTES:
        raise no_route(route)
    format = FORMATS[call.format]
    with np.errstate(all="ignore"):  # A figure that is undefined, as at a line of 0, is blank.
        found = ROUTES[route](call)
    if isinstance(found, pa.Table):
        return format.write(found), format.content_type
    return msgspec.json.encode(found), FORMATS["json"].content_type


def no_route(route: str) -> Refusal:
    if route.startswith(_OF_WEBSITE):
        message = (
            "This route serves PIP's website or its country profiles, whose tables are in no release. Ask "
            "`pip` for countries, and `pip-grp` for regions."
        )
    else:
        message = "There is no such route. Put one of the valid ones after /pip/v1/."
    return Refusal("route", message, sorted(ROUTES))
