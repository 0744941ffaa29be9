import numpy as np
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.analysis.varied import Varied
from pip_assets_tests.support.workspace_builder import survey_table

YEARS = (2014, 2015, 2016, 2017)
ODD = 2016


def survey(year, module="GPWG"):
    return f"XAA_{year}_HBS_V01_M_V01_A_GMD_{module}"


def sound_table(builder, year):
    """A mean of about $10 a day, and weights that add up to the population."""
    table = survey_table(survey(year), rows=200)
    table["welfare"] = np.geomspace(1, 8, 200) * (11_000 + year) * 1.03 ** (year - 2017)
    return table.assign(weight=builder.tables.pop["XAA", year, "national"] / 200)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    builder = Varied(tmp_path_factory.mktemp("series"))
    builder.set_config("workers", 0)
    for year in YEARS:
        builder.add_survey(survey(year))
        builder.replace_survey(survey(year), sound_table(builder, year))
    builder.run()
    return builder


@pytest.fixture
def series(template, tmp_path):
    return template.copy(tmp_path / "workspace")


def found(series):
    """Messages by year and code."""
    series.run()
    return {(int(f.key[4:8]), f.code): f.message for f in series.workspace.plausibility()}


def edit(series, year=ODD, **columns):
    series.replace_survey(survey(year), series.surveys[survey(year)].assign(**columns))


def test_a_sound_series_and_an_empty_workspace_have_no_findings(template, tmp_path):
    assert template.workspace.plausibility() == Workspace(Varied(tmp_path).root).plausibility() == []


@pytest.mark.parametrize(
    ("factor", "code", "cause"),
    [
        (1 / 12, "mean_off_by_12", "monthly amounts"),
        (1 / 52, "mean_off_by_52", "weekly amounts"),
        (100, "mean_off_by_100", "cents"),
        (365, "mean_off_by_365", "taken for daily"),
        (1 / 1000, "mean_off_by_1000", "thousands"),
        (1e6, "mean_off", "No usual unit"),
        (0, "mean_off", "is zero"),
        (1.6, "mean_jump", "times that of XAA_2015"),
    ],
)
def test_a_wrong_mean_is_named_and_its_neighbours_are_not(series, factor, code, cause):
    edit(series, welfare=lambda table: table.welfare * factor)
    findings = found(series)
    assert cause in findings.pop((ODD, code))
    assert set(findings) <= ({(ODD, "gini_jump")} if not factor else set())


def test_two_surveys_without_national_accounts_tell_which_is_wrong(series):
    for year in YEARS:
        series.set_gdp("XAA", year, None)
        series.set_pce("XAA", year, None)
    for year in YEARS[:2]:
        series.remove_survey(survey(year))
    edit(series, 2017, welfare=lambda table: table.welfare / 365)
    assert list(found(series)) == [(2017, "mean_off_by_365")]


def test_euro_amounts_that_meet_a_ppp_in_the_old_currency(series):
    series.set_ppp("XAA", series.tables.ppp["XAA", "national"]["ppp_2017_v1_v2"] * 239.64)
    path = series.root / "auxiliary/cpi.csv"
    table = pd.read_csv(path)
    table.assign(cur_adj=np.where(table.ref_year == 2014, 1 / 239.64, 1)).to_csv(path, index=False)
    findings = found(series)
    assert list(findings) == [(year, "mean_off_by_currency") for year in YEARS]
    assert all("conversion of 239.64" in text and "national accounts" in text for text in findings.values())


@pytest.mark.parametrize(
    ("factor", "code", "cause"),
    [
        (1 / 4, "household_weights", "4 times below"),
        (1 / 2, "weights_miss_population", "part of the sample"),
        (4, "weights_miss_population", "household size again"),
        (1e6, "weights_miss_population", "factor of 1,000,000"),
        (None, "weights_miss_population", "scaled to the sample"),
    ],
)
def test_weights_that_miss_the_population(series, factor, code, cause):
    edit(series, weight=lambda table: table.weight * factor if factor else 1.0)
    [(key, message)] = found(series).items()
    assert key == (ODD, code) and cause in message


def test_each_draw_and_each_coverage_has_its_own_population(series):
    table = series.surveys[survey(ODD)]
    series.replace_survey(survey(ODD), pd.concat([table.assign(sim=1), table.assign(sim=2)]))
    series.set_pfw(survey(ODD), use_imputed=1)
    edit(series, 2014, urban=1, weight=lambda table: table.weight * 0.4)
    series.set_pfw(survey(2014), survey_coverage="U", pop_domain=2)
    assert found(series) == {}


def test_dropped_weight_and_a_threshold_of_ones_own(series):
    edit(series, welfare=lambda table: table.welfare.mask(table.index % 10 < 3))
    [(key, message)] = found(series).items()
    assert key == (ODD, "weight_dropped") and "30.0% for missing welfare" in message
    series.set_config("plausibility.max_dropped_weight", 0.5)
    assert found(series) == {}


def test_a_jump_counts_only_within_a_comparable_spell(series):
    for year in YEARS[2:]:
        edit(series, year, welfare=lambda table: table.welfare**2 / 50_000)
    assert set(found(series)) == {(2015, "gini_jump"), (2016, "gini_jump")}
    for year in YEARS[2:]:
        series.set_pfw(survey(year), comparability=1)
    assert found(series) == {}


def test_the_same_data_under_two_ids_but_not_in_two_modules(series):
    series.add_survey(survey(2014, "ALL"), series.surveys[survey(2014)])
    edit(series, 2017, welfare=series.surveys[survey(ODD)].welfare.to_numpy("float32")[::-1])
    findings = found(series)
    assert list(findings) == [(2016, "duplicate_data"), (2017, "duplicate_data")]
    assert "XAA_2017_HBS_CON_GPWG" in findings[2016, "duplicate_data"]


def test_weights_that_fall_short_where_all_live_alone_are_not_called_households(series):
    edit(series, hsize=1, weight=lambda table: table.weight / 1.5)
    assert list(found(series)) == [(ODD, "weights_miss_population")]


def test_a_ppp_year_without_figures_still_has_its_weights_checked(series):
    edit(series, weight=1.0)
    series.set_config("ppp_year", 2030)
    series.set_config("estimates.lines", {2030: [4.0]})
    assert list(found(series)) == [(ODD, "weights_miss_population")]


def test_what_could_not_be_checked_is_said(series):
    series.set_pop("XAA", 2014, 1e6)
    Workspace(series.root).run(only="metadata")  # Its stored estimates no longer describe it.
    (series.root / "auxiliary/pfw.csv").unlink()
    next((series.root / "store/artifacts/clean").glob("XAA_2014*")).unlink()
    findings = series.workspace.plausibility()
    assert [(f.code, f.key) for f in findings] == [
        ("not_screened", k) for k in (None, "XAA_2014_HBS_CON_GPWG")
    ]
