"""What a profile says to readers who know neither the program nor the file."""

import html
import re

import openpyxl
import pandas as pd
import pytest

from pip_assets.analysis.poverty_profile.country import country_name
from pip_assets_tests.support.command import command
from pip_assets_tests.support.office import LINE, add_dataset, office_rows
from pip_assets_tests.support.own_survey import OwnSurvey

# Options, commands, settings, ids and the names of columns.
INTERNAL = re.compile(r"--\w|`|pip.assets|\w_\w|BFA|gse|subnatid|\bcolumn \w|\bsetting|\bpsu\b")


def said(profile):
    """All the words of the page, and all those of the workbook."""
    body = profile.page.read_text("utf-8").partition("<body")[2].partition("<script>")[0]
    book = openpyxl.load_workbook(profile.workbook)
    cells = [value for sheet in book for row in sheet.values for value in row if isinstance(value, str)]
    return html.unescape(re.sub("<[^>]*>", " ", f"<{body}")), "\n".join([*book.sheetnames, *cells])


@pytest.fixture(scope="module")
def burkina(tmp_path_factory):
    """A row for each household, without ids. Some have the same welfare and weight."""
    office = OwnSurvey(tmp_path_factory.mktemp("burkina"))
    table = pd.DataFrame(office_rows())[["zone", "hhsize", "wgt", "income", "own_line"]]
    table = table.assign(gse=table.index % 2 + 1, reg=table.index % 3, lamp=table.index // 7 % 2)
    table.loc[[100, 102, 104], "income"] = 20_214
    for name, year in (("old", 1990), ("new", 1994)):
        table.to_stata(
            office.root / "deliveries" / f"{name}.dta",
            write_index=False,
            variable_labels={"gse": "Socio-economic group", "reg": "Province"},
            value_labels={"gse": {1: "Wage earner", 2: "Farmer"}, "reg": {0: "Sahel", 1: "Est", 2: "Centre"}},
        )
        office.describe(
            name,
            survey_id=f"BFA_{year}_{name.upper()}_V01_M_V01_A_GMD_GPWG",
            current_file=f"deliveries/{name}.dta",
            welfare={"column": "income", "period": "year", "per": "household"},
            poverty_line={"column": "own_line", "period": "year", "per": "household"},
            key_columns=None,
            columns={"urban": "zone", "subnatid1": "reg"},
        )
    assert office.workspace.run().outcome == "success"
    return office.workspace


@pytest.mark.parametrize(
    "options",
    [
        {"line_lcu": LINE},
        {"line_lcu": 150, "against": "old"},
        {"line_column": "own_line", "against": "old", "price_ratio": 2},
        {"line_relative": 0.6},
    ],
)
def test_it_has_the_countrys_name_and_the_files_labels_and_nothing_internal(burkina, options):
    for text in said(burkina.profile("new", by=["area", "gse", "subnatid1"], **options)):
        for words in (
            "Burkina Faso 1994",
            "Poverty by socio-economic group",
            "Wage earner",
            "by province",
            "Rural",
        ):
            assert words in text
        assert INTERNAL.findall(text) == []


def test_hints_are_on_the_terminal(burkina, office):
    told = command(burkina.project().root, "profile", "new", "--line-lcu", LINE, "--by", "lamp").out
    assert "--against" in told and "go by their names: lamp." in told and "has no name" not in told
    assert "XTU has no name" in command(office.root, "profile", "new", "--line-lcu", LINE).out


def test_households_of_equal_welfare_and_weight_are_all_counted(burkina):
    profile = burkina.profile("new", line_lcu=LINE, by="gse")
    sheet = openpyxl.load_workbook(profile.workbook)["By socio-economic group"]
    (counts,) = (cells[4:7] for cells in zip(*sheet.values, strict=True) if "Households" in cells)
    assert (counts, profile.households) == ((100, 100, 200), 200)
    assert all("from 200 households" in text for text in said(profile))


def test_a_group_in_one_sampling_unit_has_a_rate_and_no_interval(office, tmp_path):
    profile = office.workspace.profile("new", line_lcu=LINE, by="psu", out=tmp_path)
    rates = [group.headcount for group in profile.breakdowns[0].groups]
    assert [(rate.value, rate.low) for rate in rates] == [(pytest.approx(0.2), None)] * 20
    assert all("too few sampling units has no interval" in text for text in said(profile))


def test_rows_that_may_be_persons_are_not_called_households(tmp_path):
    office = OwnSurvey(tmp_path)
    office.deliver([{name: row[name] for name in ("zone", "wgt", "income")} for row in office_rows()])
    office.describe(
        welfare={"column": "income", "period": "year", "per": "person"},
        weight={"column": "wgt", "per": "person"},
        **dict.fromkeys(("household_size", "key_columns")),
        columns={"urban": "zone"},
    )
    office.workspace.run()
    page, book = said(office.workspace.profile(line_lcu=LINE))
    assert "from 200 records" in page and "\nRecords\n" in book and "\nHouseholds\n" not in book


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("BOL", "Bolivia"),
        ("CIV", "Côte d'Ivoire"),
        ("COD", "Democratic Republic of the Congo"),
        ("FSM", "Federated States of Micronesia"),
        ("SCG", "Serbia and Montenegro"),
        ("XTU", "XTU"),
    ],
)
def test_a_country_needs_no_table_for_its_name(office, code, name):
    assert country_name(office.workspace.project(), code) == name


def test_the_workspaces_own_name_for_a_country_comes_first(tmp_path):
    add_dataset(office := OwnSurvey(tmp_path), "new", 2024, office_rows())
    (tmp_path / "auxiliary").mkdir()
    table = "country_code,country_name,region_code\nXTU,Utopia,EAP\nBOL,Estado de Bolivia,LAC\n"
    (tmp_path / "auxiliary" / "country_list.csv").write_text(table)
    assert office.workspace.run().outcome == "success"
    assert office.workspace.profile(line_lcu=LINE).country == "Utopia"
    assert country_name(office.workspace.project(), "BOL") == "Estado de Bolivia"
