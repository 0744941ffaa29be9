"""Describes one delivered file: its columns, likely keys and coverage, and its link to the main file."""

import re
from collections.abc import Sequence
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.disclosure.deliveries import ColumnValues
from pip_assets.disclosure.policy import Policy
from pip_assets.formats.deliveries.delivery import Delivery
from pip_assets.formats.deliveries.options import find_column
from pip_assets.ingest.codebook.assignment import best_match
from pip_assets.ingest.codebook.codebook_file import Column, Coverage, Table
from pip_assets.ingest.codebook.columns import add_values, count_column
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.harmonise.keys import count_orphans, join_codes, key_codes, repeated_rows

MAX_KEY_CANDIDATES = 8
MAX_KEY_COLUMNS = 3
MAX_KEYS = 3

_ID_ORDER = ("strata", "psu", "hhid", "pid")
_INTERVIEW = re.compile(r"(?i)interview|intv|visit|survey|enquete|entrevista|fieldwork|^(date|fecha)$")


def describe(name: str, path: str, delivery: Delivery, dictionary: Dictionary, policy: Policy) -> Table:
    records = delivery.table
    columns = [count_column(column, delivery, dictionary) for column in records.column_names]
    table = Table(name, path, delivery.format, records.num_rows, columns, notes=delivery.notes)
    table.keys = _likely_keys(records, columns)
    table.duplicate_rows = 0 if table.keys else repeated_rows(records, records.column_names)
    household = _household_columns(table)
    households = pa.array(key_codes([records[name] for name in household])) if household else None
    disclosure = ColumnValues(policy, households)
    for column in columns:
        add_values(column, delivery, dictionary, disclosure)
    table.coverage = _coverage(table, records, disclosure)
    table.coverage.households = None if households is None else len(households.unique())
    return table


def link(main: Table, main_records: pa.Table, table: Table, records: pa.Table) -> None:
    """Notes how a table joins the main one: by the first key, of either, whose columns both have."""
    for candidate in (*main.keys, *table.keys):
        key, own = (
            [find_column(n, each.column_names) or "" for n in candidate] for each in (main_records, records)
        )
        if all(key) and all(own):
            ours, theirs = join_codes([main_records[name] for name in key], [records[name] for name in own])
            table.joins, table.orphans = key, count_orphans(ours, theirs)
            return


def _column_of(table: Table, field: str) -> Column | None:
    column = best_match([column for column in table.columns if column.field == field])
    return column if column and column.role != "empty" else None


def _likely_keys(records: pa.Table, columns: Sequence[Column]) -> list[list[str]]:
    def rank(column: Column) -> int:
        return _ID_ORDER.index(column.field) if column.field in _ID_ORDER else len(_ID_ORDER)

    named = sorted((column for column in columns if column.role == "identifier"), key=rank)
    candidates = [column.name for column in named if not column.missing and column.type != "number"]
    keys: list[list[str]] = []
    for size in range(1, MAX_KEY_COLUMNS + 1):
        for key in combinations(candidates[:MAX_KEY_CANDIDATES], size):
            if not any(set(smaller) <= set(key) for smaller in keys) and not repeated_rows(records, key):
                keys.append(list(key))
    standard = {column.name for column in named if column.field in _ID_ORDER}
    return sorted(keys, key=lambda key: not standard.issuperset(key))[:MAX_KEYS]


def _household_columns(table: Table) -> list[str]:
    """The columns that identify a household, with its cluster if the key shows that to be needed."""
    hhid, pid = _column_of(table, "hhid"), _column_of(table, "pid")
    if hhid is None:
        return []
    key = next((key for key in table.keys if hhid.name in key), [hhid.name])
    above = {column.name for column in table.columns if column.field in _ID_ORDER and column is not pid}
    return [name for name in key if name in above]


def _coverage(table: Table, records: pa.Table, disclosure: ColumnValues) -> Coverage:
    coverage = Coverage()
    dates = [c for c in table.columns if c.role == "date" and not pa.types.is_time(records[c.name].type)]
    if dates := [column for column in dates if _INTERVIEW.search(f"{column.name}\n{column.label}".strip())]:
        # Arrow's strftime needs a time zone database, which Windows lacks.
        days = records[dates[0].name].combine_chunks().cast(pa.date32()).cast(pa.string())
        months = pc.utf8_slice_codeunits(days, 0, len("YYYY-MM"))
        shown, source = list(map(str, disclosure.common(months))), dates[0]
    elif year := _column_of(table, "year"):
        shown, source = [str(each.value) for each in year.common], year
    else:
        shown = []
    if shown:
        coverage.period, coverage.period_column = [shown[0], shown[-1]], source.name
    if urban := _column_of(table, "urban"):
        codes = dict(urban.recode)
        for code, area in ((1, "urban"), (0, "rural")):
            if rows := sum(each.rows for each in urban.common if codes.get(each.value) == code):
                coverage.areas[area] = rows
    if region := _column_of(table, "subnatid1"):
        coverage.regions = region.distinct
    if (weight := _column_of(table, "weight")) and weight.type != "text":
        coverage.weight_total = disclosure.total(records[weight.name].combine_chunks())
    return coverage
