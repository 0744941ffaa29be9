"""Reads a table as PIP's pipeline, its API, pipr or Stata's `pip` saved it."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pip_assets.analysis.agreement.measures import ACCOUNTS, MEASURES
from pip_assets.analysis.agreement.precision import Precision, as_typed, precisions
from pip_assets.analysis.agreement.results import Kind, Place
from pip_assets.auxiliary.header import Layout
from pip_assets.auxiliary.rows import Row
from pip_assets.auxiliary.table import RowFault, Table
from pip_assets.formats.atomic import open_to_read
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.read import read_delivery
from pip_assets.formats.sheets import MAX_FILE_BYTES, MAX_ROWS, Sheet, normal_name
from pip_assets.model.auxiliary import LEVELS
from pip_assets.model.errors import TableError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import counted

_TYPED, _OTHERS = (".dta", ".parquet"), (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xls")
_FIGURES = (*MEASURES, *ACCOUNTS)
_OF_COUNTRIES = ("country_name", "cache_id", "survey_acronym", "survey_year")
_LAYOUT = Layout(
    required=("country_code", "reporting_year"),
    optional=(
        *("reporting_level", "welfare_type", "poverty_line", *_OF_COUNTRIES),
        *("estimation_type", "estimate_type", "is_interpolated", *_FIGURES),
    ),
    aliases={
        "country_code": ("region_code",),
        "reporting_year": ("year",),
        "reporting_level": ("pop_data_level",),
        "survey_year": ("welfare_time",),
        **{name: each.aliases for name, each in MEASURES.items()},
        **ACCOUNTS,
    },
    numeric=("poverty_line", "survey_year", *_FIGURES),
)
_LEVELS = {"": None, **{level: level for level in LEVELS}}
# The numbers are those of Stata's `pip`, for a file that was saved without its labels.
_WELFARE = {"": None, "consumption": "consumption", "income": "income", "1": "consumption", "2": "income"}
_CACHE_ID = re.compile(r"[A-Z]{3}_\d{4}_(?P<acronym>.+)_D\d_(?P<welfare>CON|INC)_(?P<module>[A-Z]+)")
# PIP's other codes and years, which may be written as numbers.
_LABELS = {
    *("year", "surveyid_year", "survey_time", "welfare_time", "survey_comparability", "comparable_spell"),
    *("region_code", "survey_coverage", "distribution_type", "gd_type", "display_cp"),
    *("is_used_for_line_up", "is_used_for_aggregation"),
    *(f"{table}_data_level" for table in ("pop", "gdp", "pce", "cpi", "ppp")),
}
_CODE = re.compile(r"[A-Z0-9_-]{2,20}")

# What tells apart rows of one country, year and level: welfare type, acronym, survey year and module.
Marks = tuple[str | None, str | None, float | None, str | None]


class TheirRow(NamedTuple):
    place: Place
    marks: Marks
    figures: dict[str, float]  # A blank has no key.


class TheirTable(NamedTuple):
    name: str
    sha256: str
    kind: Kind
    rows: list[TheirRow]
    precision: dict[str, Precision]  # Of each column that has a figure.
    columns: dict[str, str]  # The file's name for each measure.
    other_numbers: list[str]  # Columns of figures that are no measure of ours.
    findings: list[Finding]


def read_their_table(path: Path) -> TheirTable:
    """Raises `TableError`. A faulty row stops it, since a comparison that skipped one would prove less."""
    if not path.is_file():
        raise TableError(f"{path} is not a file. Give the table that the other system saved.")
    if (suffix := path.suffix.lower()) not in (*_TYPED, *_OTHERS):
        raise TableError(f"{path.name} cannot be read. Save it as .csv, .csv.gz, .xlsx, .dta or .parquet.")
    table = Table(path, _LAYOUT, _typed_sheet(path) if suffix in _TYPED else None)
    columns = {name: table.names[table.columns[name]] for name in MEASURES if name in table.columns}
    if not columns:
        raise TableError(
            f"{path.name} has no column of figures to compare. Keep PIP's names, such as mean, "
            "survey_mean_ppp, headcount or gini.",
            "nothing_to_compare",
        )
    try:
        kind = _kind(table)
        rows = _without_repeats(table, [_their_row(table, row, kind) for row in table.rows])
    except RowFault as fault:
        raise TableError(str(fault)) from None
    with open_to_read(path) as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    figures = {name: [row.figures[name] for row in rows if name in row.figures] for name in _FIGURES}
    others = list(_other_numbers(table))
    return TheirTable(path.name, sha256, kind, rows, precisions(figures), columns, others, table.findings)


def _typed_sheet(path: Path) -> Sheet:
    """A Stata or Parquet file as rows of cells, with labels in place of codes."""
    too_large = TableError(
        f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB or {MAX_ROWS:,} rows. Compare it in parts."
    )
    if path.stat().st_size > MAX_FILE_BYTES:
        raise too_large
    try:
        delivery = read_delivery(path)
    except DeliveryError as error:
        raise TableError(str(error)) from None
    if delivery.table.num_rows > MAX_ROWS:
        raise too_large

    def cells(name: str) -> list[object]:
        labels = delivery.value_labels.get(name, {})
        return ["" if each is None else labels.get(each, each) for each in delivery.table[name].to_pylist()]

    names = delivery.table.column_names
    return Sheet([names, *zip(*map(cells, names), strict=True)], 0, _LAYOUT.score(names))


def _kind(table: Table) -> Kind:
    def values(column: str) -> set[str]:
        return {_text(table, row, column).lower() for row in table.rows} - {""}

    if normal_name(table.names[table.columns["country_code"]]) == "regioncode":
        if named := [column for column in _OF_COUNTRIES if values(column)]:
            raise TableError(
                f"{table.path.name} has {named[0]}, so it is of countries, but it has no country_code. "
                "Add that column."
            )
        return "totals"
    if "predicted_mean_ppp" in table.columns:
        return "lineup_means"
    if values("estimation_type") - {"survey"} or values("is_interpolated") & {"true", "t", "1"}:
        return "lineup"
    # Of survey years alone, a lined-up reply still has an estimate_type, and names no survey.
    names_survey = values("survey_acronym") or values("cache_id")
    is_marked = values("estimate_type") or "survey_acronym" in table.columns
    return "lineup" if table.rows and is_marked and not names_survey else "surveys"


def _text(table: Table, row: Row, column: str) -> str:
    return table.text(row, column) if column in table.columns else ""


def _their_row(table: Table, row: Row, kind: Kind) -> TheirRow:
    def number(column: str) -> float | None:
        return table.number(row, table.columns[column]) if column in table.columns else None

    def choice(column: str, meanings: dict[str, str | None]) -> str | None:
        return table.choice(row, column, meanings) if column in table.columns and kind != "totals" else None

    if row.misfit:
        raise table.fault(row, row.misfit)
    code = table.text(row, "country_code").upper() if kind == "totals" else table.country(row)
    if not _CODE.fullmatch(code):
        raise table.cell_fault(row, table.columns["country_code"], "is not a region's code")
    figures = {name: value for name in _FIGURES if (value := number(name)) is not None}
    for name in ("headcount", "gini"):
        if figures.get(name, 0) > 1 + 1e-9:
            raise table.fault(row, f"{name} is above 1. Give shares as PIP does, and not percentages.")
    line = number("poverty_line")
    if line is None and (needing := [n for n in figures if n in MEASURES and MEASURES[n].needs_line]):
        name = table.names[table.columns[needing[0]]]
        raise table.fault(row, f"there is a {name}, but no poverty_line. Add the line that it is at.")
    if line is not None and line <= 0:
        raise table.cell_fault(row, table.columns["poverty_line"], "is not above 0")
    welfare, acronym = choice("welfare_type", _WELFARE), _text(table, row, "survey_acronym").upper()
    if cached := _CACHE_ID.fullmatch(_text(table, row, "cache_id").upper()):
        acronym = acronym or cached["acronym"]
        welfare = welfare or ("consumption" if cached["welfare"] == "CON" else "income")
    place = Place(
        country_code=code,
        reporting_year=table.year(row, "reporting_year"),
        reporting_level=choice("reporting_level", _LEVELS),
        welfare_type=welfare,
        survey_acronym=acronym or None,
        poverty_line=line and as_typed(line),
        row=row.number,
    )
    year = number("survey_year")
    marks = welfare, acronym or None, year and round(year, 2), cached["module"] if cached else None
    return TheirRow(place, marks, figures)


def _without_repeats(table: Table, rows: list[TheirRow]) -> list[TheirRow]:
    kept: dict[object, TheirRow] = {}
    for row in rows:
        place = row.place
        key = place.country_code, place.reporting_year, place.reporting_level, place.poverty_line, row.marks
        if (first := kept.setdefault(key, row)).figures != row.figures:
            raise TableError(
                f"{table.path.name}: rows {first.place.row} and {place.row} are both of {place.name}, with "
                "other figures. Remove one, or add what tells them apart, such as reporting_level or "
                "welfare_type."
            )
    if repeats := len(rows) - len(kept):
        message = f"Counted once, as the table repeats them: {counted(repeats, 'row')}."
        table.findings.append(Finding("note", "repeated_rows", message, count=repeats))
    return list(kept.values())


def _other_numbers(table: Table) -> Iterator[str]:
    def is_number(cell: object) -> bool:
        with suppress(ValueError):
            return table.numbers.read(cell) is not None
        return False

    read = {at for name, at in table.columns.items() if name not in ACCOUNTS}
    labels = set(map(normal_name, _LABELS))
    for at, name in enumerate(table.names):
        is_unread = name and at not in read and normal_name(name) not in labels
        if is_unread and any(is_number(cell) for row in table.rows for cell in row.cells[at : at + 1]):
            yield name
