"""Describes one delivered file: its columns, likely keys and coverage, and its link to the main file."""

import re
from collections.abc import Sequence
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from pip_assets.formats.deliveries.delivery import Delivery
from pip_assets.formats.deliveries.options import find_column
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.keys import as_comparable_text, repeated_rows, row_codes
from pip_assets.ingest.profile.columns import add_values, outline
from pip_assets.ingest.profile.disclosure import Disclosure
from pip_assets.ingest.profile.record import Column, Coverage, Table

MAX_KEY_CANDIDATES = 8
MAX_KEY_COLUMNS = 3
MAX_KEYS = 3

_ID_ORDER = ("strata", "psu", "hhid", "pid")
_INTERVIEW = re.compile(r"(?i)interview|intv|visit|survey|enquete|entrevista|fieldwork|^(date|fecha)$")


def describe(name: str, path: str, delivery: Delivery, dictionary: Dictionary) -> Table:
    records = delivery.table
    columns = [outline(column, delivery, dictionary) for column in records.column_names]
    table = Table(name, path, delivery.format, records.num_rows, columns, notes=delivery.notes)
    table.keys = _likely_keys(records, columns)
    table.duplicate_rows = 0 if table.keys else repeated_rows(records, records.column_names)
    household = _household_columns(table)
    disclosure = Disclosure(row_codes(records, household) if household else None)
    for column in columns:
        add_values(column, delivery, dictionary, disclosure)
    table.coverage = _coverage(table, records, disclosure)
    if household:
        table.coverage.households = records.num_rows - repeated_rows(records, household)
    return table


def link(main: Table, main_records: pa.Table, table: Table, records: pa.Table) -> None:
    """By the first key, of either file, that both files have."""
    for candidate in (*main.keys, *table.keys):
        key, own = (
            [find_column(n, each.column_names) or "" for n in candidate] for each in (main_records, records)
        )
        if all(key) and all(own):
            parts = [
                as_comparable_text(main_records[one].combine_chunks(), records[other].combine_chunks())
                for one, other in zip(key, own, strict=True)
            ]
            ours, theirs = (pc.binary_join_element_wise(*side, "\0") for side in zip(*parts, strict=True))
            table.joins, table.orphans = key, table.rows - (pc.sum(pc.is_in(theirs, ours)).as_py() or 0)
            return


def sure_column(table: Table, field: str) -> Column | None:
    """The one column that is the field: the dictionary's name wins, and a synonym counts only alone."""
    for match in ("name", "synonym"):
        if found := [column for column in table.columns if (column.field, column.match) == (field, match)]:
            return found[0] if len(found) == 1 and found[0].role != "empty" else None
    return None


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
    """Households are often numbered within their cluster, and the key shows when."""
    hhid, pid = sure_column(table, "hhid"), sure_column(table, "pid")
    if hhid is None:
        return []
    key = next((key for key in table.keys if hhid.name in key), [hhid.name])
    above = {column.name for column in table.columns if column.field in _ID_ORDER and column is not pid}
    return [name for name in key if name in above]


def _coverage(table: Table, records: pa.Table, disclosure: Disclosure) -> Coverage:
    coverage = Coverage()
    dates = [
        c for c in table.columns if c.role == "date" and _INTERVIEW.search(f"{c.name}\n{c.label}".strip())
    ]
    dates = [column for column in dates if not pa.types.is_time(records[column.name].type)]
    if dates:
        months = pc.strftime(records[dates[0].name].combine_chunks(), "%Y-%m")
        shown, source = list(map(str, disclosure.common(months))), dates[0]
    elif year := sure_column(table, "year"):
        shown, source = [str(each.value) for each in year.common], year
    else:
        shown = []
    if shown:
        coverage.period, coverage.period_column = [shown[0], shown[-1]], source.name
    if urban := sure_column(table, "urban"):
        codes = dict(urban.recode)
        for code, area in ((1, "urban"), (0, "rural")):
            if rows := sum(each.rows for each in urban.common if codes.get(each.value) == code):
                coverage.areas[area] = rows
    if region := sure_column(table, "subnatid1"):
        coverage.regions = region.distinct
    if (weight := sure_column(table, "weight")) and weight.type != "text":
        coverage.weight_total = disclosure.total(records[weight.name].combine_chunks())
    return coverage
