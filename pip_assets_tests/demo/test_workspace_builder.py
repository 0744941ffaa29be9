"""Other tests rest on the builder, so it is held against a worked example and against the stages."""

import pandas as pd
import pytest

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.config.loading import load_settings
from pip_assets.model.ids import parse_survey_id
from pip_assets_tests.demo.pipeline import outputs_of, weighted_mean
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder, survey_table

STEM = "XAA_2018_HBS_V01_M_V01_A_GMD_"
SURVEY = STEM + "GPWG"


@pytest.fixture
def builder(tmp_path):
    return WorkspaceBuilder(tmp_path)


def assert_stages_agree(builder, pip_ids):
    outputs = outputs_of(builder.root)
    assert list(outputs) == pip_ids
    for pip_id, (table, _, complaints) in outputs.items():
        assert complaints == []
        for year, column in {2011: "welfare_ppp_2011_02_02", 2017: "welfare_ppp_2017_01_02"}.items():
            expected = builder.expected_mean_ppp(pip_id, ppp_year=year)
            assert weighted_mean(table, table[column]) == pytest.approx(expected, rel=1e-12)


def values_of(builder, survey_id=SURVEY):
    tables, survey = AuxiliaryTables(builder.root / "auxiliary"), parse_survey_id(survey_id)
    return [tables.values(survey, framework) for framework in tables.frameworks(survey)]


def test_a_worked_example(builder):
    table = pd.DataFrame(
        {"welfare": [7300, 14600, 3650, None], "weight": [1, 3, 5, 9], "urban": [1, 1, 0, 0]}
    )
    [pip_id] = builder.add_survey(SURVEY, table, urban_rural=True)
    for level, (cpi, ppp, persons) in {"urban": (1.25, 4, 100), "rural": (1, 5, 300)}.items():
        builder.set_cpi(SURVEY, cpi, level=level)
        builder.set_ppp("XAA", ppp, level=level)
        builder.set_pop("XAA", 2018, persons, level=level)
    # Urban: (20 + 3 * 40) / 4 = 35 a day, or 7 dollars. Rural: 10 a day, or 2 dollars.
    assert builder.expected_mean_ppp(pip_id, level="urban") == pytest.approx(7)
    assert builder.expected_mean_ppp(pip_id) == pytest.approx((7 * 100 + 2 * 300) / 400)


@pytest.mark.parametrize("urban_rural", [False, True])
@pytest.mark.parametrize(
    ("module", "options"),
    [
        *((module, {}) for module in ("GPWG", "ALL", "BIN", "HIST")),
        *(("GROUP", {"gd_type": gd_type}) for gd_type in ("T01", "T02", "T05")),
        ("GPWG", {"two_measures": True}),
        ("GPWG", {"survey_year": 2017, "welfare_type": "income"}),
        ("GROUP", {"survey_year": 2018.25}),
    ],
)
def test_each_kind_of_survey_is_clean_and_has_its_expected_mean(builder, module, options, urban_rural):
    assert_stages_agree(builder, builder.add_survey(STEM + module, urban_rural=urban_rural, **options))


def test_an_urban_survey_without_an_urban_column(builder):
    pip_ids = builder.add_survey(SURVEY, survey_table(SURVEY).drop(columns="urban"), urban_rural=True)
    builder.set_pfw(SURVEY, survey_coverage="U")
    assert_stages_agree(builder, pip_ids)


def test_edits_reach_the_files(builder):
    [pip_id] = pip_ids = builder.add_survey(SURVEY, urban_rural=True)
    edits = [
        lambda: builder.set_cpi(SURVEY, 1.5, level="urban"),
        lambda: builder.set_ppp("XAA", 3, level="rural"),
        lambda: builder.set_pop("XAA", 2018, 1000, level="urban"),
        lambda: builder.replace_survey(SURVEY),
        lambda: builder.set_pfw(SURVEY, pop_domain=1),
    ]
    for edit in edits:
        before = builder.expected_mean_ppp(pip_id)
        edit()
        assert builder.expected_mean_ppp(pip_id) != before
        assert_stages_agree(builder, pip_ids)


def test_values_can_be_removed(builder):
    builder.add_survey(SURVEY)
    builder.add_survey(SURVEY.replace("XAA", "XAB"))
    builder.remove_cpi(SURVEY)
    builder.set_gdp("XAA", 2018, None)
    builder.set_pce("XAA", 2018, 7)
    [values] = values_of(builder)
    assert (values.cpi, values.gdp, values.pce) == ({}, {}, {"2018_national": 7})
    builder.remove_pfw(SURVEY)
    assert values_of(builder) == []


def test_a_new_vintage_and_order_change_bytes_but_no_value(builder):
    for country in ("XAA", "XAB", "XAC"):
        builder.add_survey(SURVEY.replace("XAA", country), urban_rural=True)
    cpi = builder.root / "auxiliary" / "cpi.csv"
    for edit in (builder.shuffle_rows, lambda: builder.set_vintage("v02")):
        values, content = values_of(builder), cpi.read_bytes()
        edit()
        assert cpi.read_bytes() != content and values_of(builder) == values


def test_a_new_workspace_loads_and_takes_settings(builder):
    builder.set_config("source.path", "elsewhere")
    settings, findings = load_settings(builder.root)
    assert (settings.source.path, findings, values_of(builder)) == ("elsewhere", [], [])
