"""Gives each standard field at most one column, from all of a delivery's files."""

from dataclasses import dataclass

from pip_assets.ingest.profile.record import Column, Profile, Table

# A wrong pick here changes every figure, so any rival leaves the choice to a person.
_NEVER_AMONG_RIVALS = ("welfare", "weight")


@dataclass(frozen=True)
class Placed:
    table: Table
    column: Column
    source: str  # As a dataset file names it.

    @property
    def described(self) -> str:
        return f"{self.source} ({self.column.label})" if self.column.label else self.source


class Placing:
    def __init__(self, profile: Profile) -> None:
        main = profile.tables[0]
        self.columns: list[Placed] = []
        seen: set[str] = set()
        for table in profile.tables:
            joined = {name.casefold() for name in table.joins}
            for column in table.columns:
                is_repeated = table is not main and column.name.casefold() in seen
                source = f"{table.name}.{column.name}" if is_repeated else column.name
                if column.name.casefold() not in joined:
                    self.columns.append(Placed(table, column, source))
            seen |= {column.name.casefold() for column in table.columns}
        wanted = dict.fromkeys(each.column.field for each in self.columns if each.column.field)
        self.fields = {field: placed for field in wanted if (placed := self._choose(field))}
        self.has_persons = "pid" in self.fields or any(table.rows > main.rows for table in profile.tables)
        taken = {each.source for each in self.fields.values()}
        rest = [each for each in self.columns if each.source not in taken]
        keys = {name for table in profile.tables for key in table.keys[:1] for name in key}
        self.identifiers = [each for each in rest if each.column.name in keys]
        self.unplaced = [each for each in rest if each.column.name not in keys]

    def candidates(self, field: str) -> list[Placed]:
        return [each for each in self.columns if each.column.field == field and each.column.role != "empty"]

    def _choose(self, field: str) -> Placed | None:
        """The dictionary's own name wins. A synonym counts only when it stands alone."""
        candidates = self.candidates(field)
        for match in ("name", "synonym"):
            if found := [each for each in candidates if each.column.match == match]:
                rivals = candidates if match == "synonym" and field in _NEVER_AMONG_RIVALS else found
                return found[0] if len(rivals) == 1 else None
        return None
