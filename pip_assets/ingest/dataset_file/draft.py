"""Words a dataset file from the codebook and the answers, with TODOs for the rest."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from pip_assets.config.dataset_checks import OWN_KEYS
from pip_assets.config.dataset_parts import Metadata
from pip_assets.config.document import TODO
from pip_assets.config.editing import inline
from pip_assets.ingest.codebook.assignment import CodebookColumn, FieldAssignment
from pip_assets.ingest.codebook.codebook_file import Codebook, Table
from pip_assets.ingest.codebook.matching import names_a_line
from pip_assets.ingest.dataset_file.proposals import proposed_fields
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.doubts.doubt import Doubt
from pip_assets.model.ids import ID_EXAMPLE, is_survey_id

_COMMENT_COLUMN = 34
_WIDTH = 108
_DESIGN = ("psu", "strata")
# The keys that have a line only if the delivery raises a doubt about them.
_ON_DOUBT = (
    "welfare.pooled",
    "welfare.household_parts",
    "welfare.missing_part",
    "welfare.negative",
    "welfare.missing_values",
    "weight.missing_values",
    "same_households",
    "row_unit",
)


class Draft:
    def __init__(
        self,
        codebook: Codebook,
        paths: Mapping[str, list[str]],
        dictionary: Dictionary,
        decided: Mapping[str, str],
    ) -> None:
        """`paths` holds each table's files, and `decided` what people have said, such as `welfare.period`."""
        self._paths = paths
        self._doubts: Sequence[Doubt] = ()
        self._codebook, self._dictionary, self._decided = codebook, dictionary, decided
        self._assignment = FieldAssignment(codebook)
        self._proposed = proposed_fields(self._assignment, dictionary, decided.values())
        placed = {*decided.values(), *(each.source for each in self._proposed)}
        placed |= {name for family in self._assignment.replicates for name in family.columns}
        self.unplaced = [each for each in self._assignment.unplaced if each.source not in placed]

    def text(self, doubts: Sequence[Doubt] = ()) -> str:
        self._doubts = doubts
        parts = (
            self._files,
            self._questions,
            self._welfare,
            self._design,
            self._columns,
            self._fields,
            self._unplaced,
            self._prices,
            self._release,
        )
        return "\n\n".join(filter(None, ("\n".join(part()) for part in parts))) + "\n"

    def _files(self) -> Iterator[str]:
        main, *others = self._codebook.tables
        stem = PurePosixPath(main.file).stem
        survey_id = self._decided.get("survey_id", stem if is_survey_id(stem) else TODO)
        yield "# Decide each placeholder, then run `pip-assets dataset ingest`. Scaffolding keeps your edits."
        yield _line("dataset_name", self._codebook.dataset)
        yield _line("survey_id", survey_id, f"Such as {ID_EXAMPLE}" if survey_id == TODO else "")
        yield _line("provider", self._codebook.provider or None, "Whose workbook gets the questions")
        yield from _reading(main, self._paths[main.name], "current_file", "")
        if main.keys:
            yield _line("key_columns", main.keys[0])
        fields = {column.name: column.field for column in main.columns}
        in_key = {fields[name] for key in main.keys[:1] for name in key}
        if "pid" in fields.values() and "hhid" in in_key and "pid" not in in_key:
            yield _line("row_unit", "household", "No household has a second row")
        else:
            yield from self._doubted("row_unit")
        if others:
            yield "tables:"
        for table in others:
            yield f"  {inline(table.name)}:"
            yield from _reading(table, self._paths[table.name], "file", "    ")
            if table.keys:
                yield _line("    key", table.keys[0])
            yield _line("    joins", table.joins or TODO, "The columns that it shares with current_file")

    def _questions(self) -> Iterator[str]:
        for line in (line for doubt in self._doubts for line in doubt.in_lines().splitlines()):
            indent = "  " * line.startswith(" ")
            yield from map(
                _comment, textwrap.wrap(line, _WIDTH, subsequent_indent=indent * 2, break_on_hyphens=False)
            )

    def _doubted(self, start: str) -> Iterator[str]:
        """A line for each key of `_ON_DOUBT` that starts so, if it has been answered or needs to be."""
        for key in (key for key in _ON_DOUBT if key.startswith(start)):
            name = f"  {key.partition('.')[2]}" if "." in key else key
            if key in self._decided:
                yield f"{name}: {self._decided[key]}"  # One of our own words.
            elif doubt := next((doubt for doubt in self._doubts if doubt.key == key), None):
                yield _line(name, TODO, doubt.question)

    def _welfare(self) -> Iterator[str]:
        yield "welfare:"
        yield self._column_line("welfare.column", "Income or consumption, in local currency", "welfare")
        yield _line("  period", self._decided.get("welfare.period", TODO), "day, week, month or year")
        yield _line("  per", self._decided.get("welfare.per", TODO), "person or household")
        yield from self._doubted("welfare.")
        yield "  # Also: column: [a, b] to add up, divide_by: [INDEX], scale: oecd_modified"
        yield (
            "weight:"
            if "weight" in self._assignment.fields
            else _commented("weight:", "Delete if unweighted")
        )
        yield self._column_line("weight.column", "The sampling weights", "weight")
        yield _line(
            "  per", self._decided.get("weight.per", TODO), "person or household: what they add up to"
        )
        if len(self._paths[self._codebook.tables[0].name]) > 1:
            stacked = self._decided.get("weight.stacked", TODO)
            yield _line("  stacked", stacked, "average if each file stands for everyone, or else add")
        yield from self._doubted("weight.")
        yield from self._doubted("same_households")
        if "hsize" in self._assignment.fields or not self._assignment.has_persons:
            yield self._column_line("household_size", "The number of members", "hsize")
        for each in (
            each
            for each in self._proposed
            if names_a_line(each.source, str(each.declaration.get("description", "")))
        ):
            yield _comment(f"poverty_line: {{column: {inline(each.source)}, period: PERIOD, per: UNIT}}")
            break

    def _column_line(self, key: str, meaning: str, field: str) -> str:
        """The line that names a field's column: as answered, as matched, or else a TODO."""
        name = "  column" if key.endswith(".column") else key
        if key in self._decided:
            return _line(name, self._decided[key])
        if assigned := self._assignment.fields.get(field):
            return _line(name, assigned.source, assigned.column.label)
        candidates = ", ".join(each.source for each in self._assignment.candidates(field)[:8])
        return _line(name, TODO, f"Perhaps {candidates}" if candidates else meaning)

    def _design(self) -> Iterator[str]:
        found = {name: self._assignment.fields.get(name) for name in _DESIGN}
        yield _commented("design:" if any(found.values()) else "# design:", "For standard errors")
        for name, assigned in found.items():
            if assigned:
                yield _line(f"  {name}", assigned.source, assigned.column.label)
            else:
                candidates = ", ".join(each.source for each in self._assignment.candidates(name)[:8])
                yield _commented(f"  # {name}: COLUMN", candidates and f"Perhaps {candidates}")
        for family in self._assignment.replicates:
            proposal = inline({"columns": family.pattern, "method": "METHOD"})
            yield f"  {_comment(f'replicates: {proposal}')}"

    def _fields(self) -> Iterator[str]:
        if self._proposed:
            yield _commented("fields:", "Those that the dictionary lacks. Text keeps value labels")
        for each in self._proposed:
            yield _line(f"  {inline(each.name)}", each.declaration)

    def _columns(self) -> Iterator[str]:
        fields = {
            field: assigned
            for field, assigned in self._assignment.fields.items()
            if field not in (*OWN_KEYS, *_DESIGN)
        }
        if fields or self._proposed:
            yield _commented("columns:", "Standard field: where it comes from")
        for field, assigned in fields.items():
            yield self._crosswalk(field, assigned)
        for each in self._proposed:
            yield _line(f"  {inline(each.name)}", {"from": each.source}, each.remark)
        if identifiers := [each.source for each in self._assignment.identifiers]:
            yield _line("identifiers", identifiers, "Kept as they are")
        for column in (each.column for each in fields.values()):
            if column.missing_codes:
                found = f"{column.name} often holds {inline(column.missing_codes)}"
                yield _comment(f"{found}. If that means missing, use missing_values.")

    def _crosswalk(self, field: str, assigned: CodebookColumn) -> str:
        column, codes = assigned.column, self._dictionary[field].codes
        entry: dict[str, object] = {"from": assigned.source}
        remarks = [column.label]
        if codes and (not column.recode or any(value != code for value, code in column.recode)):
            entry["values"] = {value: TODO if code is None else code for value, code in column.recode} or TODO
        if codes and TODO in inline(entry):
            remarks += [
                ", ".join(f"{each.value} is {each.label}" for each in column.common if each.label),
                "Ours: " + ", ".join(f"{code} {label}".strip() for code, label in codes.items()),
            ]
        if codes and 0 < len(column.recode) < column.distinct:
            remarks.append("Rare values are not listed")
        return _line(f"  {inline(field)}", entry, ". ".join(filter(None, remarks)))

    def _unplaced(self) -> Iterator[str]:
        if self.unplaced:
            yield "# Not placed, so left out. To keep one, add it under `identifiers`, or under `columns`"
            yield "# (and under `fields` too, if the dictionary lacks it)."
        plain = []
        for each in self.unplaced:
            field = "" if each in self._assignment.of_head else each.column.field
            if field or each.column.label:
                yield _comment(f"  {each.described}{f': perhaps {field}' if field else ''}")
            else:
                plain.append(each.source)
        for line in textwrap.wrap(", ".join(plain), _WIDTH, break_on_hyphens=False):
            yield _comment(f"  {line}")

    def _prices(self) -> Iterator[str]:
        period = self._codebook.tables[0].coverage.period
        start, end = period if period and "-" in period[0] else ("YYYY-MM", "YYYY-MM")
        kind = self._decided.get("framework.welfare_type", "income or consumption")
        yield "# Only for a survey that the price framework or the CPI table lacks:"
        yield f"# framework: {{welfare_type: {kind}, period: {{start: {start}, end: {end}}}}}"
        yield "# cpi: {BASE_YEAR: the period's prices over that year's}"

    def _release(self) -> Iterator[str]:
        yield _line("in_release", False, "It runs in full either way")
        yield _commented("metadata:", "The provider can fill this in through `questions push`")
        for name, blank in Metadata.model_validate({}).model_dump().items():
            yield _line(f"  {name}", blank)


def _reading(table: Table, paths: list[str], file_key: str, indent: str) -> Iterator[str]:
    yield _line(f"{indent}format", table.format)
    if len(paths) > 1:
        yield _line(indent + file_key, paths, "Stacked, since they have the same columns")
    else:
        yield _line(indent + file_key, table.path)
    for key, value in table.reading.items():
        yield _line(indent + key, value)


def _line(key: str, value: object, comment: str = "") -> str:
    return _commented(f"{key}:" if value is None else f"{key}: {inline(value)}", comment)


def _commented(text: str, comment: str) -> str:
    return f"{text + ' ':<{_COMMENT_COLUMN}}{_comment(comment)}" if comment else text


def _comment(text: str) -> str:
    """A YAML comment on one line, whatever characters a label holds."""
    return "# " + re.sub(r"\s", " ", "".join(c if c.isprintable() else " " for c in text))
