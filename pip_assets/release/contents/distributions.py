"""The tables of each output's bins and percentiles."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pip_assets.disclosure.bins import Bins
from pip_assets.disclosure.survey_year import Details
from pip_assets.estimates.query import Estimate
from pip_assets.formats.export import Format
from pip_assets.inventories.fields import key_of, types_of
from pip_assets.inventories.published_fields import BINS, PERCENTILES
from pip_assets.inventories.tables import arrow_schema
from pip_assets.lineup.distributions import Key
from pip_assets.release.contents.public_table import PublicTable
from pip_assets.release.frozen.manifest import Reference

_OF_SURVEYS = (Reference("pip_id", "surveys"),)
_COPIES: tuple[Format, ...] = ("dta",)  # They can be more rows than a spreadsheet opens.


def table_of_bins(
    surveys: Mapping[Key, Bins], models: Mapping[Key, Bins], ppp_year: int, min_households: int
) -> PublicTable:
    def columns(key: Key, bins: Bins) -> Sequence[Any]:
        rows = len(bins.share)
        households = pa.nulls(rows, pa.int64()) if bins.households is None else bins.households
        return *_repeated(key, rows), np.arange(1, rows + 1), households, *bins[:-1], np.full(rows, ppp_year)

    schema = arrow_schema(types_of(BINS))
    return PublicTable(
        "distributions",
        f"Each output's welfare in bins. One made from records has at least {min_households} households.",
        _stacked(schema, (columns(*each) for each in {**surveys, **models}.items())),
        key_of(BINS),
        () if models else _OF_SURVEYS,
        BINS,
        _COPIES,
    )


def table_of_percentiles(rows: Iterable[Estimate], details: Mapping[str, Details]) -> PublicTable:
    def columns(row: Estimate) -> Sequence[Any]:
        figures = details[row.pip_id].percentiles[row.reporting_level]
        about = row.pip_id, row.country_code, row.reporting_year, row.welfare_type, row.reporting_level
        count = len(figures[0])
        return *_repeated((*about, row.series, row.ppp_year), count), np.arange(1, count + 1), *figures

    levels = {
        (r.pip_id, r.reporting_level): r for r in rows if r.reporting_level in details[r.pip_id].percentiles
    }
    return PublicTable(
        "percentiles",
        "Each hundredth of the people, for each output and level that has deciles.",
        _stacked(arrow_schema(types_of(PERCENTILES)), map(columns, levels.values())),
        key_of(PERCENTILES),
        _OF_SURVEYS,
        PERCENTILES,
        _COPIES,
    )


def _repeated(values: Iterable[Any], rows: int) -> list[Any]:
    return [pa.repeat(value, rows) for value in values]


def _stacked(schema: pa.Schema, parts: Iterable[Sequence[Any]]) -> pa.Table:
    tables = (pa.table(dict(zip(schema.names, columns, strict=True)), schema=schema) for columns in parts)
    return pa.concat_tables([schema.empty_table(), *tables])
