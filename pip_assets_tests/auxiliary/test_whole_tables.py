"""What the gates and the plausibility checks ask of whole tables."""

import pytest

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.demo.layouts import TABLES, PublishedTables, framework_row, write_csv
from pip_assets.model.errors import TableError
from pip_assets.model.ids import SurveyKey

USED, UNUSED, FAULTY = (SurveyKey("XAA", year, "HBS") for year in (2010, 2012, 2014))


@pytest.fixture
def rows():
    tables = PublishedTables()
    tables.pfw = {
        USED: framework_row(*USED, comparability=3),
        UNUSED: framework_row(*UNUSED, inpovcal=0, comparability=""),
        FAULTY: framework_row(*FAULTY, datatype="Z", comparability=4),
        ("XAA", 0, "HBS"): framework_row("XAA", "soon", "HBS"),
    }
    tables.cpi = {("XAA", year, "HBS", "national"): {2017: 0.5} for year in (2010, 2012, 2014, 2016)}
    return {name: tables.rows(name) for name in TABLES}


def read(folder, rows):
    for name, table in rows.items():
        write_csv(folder / f"{name}.csv", table)
    return AuxiliaryTables(folder)


def test_the_selected_surveys_and_the_rows_that_name_none(tmp_path, rows):
    tables = read(tmp_path, rows)
    selected = tables.selected_surveys()
    assert list(selected) == [USED, FAULTY]
    assert [framework.survey_year for framework in selected[USED]] == [2010]
    assert selected[FAULTY].startswith("pfw.csv, row 4: datatype is 'Z'")
    assert [(each.line, each.key) for each in tables.unreadable_framework_rows()] == [(5, "surveyid_year")]


@pytest.mark.parametrize(
    ("heading", "spells"),
    [
        ("comparability", {USED: "3", FAULTY: "4"}),
        ("Survey Comparability", {USED: "3", FAULTY: "4"}),
        ("x", {}),
    ],
)
def test_comparability_spells(tmp_path, rows, heading, spells):
    rows["pfw"][0][rows["pfw"][0].index("comparability")] = heading
    assert read(tmp_path, rows).comparability_spells() == spells


def test_currency_conversions_are_above_one_and_leave_out_faulty_cells(tmp_path, rows):
    header, *body = rows["cpi"]
    for row, factor in zip(body, (1000, 0.25, 1, "many"), strict=True):
        row[header.index("cur_adj")] = factor
    assert read(tmp_path, rows).currency_conversions() == {"XAA": [(2010, 1000), (2012, 4)]}


def test_a_column_that_no_stage_uses_fails_only_those_who_ask_for_it(tmp_path, rows):
    rows["pfw"][0][rows["pfw"][0].index("use_bin")] = "comparability"
    tables = read(tmp_path, rows)
    assert USED in tables.selected_surveys()
    with pytest.raises(TableError, match="both comparability"):
        tables.comparability_spells()
