"""Assigns at most one column to each standard field, from all of a delivery's files."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pip_assets.ingest.codebook.codebook_file import Codebook, Column, Table
from pip_assets.ingest.fields import PERSONAL_FIELDS
from pip_assets.ingest.harmonise.families import replicate_families
from pip_assets.ingest.paths import safe_name

# A wrong pick here changes every figure, so a second candidate leaves the choice to a person.
_NEEDS_SOLE_CANDIDATE = ("welfare", "weight")
_HEAD = re.compile(r"(?:^|_)(?:head|hhh|hoh|householder|chef|cm|jefe|jefa|chefe|reference_person)(?:_|$)")
_ROWS_PER_HOUSEHOLD = 1.1  # Fewer are households, of which some were entered twice.


class CodebookColumn(NamedTuple):
    table: Table
    column: Column
    source: str  # As a dataset file names it.

    @property
    def described(self) -> str:
        return f"{self.source} ({self.column.label})" if self.column.label else self.source


class FieldAssignment:
    def __init__(self, codebook: Codebook) -> None:
        main = codebook.tables[0]
        self.columns: list[CodebookColumn] = []
        seen: set[str] = set()
        for table in codebook.tables:
            joined = {name.casefold() for name in table.joins}
            for column in table.columns:
                is_repeated = table is not main and column.name.casefold() in seen
                source = f"{table.name}.{column.name}" if is_repeated else column.name
                if column.name.casefold() not in joined:
                    self.columns.append(CodebookColumn(table, column, source))
            seen |= {column.name.casefold() for column in table.columns}
        # Columns such as sex and age that describe a household's head, and so must fill no person's field.
        self.of_head = [each for each in self.columns if _describes_head(each, main)]
        labels = {each.source: each.column.label for each in self.columns}
        self.replicates = replicate_families(labels, labels)
        self._in_family = {name for family in self.replicates for name in family.columns}
        wanted = dict.fromkeys(each.column.field for each in self.columns if each.column.field)
        self.fields = {field: assigned for field in wanted if (assigned := self._choose(field))}
        self.has_persons = "pid" in self.fields or any(table.rows > main.rows for table in codebook.tables)
        taken = {each.source for each in self.fields.values()}
        rest = [each for each in self.columns if each.source not in taken]
        keys = {name for table in codebook.tables for key in table.keys[:1] for name in key}
        self.identifiers = [each for each in rest if each.column.name in keys]
        self.unplaced = [each for each in rest if each.column.name not in keys]

    def candidates(self, field: str) -> list[CodebookColumn]:
        matches = (each for each in self.columns if each.column.field == field and each not in self.of_head)
        return [
            each for each in matches if each.column.role != "empty" and each.source not in self._in_family
        ]

    def _choose(self, field: str) -> CodebookColumn | None:
        candidates = self.candidates(field)
        chosen = best_match([each.column for each in candidates])
        is_plain = chosen and chosen.match == "name" and field == "welfare"
        if field in _NEEDS_SOLE_CANDIDATE and len(candidates) > 1 and not is_plain:
            return None
        return next((each for each in candidates if each.column is chosen), None)


def _describes_head(each: CodebookColumn, main: Table) -> bool:
    column = each.column
    if not PERSONAL_FIELDS.fullmatch(column.field):
        return False
    if not _lists_persons(each.table, main):
        return True
    return bool(_HEAD.search(safe_name(f"{column.name} {column.label}").replace("-", "_")))


def _lists_persons(table: Table, main: Table) -> bool:
    if table.rows > main.rows:
        return True
    if households := table.coverage.households:
        return table.rows > _ROWS_PER_HOUSEHOLD * households
    return any(column.field == "pid" and column.match != "possible" for column in table.columns)


def best_match(columns: Sequence[Column]) -> Column | None:
    """The only column with the field's own name, or failing that the only one with a synonym of it."""
    found = [c for c in columns if c.match == "name"] or [c for c in columns if c.match == "synonym"]
    return found[0] if len(found) == 1 else None
