import random

import pytest

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.model.errors import SurveyError, TableError
from pip_assets_tests.auxiliary.sample import (
    PLAIN,
    TEXTS,
    append,
    found,
    replace,
    rows_of,
    slices,
    values_of,
    write_csv,
    write_workbook,
)


def refusal(folder):
    with pytest.raises(TableError) as raised:
        AuxiliaryTables(folder)
    return str(raised.value)


@pytest.mark.parametrize("name", ["pfw", "cpi", "ppp", "pop"])
def test_a_required_table_is_missing(folder, name):
    (folder / f"{name}.csv").rename(folder / f"{name} (1).csv")
    assert f"has no {name}.csv or {name}.xlsx. {name} (1).csv is not read" in refusal(folder)


def test_the_folder_is_missing(tmp_path):
    assert "nowhere, cannot be opened" in refusal(tmp_path / "nowhere")


def test_two_files_for_one_table(folder):
    write_workbook(folder / "cpi.xlsx", Sheet1=rows_of("cpi"))
    assert "both cpi.csv and cpi.xlsx" in refusal(folder)


def test_a_misnamed_optional_table_is_reported_but_backups_and_lock_files_are_not(folder):
    (folder / "spop.csv").rename(folder / "spop.csv.txt")
    (folder / "cpi_old.csv").touch()
    (folder / "~$pop.xlsx").touch()
    assert found(folder) == [("warning", "auxiliary_file_unread", "spop.csv.txt", None)]


@pytest.mark.parametrize(
    ("name", "column", "row"),
    [
        *(("pfw", column, 1) for column in rows_of("pfw")[0] if column not in ("ctryname", "pfw_id")),
        ("cpi", "ref_year", 1),
        ("cpi", "code", 1),
        ("ppp", "datalevel", 1),
        ("pop", "Series", 3),
        ("gdp", "data_level", 1),
        ("gdm", "SurveyMean_LCU", 1),
    ],
)
def test_a_missing_column(folder, name, column, row):
    rows = rows_of(name)
    at = rows[row - 1].index(column)
    write_csv(folder / f"{name}.csv", [cells[:at] + cells[at + 1 :] for cells in rows])
    assert f"{name}.csv, row {row}: the header has no column {column}." in refusal(folder)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("cpi", "survname", "survnme", "Did you mean survnme?"),
        (
            "cpi",
            "cpi2011,cpi2017",
            "a,b",
            "cpi.csv, row 1: the header has no column of values, such as cpi2017",
        ),
        ("cpi", "cpi2011", "CPI2017", "cpi.csv, row 1: columns 8 and 9 are both cpi2017"),
        ("cpi", "Bravo", '"Bravo', "cpi.csv, row 5: a quotation mark"),
        ("pop", "YR2019", "YR2021", "pop.csv, row 2: column 7 is headed both 2019 and 2021"),
        ("ppp", "CountryName,code", "code,CountryName", "has no row that can be read"),
        ("ppp", "Country", "A,AAA,1,1,2,1,\nCountry", "ppp.csv, row 1: there are data above the header"),
        ("ppp", TEXTS["ppp"], "\n\n", "ppp.csv is empty"),
        ("ppp", TEXTS["ppp"], "<html>Sign in</html>", "is a header with the columns code, ppp_domain"),
    ],
)
def test_a_fault_of_the_whole_table(folder, name, old, new, message):
    replace(folder, name, old, new)
    assert message in refusal(folder)


def test_a_table_pasted_under_another_needs_the_same_header(folder):
    append(folder, "gdp", "country_code,data_level,2018,2019\nBBB,national,1,2")
    assert found(folder) == []
    append(folder, "gdp", "country_code,data_level,2019,2020")
    assert "gdp.csv, row 6: a second header differs" in refusal(folder)


def test_a_header_without_rows_is_a_warning(folder):
    write_csv(folder / "cpi.csv", rows_of("cpi")[:1])
    assert found(folder) == [("warning", "auxiliary_table_empty", "cpi.csv", 1)]


def test_the_first_sheet_with_the_columns_is_read_and_a_rival_is_reported(folder):
    (folder / "cpi.csv").unlink()
    rows = rows_of("cpi")
    write_workbook(folder / "cpi.xlsx", Notes=[["code"]], New=rows, Old=rows[:1])
    assert values_of(folder, PLAIN).cpi["2017_national"] == 1.039
    assert found(folder) == [("warning", "auxiliary_sheet_unread", "cpi.xlsx", 1)]


def test_random_damage_gives_only_clear_errors(folder):
    rng, refused = random.Random(1), 0
    for _ in range(400):
        name = rng.choice(list(TEXTS))
        text = TEXTS[name]
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(["", *',;"\n.-0x ²']) + text[at + rng.choice([0, 1, 5, 60]) :]
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        try:
            tables = AuxiliaryTables(folder)
            assert all(f"{name}.csv, row " in finding.message for finding in tables.findings)
            slices(tables)
        except (TableError, SurveyError) as error:
            assert f"{name}.csv" in str(error)
            refused += 1
        (folder / f"{name}.csv").write_text(TEXTS[name], encoding="utf-8")
    assert refused > 100
