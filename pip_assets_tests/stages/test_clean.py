import io

import pandas as pd
import pyarrow as pa
import pytest

from pip_assets.stages.clean import clean, cleaning_columns
from pip_assets.stages.framework_fields import CLEAN_FRAMEWORK_FIELDS
from pip_assets_tests.stages.surveys import (
    cleaned,
    column,
    findings,
    framework,
    groups,
    households,
    refusal,
    survey,
)
from pip_assets_tests.support.stata import read_stata

INCOME = framework()
CONSUMPTION = framework(welfare_type="consumption", welfare_column="pcexp")


@pytest.mark.parametrize("frameworks", [[INCOME, CONSUMPTION], [CONSUMPTION, INCOME]])
def test_two_measures_keep_their_names_and_drop_their_own_rows(frameworks):
    table = households(welfare=[365, 730, None], pcexp=[None, 3650, 1825], weight=[1, 2, 3])
    outputs = clean(table, survey(), frameworks)
    income, consumption = outputs["COL_2018_GEIH_INC_GPWG"], outputs["COL_2018_GEIH_CON_GPWG"]
    assert (column(income, "welfare"), column(income, "weight")) == ([1, 2], [1, 2])
    assert (column(consumption, "welfare"), column(consumption, "weight")) == ([5, 10], [3, 2])


def test_two_measures_fail_together():
    message = refusal("alt_welf_issue", clean, households(), survey(), [INCOME, CONSUMPTION])
    assert "consumption from pcexp" in message


def test_only_the_columns_that_cleaning_uses_are_read():
    used = ["hhid", "welfare", "weight_h", "subnatid2", "educat7", "empstat_2_year", "sim", "pcexp", "AGE"]
    names = [*used, *(f"asset{number}" for number in range(140)), "cpi2017", "ppp", "welfare_ppp"]
    assert cleaning_columns(names, survey("ALL"), [INCOME, CONSUMPTION]) == used
    assert cleaning_columns([*names, "gd_type"], survey("GROUP"), [INCOME]) == ["welfare", "gd_type"]


@pytest.mark.parametrize(
    ("years", "fields"),
    [
        ([2018, None], {}),
        ([2017, 2017], {"survey_year": 2017.0, "reporting_year": 2017}),  # EU-SILC's income year.
        ([2018, 2019], {"survey_year": 2018.25}),
        ([" 2018", "."], {}),
    ],
)
def test_years_that_the_survey_covers_are_accepted(years, fields):
    assert cleaned(households(year=years), **fields).facts.rows == 2


@pytest.mark.parametrize("years", [[2018, 2019], ["2018", "2018/19"]])
def test_another_year_is_refused(years):
    assert "year is not 2018 in 1 row" in refusal("yr_wrng", cleaned, households(year=years))


def test_names_in_another_letter_case_give_the_same_table():
    table = households(urban=[1, 0], male=[0, 1], subnatid1=["a", "b"], hhid=[7, 8])
    output = cleaned(table.rename_columns([name.upper() for name in table.column_names]))
    assert output.table == cleaned(table).table
    assert column(output, "area") == ["urban", "rural"]
    assert "WELFARE was read as welfare. Rename it to welfare." in [f.message for f in output.facts.findings]


def test_the_exact_name_wins_over_another_letter_case():
    output = cleaned(households(weight=[1, 2], Weight=[8, 9]))
    assert column(output, "weight") == [1, 2]
    assert findings(output) == [("column_case", "Weight", None)]


def test_two_inexact_names_are_refused():
    table = households(weight=None, Weight=[1, 2], WEIGHT=[8, 9])
    assert "WEIGHT and Weight" in refusal("ambiguous_column", cleaned, table)


@pytest.mark.parametrize("module", ["GPWG", "GROUP"])
def test_a_file_without_rows_or_welfare_is_refused(module):
    assert "no rows" in refusal("no_rows", cleaned, households().slice(0, 0), module)
    assert "no welfare column" in refusal("missing_column", cleaned, pa.table({"income": [1]}), module)


def test_statas_extended_missing_values_are_dropped_and_counted():
    file = io.BytesIO()
    frame = pd.DataFrame({"welfare": [365.0, 111.5, 222.5], "weight": [5.0, 2.0, 3.0]})
    frame.to_stata(file, write_index=False, version=118, byteorder="<")
    data = file.getvalue()
    for stand_in, code in ((111.5, 0x7FE0010000000000), (222.5, 0x7FE01A0000000000)):  # .a and .z
        data = data.replace(pa.array([stand_in]).buffers()[1].to_pybytes(), code.to_bytes(8, "little"))
    output = cleaned(read_stata(data, "survey.dta"))
    (dropped,) = output.facts.dropped
    assert (dropped.reason, dropped.rows, dropped.weight_share) == ("missing welfare", 2, 0.5)
    assert column(output, "welfare") == [1]


def test_the_declared_framework_fields_are_those_that_cleaning_reads():
    read = set()

    class Watched:
        def __getattr__(self, name):
            read.add(name)
            return getattr(INCOME, name)

    clean(households(year=[2018, 2018], sim=[1, 1]), survey(), [Watched()])
    clean(groups("T02", [1, 1], [1, 3]), survey("GROUP"), [Watched()])
    assert read == set(CLEAN_FRAMEWORK_FIELDS)
