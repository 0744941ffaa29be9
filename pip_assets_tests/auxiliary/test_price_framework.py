import pytest

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.model.auxiliary import Framework
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import parse_survey_id
from pip_assets_tests.auxiliary.sample import (
    BY_AREA,
    LAGGED,
    PLAIN,
    TWO_MEASURES,
    found,
    rows_of,
    write_csv,
)


def edited(folder, *, as_extra_row=False, **cells):
    """The tables after an edit to the first survey's row, or to a copy of it in row 6."""
    rows = rows_of("pfw")
    row = list((dict(zip(rows[0], rows[1], strict=True)) | cells).values())
    write_csv(folder / "pfw.csv", [*rows, row] if as_extra_row else [rows[0], row, *rows[2:]])
    return AuxiliaryTables(folder)


def test_frameworks(folder):
    tables = AuxiliaryTables(folder)
    assert tables.frameworks(PLAIN) == [Framework("consumption", 2018.25, 2018)]
    assert tables.frameworks(LAGGED) == [Framework("income", 2019, 2019, imputed=True)]
    assert tables.frameworks(TWO_MEASURES) == [
        Framework("income", 2018, 2018),
        Framework("consumption", 2018, 2018, welfare_column="pcexp"),
    ]
    assert set(tables.frameworks(BY_AREA)[0].data_levels().values()) == {"area"}


def test_each_measure_has_its_own_level(folder):
    tables = edited(folder, ppp_domain=2, ppp_domain_var="urban", pop_domain=2, survey_coverage="U")
    assert tables.frameworks(PLAIN) == [
        Framework(
            "consumption", 2018.25, 2018, coverage="urban", ppp_data_level="area", pop_data_level="area"
        )
    ]


def test_unlisted_and_unselected_surveys_have_none(folder):
    tables = edited(folder, inpovcal=0, datatype="?")
    assert tables.frameworks(PLAIN) == tables.findings == []
    assert tables.frameworks(parse_survey_id("AAA_1999_HBS_V01_M_V01_A_GMD_GPWG")) == []


@pytest.mark.parametrize(
    ("cells", "code", "column"),
    [
        ({"datatype": "x"}, "no_wlf_tp", "datatype"),
        ({"datatype": ""}, "no_wlf_tp", "datatype"),
        ({"oth_welfare1_type": "C", "oth_welfare1_var": "pcexp"}, "alt_welf_issue", "oth_welfare1_type"),
        ({"oth_welfare1_type": "i"}, "alt_welf_issue", "oth_welfare1_var"),
        ({"oth_welfare1_type": "i", "oth_welfare1_var": "welfare"}, "alt_welf_issue", "oth_welfare1_var"),
        ({"pop_domain": 3}, "report_lvl", "pop_domain"),
        ({"cpi_domain": ""}, "report_lvl", "cpi_domain"),
        ({"cpi_domain": 2, "cpi_domain_var": "region"}, "cpi_ppp_var", "cpi_domain_var"),
        ({"ref_year": "18.25"}, "bad_auxiliary_row", "ref_year"),
        ({"rep_year": "2018.5"}, "bad_auxiliary_row", "rep_year"),
        ({"inpovcal": "maybe"}, "bad_auxiliary_row", "inpovcal"),
        # An unreadable key must not pass for a survey that is not listed.
        ({"surveyid_year": "2018/19"}, "bad_auxiliary_row", "surveyid_year"),
        ({"survname": "HBS*"}, "bad_auxiliary_row", "survname"),
        ({"code": ""}, "bad_auxiliary_row", "code"),
    ],
)
def test_a_faulty_row_fails_its_own_survey(folder, cells, code, column):
    tables = edited(folder, **cells)
    with pytest.raises(SurveyError, match=f"{PLAIN}: pfw.csv, row 2: {column} is") as raised:
        tables.frameworks(PLAIN)
    assert raised.value.error_type == code
    assert len(tables.frameworks(LAGGED)) == 1
    assert found(folder) == [("error", code, "pfw.csv", 2)]


@pytest.mark.parametrize(
    ("cells", "code"), [({"ref_year": 2018.5}, "no_unq_pfw"), ({"datatype": "i"}, "alt_welf_issue")]
)
def test_contradictory_rows(folder, cells, code):
    with pytest.raises(
        SurveyError, match=f"pfw.csv, row 6: .* also in row 2, .* {next(iter(cells))}"
    ) as raised:
        edited(folder, as_extra_row=True, **cells).frameworks(PLAIN)
    assert raised.value.error_type == code


@pytest.mark.parametrize("cells", [{"pfw_id": "v08", "datatype": "C"}, {"inpovcal": 0, "ref_year": 2017}])
def test_rows_that_do_not_contradict(folder, cells):
    tables = edited(folder, as_extra_row=True, **cells)
    assert tables.frameworks(PLAIN) == [Framework("consumption", 2018.25, 2018)]


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        ({"inpovcal": ""}, "pfw_selection_blank"),
        ({"rep_year": 2008}, "pfw_years_apart"),
        ({"oth_welfare1_var": "pcexp"}, "pfw_second_welfare_unused"),
    ],
)
def test_oddities(folder, cells, code):
    edited(folder, **cells)
    assert found(folder) == [("warning", code, "pfw.csv", 2)]
