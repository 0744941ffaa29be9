"""Writes a codebook as a page of Markdown."""

import re
from collections.abc import Iterator

from pip_assets.disclosure.deliveries import ROWS_OF_A_HOUSEHOLD
from pip_assets.disclosure.policy import Policy
from pip_assets.ingest.codebook.codebook_file import Codebook, Column, Table
from pip_assets.model.wording import counted, visible

_MARKUP = re.compile(r"[\\`*\[\]<>|&!#~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)")
_HEADINGS = "| Column | Label | Type | Missing | Distinct | Standard field | Values |"


def codebook_page(codebook: Codebook, policy: Policy) -> str:
    least = policy.min_households
    privacy = (
        f"This page shows no minimum, maximum or identifier. A value appears only when {least} households "
        f"share it, or {least * ROWS_OF_A_HOUSEHOLD} rows where households cannot be told apart. Quartiles "
        "and totals have 2 significant digits."
    )
    lines = [f"# Codebook of {_escaped(codebook.dataset)}", "", privacy]
    for table in codebook.tables:
        lines += ["", f"## {_escaped(table.file)}", ""]
        lines += [f"- {_escaped(fact)}" for fact in table_facts(table)]
        lines += ["", _HEADINGS, "|---" * 7 + "|"]
        for column in table.columns:
            counts = f"{column.missing:,}", f"{column.distinct:,}"
            cells = (column.name, column.label, column.type, *counts, field_text(column), values_text(column))
            lines.append(f"| {' | '.join(map(_escaped, cells))} |")
    return "\n".join(lines) + "\n"


def table_facts(table: Table) -> Iterator[str]:
    yield f"Size: {table.rows:,} rows and {len(table.columns):,} columns, as {table.format}"
    yield f"Likely keys: {'; '.join(' + '.join(key) for key in table.keys) or 'none found'}"
    if table.duplicate_rows:
        yield f"Rows that are exact copies of others: {table.duplicate_rows:,}"
    if coverage := coverage_text(table):
        yield f"Coverage: {coverage}"
    if table.joins:
        yield f"Joins the main file by {' + '.join(table.joins)}; orphans: {table.orphans:,}"
    yield from table.notes


def coverage_text(table: Table) -> str:
    coverage = table.coverage
    parts = [
        " to ".join(dict.fromkeys(coverage.period)),
        f"{coverage.households:,} households" if coverage.households else "",
        counted(coverage.regions, "region") if coverage.regions else "",
        *(f"{rows / table.rows:.0%} of rows {area}" for area, rows in coverage.areas.items()),
        f"weights that add up to about {_number(coverage.weight_total)}" if coverage.weight_total else "",
    ]
    return "; ".join(filter(None, parts))


def field_text(column: Column) -> str:
    return f"{column.field}?" if column.match == "possible" else column.field


def values_text(column: Column) -> str:
    parts = [
        f"{each.value}{f' {each.label}' if each.label else ''} ({each.rows:,})" for each in column.common
    ]
    if column.quartiles:
        parts.append(f"quartiles {' / '.join(map(_number, column.quartiles))}")
    if column.missing_codes:
        parts.append(f"perhaps missing: {', '.join(map(str, column.missing_codes))}")
    if column.rare_rows:
        parts.append(f"rare values ({column.rare_rows:,})")
    if column.not_numbers:
        parts.append(f"mostly numbers; words ({column.not_numbers:,})")
    return "; ".join(parts) or ("all missing" if column.role == "empty" else f"{column.role}, not shown")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value.is_integer() else f"{value:g}"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(visible(text).split()))
