"""Which of an output's inputs differ between two snapshots, and under which cause each is counted."""

from collections.abc import Collection, Iterator
from typing import Literal

from msgspec.structs import replace

from pip_assets.analysis.diff.changes import CAUSES, Cause, InputChange
from pip_assets.estimates.provenance import Provenance
from pip_assets.model.input_names import input_name
from pip_assets.stages.deflators import base_year_of, level_of

# What can be taken from either snapshot by itself. All but the first two are maps of `AuxiliaryValues`.
Part = Literal["records", "framework", "cpi", "ppp", "pop", "gdm"]
TABLES: tuple[Part, ...] = ("cpi", "ppp", "pop", "gdm")
_SHAPE_RECORDS = ("welfare_column", "coverage")
_FRAMEWORK_FIELDS = (
    *_SHAPE_RECORDS,
    *("survey_year", "reporting_year", "imputed", "cpi_data_level", "ppp_data_level", "pop_data_level"),
)
_CODE_NAMES = {"clean": "clean rules", "recode_spec": "recode table", "reader": "Stata reader version"}
_HASH_SHOWN = 12


class Causes:
    """Only the values that figures in this PPP year use can differ.

    `is_decided` says that a decision put the new records in the place of the old.
    """

    def __init__(self, old: Provenance, new: Provenance, ppp_year: int, is_decided: bool = False) -> None:
        self._old, self._new = old, new
        self._used = {table: (_used(old, table, ppp_year), _used(new, table, ppp_year)) for table in TABLES}
        self._fields = [
            name for name in _FRAMEWORK_FIELDS if getattr(old.framework, name) != getattr(new.framework, name)
        ]
        self.of_part: dict[Part, Cause] = {}
        if old.clean_hash != new.clean_hash:
            self.of_part["records"] = "decision" if is_decided else self._cause_of_records()
        if self._fields:
            self.of_part["framework"] = "framework"
        self.of_part |= {table: self._cause_of(table) for table in TABLES if any(self._cells(table))}

    @property
    def changed(self) -> list[Cause]:
        return [cause for cause in CAUSES if cause in self.of_part.values()]

    @property
    def main_cause(self) -> Cause:
        """The cause that decides which values the output needs."""
        return (
            self.of_part.get("framework") or self.of_part.get("records") or next(iter(self.changed), "code")
        )

    def tie_to_main_cause(self) -> None:
        """Counts a table whose levels changed under the main cause, since it cannot change by itself."""
        main_cause = self.main_cause
        for table, snapshots in self._used.items():
            if table in self.of_part and len({frozenset(map(level_of, used)) for used in snapshots}) > 1:
                self.of_part[table] = main_cause

    def counterfactual(self, updated: Collection[Cause]) -> tuple[Provenance, bool]:
        """The inputs with those of these causes new and the others old, and whether the records are new."""

        def source(part: Part) -> Provenance:
            return self._new if part not in self.of_part or self.of_part[part] in updated else self._old

        values = replace(
            self._new.values, **{table: getattr(source(table).values, table) for table in TABLES}
        )
        records = source("records")
        return replace(records, framework=source("framework").framework, values=values), records is self._new

    def inputs(self) -> Iterator[InputChange]:
        old, new = self._old, self._new
        if cause := self.of_part.get("records"):
            if old.survey_id != new.survey_id:
                yield InputChange(cause, "survey version", old.survey_id, new.survey_id)
            elif old.raw_sha256 != new.raw_sha256:
                yield InputChange(cause, "survey file", *(b.raw_sha256[:_HASH_SHOWN] for b in (old, new)))
            for name, label in _CODE_NAMES.items():
                if name in old.code and name in new.code and old.code[name] != new.code[name]:
                    yield InputChange(cause, label, old.code[name], new.code[name])
        for name in self._fields:
            values = (getattr(output.framework, name) for output in (old, new))
            yield InputChange("framework", self._label(f"pfw.{name}"), *values)
        for table in TABLES:
            for key, before, after in self._cells(table):
                yield InputChange(self.of_part[table], self._label(f"{table}.{key}"), before, after)

    def _cells(self, table: Part) -> Iterator[tuple[str, float | None, float | None]]:
        old, new = getattr(self._old.values, table), getattr(self._new.values, table)
        used = sorted({key for snapshot in self._used[table] for key in snapshot})
        return ((key, old.get(key), new.get(key)) for key in used if old.get(key) != new.get(key))

    def _cause_of_records(self) -> Cause:
        if self._old.raw_sha256 != self._new.raw_sha256 or self._old.pip_id != self._new.pip_id:
            return "survey"
        return "framework" if set(self._fields) & set(_SHAPE_RECORDS) else "code"

    def _cause_of(self, table: Part) -> Cause:
        """A value from another row, since the framework names another year, is the framework's doing."""
        if table == "ppp":
            return "ppp"
        if table == "gdm" and self.of_part.get("records") in ("survey", "decision"):
            return self.of_part["records"]
        if ("reporting_year" if table == "pop" else "survey_year") in self._fields:
            return "framework"
        return "population" if table == "pop" else "cpi" if table == "cpi" else "survey"

    def _label(self, part: str) -> str:
        return input_name("deflate", part, self._new.survey, self._new.framework.survey_year)


def _used(output: Provenance, table: Part, ppp_year: int) -> list[str]:
    deflators = output.deflators
    if table == "cpi":
        return [key for key in deflators.cpi if base_year_of(key) == str(ppp_year)]
    if table == "ppp":
        version = output.ppp_version(ppp_year)
        return [key for key in deflators.ppp if key.startswith(version)]
    if table == "pop":
        is_national = deflators.pop_data_level == "national" or len(output.areas) > 1
        return [*deflators.pop, *(k for k in output.values.pop if is_national and level_of(k) == "national")]
    return list(deflators.gdm)
