import numpy as np
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets.lineup.survey_year import Measures
from pip_assets_tests.support.command import command
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder, survey_table

BOTH, AREAS = "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG", "XAB_2016_LSMS_V01_M_V01_A_GMD_GPWG"
AREAS_ID, LONE_WELFARE = "XAB_2016_LSMS_CON_GPWG", 31415.0


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = WorkspaceBuilder(tmp_path_factory.mktemp("series"))
    site.config.pop("estimates")  # The minimum is then the default of ten households.
    site.set_config("workers", 0)
    site.add_survey(BOTH, rows=48, two_measures=True, welfare_type="income")
    for year, spell in ((2009, 0), (2012, 1), (2015, 1)):
        site.add_survey(BOTH.replace("2018", str(year)), rows=48)
        site.set_pfw(BOTH.replace("2018", str(year)), comparability=spell, ctryname="Examplia", region="XRG")
    site.set_pfw(BOTH, comparability=1, ctryname="Examplia", region="XRG")
    site.add_survey("XAC_2010_SILC_V01_M_V01_A_GMD_BIN", rows=8)
    site.set_pop("XAC", 2010, 4_000_000)
    # One rural household of twelve people.
    table = survey_table(AREAS, rows=60).assign(urban=np.int8(1))
    table.loc[:11, ["urban", "hhid", "welfare"]] = 0, "lone", LONE_WELFARE
    site.add_survey(AREAS, table.assign(pid=np.arange(60)), urban_rural=True)
    site.workspace = Workspace(site.root)
    assert site.workspace.run().outcome == "success"
    site.workspace.waive("admissible", reason="The lone household is rich", who="A tester")
    site.public = site.workspace.freeze_release().path / "public"
    return site


def test_one_row_of_each_country_year_and_level_is_in_the_series(site):
    rows = site.workspace.estimates(lines=[2.15, 6.85])
    assert set(
        rows.groupby(["country_code", "reporting_year", "reporting_level", "poverty_line"]).series.sum()
    ) == {1}
    assert set(rows[rows.preferred & ~rows.series].pip_id) == {"XAA_2018_HBS_INC_GPWG"}
    assert not site.workspace.estimates("XAA_2018_HBS_INC_GPWG").series[0]


def test_a_release_has_names_spells_and_the_number_of_poor(site):
    rows = site.workspace.estimates(countries="XAA", release="20220909")
    published = pd.read_parquet(site.public / "estimates.parquet").drop(columns=list(Measures._fields))
    pd.testing.assert_frame_equal(rows, published.head(5), check_dtype=False)
    assert (set(rows.country_name), set(rows.region_code)) == ({"Examplia"}, {"XRG"})
    assert list(rows.comparable_spell) == ["2009", *["2012 - 2018"] * 3, "2018"]
    high = site.workspace.estimates(countries="XAA", lines=1e6, release="20220909")
    assert list(high.poor) == [
        round(site.tables.pop["XAA", year, "national"]) for year in high.reporting_year
    ]


def test_one_household_of_many_people_reaches_neither_a_release_nor_a_breakdown(site):
    published = pd.read_parquet(site.public / "estimates.parquet").set_index(["pip_id", "reporting_level"])
    rural = published.loc[AREAS_ID, "rural"]
    assert (rural.households, rural.observations) == (1, 12)
    assert rural[["mean_lcu", "mean_ppp", "median_ppp", "headcount", "poor", "decile1"]].isna().all()
    # The nation less its urban area would give it back. Binned data hold no household, and are all shown.
    assert list(published[published.headcount.isna()].index) == [(AREAS_ID, "rural"), (AREAS_ID, "urban")]
    daily = f"{LONE_WELFARE / 365:.2f}"[:-1].encode()
    assert not [path for path in site.public.glob("*.[ch][st]*") if b"," + daily in path.read_bytes()]
    assert site.workspace.test_release().passed
    assert site.workspace.diff("20220909", "current").changed == []
    for release in (None, "20220909"):
        rows = site.workspace.estimates(AREAS, by="area", release=release)
        assert list(rows.group) == ["urban", "(1 rare value)", "Total"]
        assert list(rows.headcount.isna()) == [True, True, False]
    assert "fewer than 10 households" in command(site.root, "estimates", AREAS, "--by", "area").out


def test_years_that_match_nothing_name_those_that_exist(site):
    ended = command(site.root, "estimates", "--years", 1999)
    assert "of 2009-2010, 2012, 2015-2016 and 2018" in ended.err and "run" not in ended.out + ended.err


def test_a_breakdown_by_area_has_each_row_once(site):
    rows = site.workspace.estimates(AREAS, by="area", lines=2.15)
    assert list(rows.group) == ["urban", "(1 rare value)", "Total"]


def test_the_public_findings_do_not_give_one_households_weight(tmp_path):
    site = WorkspaceBuilder(tmp_path)
    site.set_config("estimates.min_households", 10)
    site.add_survey(BOTH, survey_table(BOTH, rows=4).assign(weight=2718.0))
    workspace = Workspace(tmp_path)
    workspace.run()
    assert any("10,872" in finding.message for finding in workspace.check_release().findings)
    published = pd.read_parquet(workspace.freeze_release().path / "public/findings.parquet")
    assert "weights_miss_population" in set(published.code)
    assert not published.message.str.contains("10,872").any()
