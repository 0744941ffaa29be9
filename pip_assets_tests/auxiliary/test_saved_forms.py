"""Every table gives the same values however it was saved."""

import csv
import re

import pytest

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets_tests.auxiliary.sample import TEXTS, header_rows, rows_of, slices, write_csv, write_workbook

NUMBER = re.compile(r"-?\d*\.?\d+(e-?\d+)?", re.IGNORECASE)


def each_cell(rows, change):
    return [[change(cell) for cell in cells] for cells in rows]


def each_number(rows, top, change):
    return rows[:top] + each_cell(rows[top:], lambda cell: change(cell) if NUMBER.fullmatch(cell) else cell)


def grouped(number, thousands, decimal):
    whole, point, fraction = number.partition(".")
    return re.sub(r"(?<=\d)(?=(\d{3})+$)", thousands, whole) + (decimal if point else "") + fraction


def with_marks(thousands, decimal, **dialect):
    def save(path, rows, top):
        write_csv(path, each_number(rows, top, lambda cell: grouped(cell, thousands, decimal)), **dialect)

    return save


def saved_with(**dialect):
    return lambda path, rows, top: write_csv(path, rows, **dialect)


def rearranged(change):
    return lambda path, rows, top: write_csv(path, change(rows, top))


def as_workbook(change):
    def save(path, rows, top):
        path.unlink(missing_ok=True)
        write_workbook(path.with_suffix(".xlsx"), Cover=[["Tables"]], Data=change(rows))

    return save


def trimmed(cells):
    return cells[: max((at + 1 for at, cell in enumerate(cells) if cell), default=0)]


def recased(cell):
    # The name of a survey's column is kept as typed.
    return cell if cell in ("pcexp", "welfareother") else cell.swapcase()


FORMS = {
    "semicolons": saved_with(delimiter=";"),
    "pipes": saved_with(delimiter="|"),
    "bom": saved_with(encoding="utf-8-sig", quoting=csv.QUOTE_ALL),
    "utf-16 tabs": saved_with(encoding="utf-16", delimiter="\t"),
    "windows-1252": saved_with(encoding="cp1252"),
    "carriage returns": saved_with(lineterminator="\r"),
    "decimal commas": with_marks("", ",", delimiter=";"),
    "quoted decimal commas": with_marks("", ","),
    "thousands commas": with_marks(",", "."),
    "thousands points": with_marks(".", ",", delimiter=";"),
    "thousands spaces": with_marks("\u00a0", ",", delimiter=";"),
    "exponents": rearranged(lambda rows, top: each_number(rows, top, lambda cell: f"{float(cell):.9E}")),
    "letter case": rearranged(lambda rows, top: each_cell(rows, recased)),
    "padding": rearranged(lambda rows, top: each_cell(rows, lambda cell: f" {cell} ")),
    "NA for blanks": rearranged(
        lambda rows, top: rows[:top] + each_cell(rows[top:], lambda cell: cell or "NA")
    ),
    "whole numbers with a point": rearranged(
        lambda rows, top: each_cell(rows, lambda cell: f"{cell}.0" if cell.isdigit() else cell)
    ),
    "title": rearranged(lambda rows, top: [["sep=,"], ["Prices; 2022"], ["Updated", "2022"], [], *rows]),
    "empty rows": rearranged(lambda rows, top: [*rows[:top], [], *rows[top:], [""] * len(rows[0]), [" "]]),
    "rows reversed": rearranged(lambda rows, top: rows[:top] + rows[top:][::-1]),
    "columns reversed": rearranged(lambda rows, top: [cells[::-1] for cells in rows]),
    "row numbers": rearranged(lambda rows, top: [[at or "", *cells] for at, cells in enumerate(rows)]),
    "closing separator": rearranged(lambda rows, top: rows[:top] + [[*cells, ""] for cells in rows[top:]]),
    "workbook of text": as_workbook(lambda rows: rows),
    "workbook": as_workbook(
        lambda rows: [
            [],
            ["Title"],
            *each_cell(rows, lambda cell: float(cell) if NUMBER.fullmatch(cell) else cell),
        ]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_changes_nothing(folder, form):
    expected = repr(slices(AuxiliaryTables(folder)))
    for name in TEXTS:
        FORMS[form](folder / f"{name}.csv", rows_of(name), header_rows(name))
    tables = AuxiliaryTables(folder)
    # As text, so that the order of the keys is compared too.
    assert repr(slices(tables)) == expected
    assert tables.findings == []


def test_rows_saved_without_their_closing_blanks(folder):
    expected = slices(AuxiliaryTables(folder))
    write_csv(folder / "ppp.csv", map(trimmed, rows_of("ppp")))
    tables = AuxiliaryTables(folder)
    assert slices(tables) == expected
    assert [finding.code for finding in tables.findings] == ["auxiliary_rows_short"]


def test_population_as_the_databank_exports_it(folder):
    expected = slices(AuxiliaryTables(folder))
    header = ["Country Code", "Country Name", "Series Code", "Series Name"]
    years = [f"{year} [YR{year}]" for year in (2018, 2019, 2020)]
    body = [cells[:4] + [cell or ".." for cell in cells[5:]] for cells in rows_of("pop")[3:]]
    write_csv(folder / "pop.csv", [header + years, *body, [], ["Last Updated: 07/20/2022"]])
    assert slices(AuxiliaryTables(folder)) == expected


@pytest.mark.parametrize("name", TEXTS)
def test_columns_that_r_heads_with_na_have_no_name(folder, name):
    expected = slices(AuxiliaryTables(folder))
    write_csv(folder / f"{name}.csv", [[cell or "NA" for cell in (*row, "", "")] for row in rows_of(name)])
    assert slices(AuxiliaryTables(folder)) == expected
