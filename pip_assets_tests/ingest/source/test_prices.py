import pytest

from pip_assets import Workspace
from pip_assets.model.ids import parse_survey_id
from pip_assets.steps import open_project
from pip_assets_tests.support.delivered_survey import SURVEY_ID, deliver, describe, households
from pip_assets_tests.support.two_surveys import two_surveys

SURVEY = parse_survey_id(SURVEY_ID)


@pytest.fixture
def builder(tmp_path):
    builder = two_surveys(tmp_path)
    describe(tmp_path, **deliver(tmp_path, "hh.csv", households()))
    return builder


def slice_of(builder):
    tables = open_project(builder.root).auxiliary
    [framework] = tables.frameworks(SURVEY)
    return framework, tables.values(SURVEY, framework), tables.origins(SURVEY, framework)


def test_own_rows_are_traced_to_their_lines(builder):
    framework, values, origins = slice_of(builder)
    assert (framework.survey_year, framework.reporting_year, values.cpi) == (
        2024.5,
        2024,
        {"2017_national": 1.25},
    )
    lines = (builder.root / "datasets" / "lcs.yml").read_text(encoding="utf-8").splitlines()
    own = {o.measure: lines[o.row - 1].strip() for o in origins if o.file.endswith("lcs.yml")}
    assert own == {"pfw": "framework:", "cpi": "2017: 1.25"}


def test_prices_are_matched_by_the_period_and_not_by_the_year_in_the_name(builder):
    builder.set_pfw(SURVEY_ID, ref_year=2023)
    builder.set_cpi(SURVEY_ID, 3.0)
    builder.set_pfw(SURVEY_ID, ref_year=2024.5)
    builder.set_cpi(SURVEY_ID, 4.0)
    builder.remove_pfw(SURVEY_ID)
    period = {"start": "2024-07", "end": "2025-06"}
    describe(builder.root, cpi=None, framework={"welfare_type": "income", "period": period})
    assert slice_of(builder)[1].cpi == {"2017_national": 4.0}


def test_the_tables_win_and_ingest_says_so(builder):
    builder.set_pfw(SURVEY_ID, ref_year=2023, datatype="I")
    builder.set_cpi(SURVEY_ID, 3.0)
    describe(builder.root, cpi={2017: 1.25, 2011: 1.5})
    framework, values, _ = slice_of(builder)
    assert (framework.welfare_type, values.cpi) == ("income", {"2011_national": 1.5, "2017_national": 3.0})
    assert [finding.key for finding in Workspace(builder.root).ingest_dataset("lcs").findings] == [
        "framework",
        "cpi.2017",
    ]


def test_its_own_cpi_beats_a_row_that_only_shares_the_calendar_year(builder):
    builder.set_pfw(SURVEY_ID, ref_year=2024)
    builder.set_cpi(SURVEY_ID, 3.0)
    builder.remove_pfw(SURVEY_ID)
    values = slice_of(builder)[1]
    assert (values.cpi, values.cpi_stand_in_year) == ({"2017_national": 1.25}, None)
