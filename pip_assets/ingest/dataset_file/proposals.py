"""What `dataset scaffold` proposes beyond the dictionary: new fields, and files to stack."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from pip_assets.config.dataset_checks import OWN_WELFARE
from pip_assets.config.dataset_parts import STACKED_FILE
from pip_assets.config.value_types import FIELD_NAME
from pip_assets.ingest.codebook.assignment import CodebookColumn, FieldAssignment
from pip_assets.ingest.codebook.codebook_file import Column, Table
from pip_assets.ingest.codebook.matching import names_a_line, plain_name
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.paths import safe_name
from pip_assets.stages.recode import RECODE_SOURCES
from pip_assets.stages.recode_spec import QUANTILES

MOST_GROUPS, MOST_BREAKDOWNS = 30, 12
_LARGEST_FLAG = 9  # A column that says who is below the line is not the line.
# Cleaning reads or makes columns of these names.
_RESERVED = re.compile(r"(?:welf|weight|subnatid|edu).*|area|sim|gender|countrycode|gd_type")


class ProposedField(NamedTuple):
    name: str
    source: str
    declaration: dict[str, object]  # Its entry under `fields`.
    remark: str


def proposed_fields(
    assignment: FieldAssignment, dictionary: Dictionary, used: Collection[str]
) -> list[ProposedField]:
    """Poverty lines, the head's traits, and categories worth a breakdown, from the columns not yet `used`."""
    taken = {*dictionary, *RECODE_SOURCES, *QUANTILES, *OWN_WELFARE, STACKED_FILE}
    proposals = []
    for each, wanted, declaration in _worth_keeping(assignment, dictionary, used):
        name = _free_name(wanted, taken)
        taken.add(name)
        remark = each.column.label
        if _is_line(each.column):
            remark = f"`estimates --line-column {name}` uses it"
        elif each in assignment.of_head:
            remark = f"Taken to be the head's. If rows are persons, map it to {each.column.field}"
        described = {"description": each.column.label} if each.column.label else {}
        proposals.append(ProposedField(name, each.source, declaration | described, remark))
    return proposals


def _worth_keeping(
    assignment: FieldAssignment, dictionary: Dictionary, used: Collection[str]
) -> Iterator[tuple[CodebookColumn, str, dict[str, object]]]:
    breakdowns = 0
    for each in (each for each in assignment.unplaced if each.source not in used):
        column = each.column
        if _is_line(column):
            yield each, column.name, {"type": "number", "min": 0, "max": "unbounded"}
        elif each in assignment.of_head and column.role in ("measure", "category"):
            field = dictionary[column.field]
            name = column.name if column.match == "possible" else f"head_{column.name}"
            if field.codes:
                yield each, name, {"type": "text"}
            elif column.match != "possible" or "head" in safe_name(f"{column.name} {column.label}"):
                yield each, f"head_{field.name}", {"type": "number", "min": field.min, "max": field.max}
        elif _is_breakdown(column) and (breakdowns := breakdowns + 1) <= MOST_BREAKDOWNS:
            yield each, column.name, {"type": "text"}


def _is_line(column: Column) -> bool:
    if column.type not in ("integer", "number") or column.role not in ("measure", "category"):
        return False
    is_flag = any(isinstance(each.value, int) and each.value <= _LARGEST_FLAG for each in column.common)
    is_flag |= bool(column.quartiles) and min(column.quartiles) <= 0
    return not is_flag and names_a_line(column.name, column.label)


def _is_breakdown(column: Column) -> bool:
    """Whether it has a few groups with names, and they hold most of the rows."""
    has_names = column.type == "text" or all(each.label for each in column.common)
    is_grouped = len(column.common) > 1 and sum(each.rows for each in column.common) > column.rare_rows
    return column.role == "category" and column.distinct <= MOST_GROUPS and has_names and is_grouped


def _free_name(wanted: str, taken: Collection[str]) -> str:
    name = plain_name(wanted)[:32]
    if FIELD_NAME.fullmatch(name) and name not in taken and not _RESERVED.fullmatch(name):
        return name
    stem = f"own_{name}"[:28]
    numbered = (f"{stem}_{n}" for n in range(2, len(taken) + 3))
    return next(name for name in (stem, *numbered) if name not in taken)


def stacks(tables: list[Table]) -> list[list[Table]]:
    """The files, grouped with those that have the same columns. Each group's first file stands for it."""
    groups: dict[tuple[str, frozenset[str]], list[Table]] = {}
    for table in tables:
        layout = table.format, frozenset(column.name.casefold() for column in table.columns)
        groups.setdefault(layout, []).append(table)
    return list(groups.values())
