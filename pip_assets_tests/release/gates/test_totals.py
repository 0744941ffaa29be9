"""The gates on the line-up and totals, in the small world. XAD is all of STH, and 2/7 of the world."""

import pytest

from pip_assets import Workspace
from pip_assets_tests.release.frozen_workspace import OLD, manifest_of
from pip_assets_tests.support.world_builder import YEARS, even_records, small_world, survey_id

XAD = survey_id("XAD", 2011)


@pytest.fixture(scope="module")
def _released(tmp_path_factory):
    builder = small_world(tmp_path_factory.mktemp("world"))
    builder.set_config("workers", 0)
    workspace = Workspace(builder.root)
    workspace.run()
    workspace.freeze_release()
    workspace.promote_release()
    builder.set_config("release", "20230101")
    return builder


@pytest.fixture
def world(_released, tmp_path):
    return _released.copy(tmp_path / "workspace")


def findings(world, run=True):
    if run:
        Workspace(world.root).run()
    return Workspace(world.root).check_release().findings


def blocking(world, run=True):
    return {(each.code, each.subject): each for each in findings(world, run) if each.blocks}


def waive(world, gate):
    Workspace(world.root).waive(gate, reason="Reviewed", who="Release manager")


def set_rate(world, percent):
    """XAD's rate at $2, which was 10%."""
    world.replace_survey(XAD, even_records(XAD, 200 / percent))


@pytest.mark.parametrize(
    ("percent", "groups"), [(11, []), (12, ["WLD"]), (13, ["STH", "WLD"]), (7, ["STH", "WLD"])]
)
def test_a_total_blocks_when_it_moves_more_than_its_limit(world, percent, groups):
    set_rate(world, percent)
    assert sorted(blocking(world)) == [("total_moved", group) for group in groups]


def test_the_limits_are_settings(world):
    set_rate(world, 12)
    world.set_config("releases", {"max_world_move": 0.6, "max_region_move": 1.9})
    (finding,) = blocking(world).values()
    assert f"STH's poverty rate at $2.00 in 2014 was 10.00% in {OLD}, and is now 12.00%" in finding.message


def test_a_waiver_lapses_when_the_figure_moves_again(world):
    set_rate(world, 15)
    assert blocking(world)
    waive(world, "continuity")
    world.add_economy("XAC", "NTH", 1_000_000, growth=0.1)  # It has no survey, so no figure moves.
    assert not blocking(world)
    set_rate(world, 16)
    assert "has lapsed" in blocking(world)["total_moved", "WLD"].lapsed


def test_a_new_line_is_compared_with_the_last_release_at_that_line(world):
    world.set_config("estimates.lines", {2017: [3.0]})
    assert not blocking(world)
    (world.root / "releases" / OLD / "microdata" / "_lineup" / "XAD.pq").unlink()
    assert list(blocking(world, run=False)) == [("last_totals_unread", OLD)]


def test_totals_that_vanish_block(world):
    world.set_config("lineup.years", "2012-2016")
    assert ("total_gone", "STH") in blocking(world)
    (world.root / "auxiliary" / "country_list.csv").unlink()
    assert list(blocking(world)) == [("totals_gone", "totals")]


def test_a_total_that_becomes_withheld_warns(world):
    world.set_config("lineup.coverage_window", 1)
    told = {(each.code, each.subject): each.severity for each in findings(world)}
    assert told["total_withheld", "STH"] == "warning"


def test_stale_totals_block_once_until_a_run(world):
    world.set_config("lineup.pass_through_income", 0.5)
    assert list(found := blocking(world, run=False)) == [("stale", "totals")]
    assert "XAA, XAB, XAD" in found["stale", "totals"].message
    assert not blocking(world)


def test_totals_that_count_a_withheld_survey_are_never_released(world):
    workspace = Workspace(world.root)
    workspace.decide(XAD, "withhold", reason="Embargo")
    assert set(blocking(world, run=False)) == {("stale", "totals"), ("no_totals", "totals")}
    for gate in ("current", "complete"):
        waive(world, gate)
    folder = workspace.freeze_release().path
    assert not {"lineup", "totals", "lineup_surveys"} & manifest_of(folder)["tables"].keys()
    assert not any(
        b"XAD_" in (folder / "public" / f"{name}.dta").read_bytes()
        for name in ("distributions", "percentiles")
    )


def test_a_failed_lineup_blocks_and_names_its_country(world):
    gdp = world.root / "auxiliary" / "gdp.csv"
    row = next(row for row in gdp.read_text().splitlines() if row.startswith("XAD"))
    gdp.write_text(f"{gdp.read_text()}{row.replace('1000', '5')}\n")
    assert set(blocking(world)) == {("failed", "XAD"), ("no_totals", "totals")}


def test_a_surveyed_country_that_no_total_counts_blocks(world):
    del world.regions["XAA"]
    world.write_countries()
    assert {("not_in_country_list", "XAA"), ("economy_gone", "NTH")} <= set(blocking(world))


def test_a_country_that_loses_its_own_figure_blocks_however_little_the_world_moves(world):
    world.set_config("releases", {"max_world_move": 100, "max_region_move": 100})
    world.set_gdp("XAA", 2013, None)
    assert list(found := blocking(world)) == [("own_figure_gone", "XAA")]
    assert "in 2013" in found["own_figure_gone", "XAA"].message
    waive(world, "continuity")
    assert not blocking(world, run=False)
    world.set_gdp("XAA", 2014, None)
    assert blocking(world)["own_figure_gone", "XAA"].lapsed


def test_national_accounts_that_vanish_block_though_another_series_stands_in(world):
    for year in YEARS:
        world.set_pce("XAD", year, 600)
    world.set_gdp("XAD", 2013, None)
    assert "gdp in 2013" in blocking(world)["accounts_gone", "XAD"].message


def test_a_price_that_vanishes_blocks_though_another_stands_in(world):
    world.set_ppp("XAD", 1.0, version="ppp_2017_v1_v1")
    world.set_ppp("XAD", None)
    assert "ppp for XAD_2011" in blocking(world)["value_gone", "XAD"].message


def test_a_first_release_blocks_on_a_country_without_any_national_accounts(world):
    world.add_economy("XAE", "STH", 1000)
    world.add_even_survey("XAE", 2012, 18)
    for year in YEARS:
        world.set_gdp("XAE", year, None)
    assert list(blocking(world)) == [("no_national_accounts", "XAE")]


def test_totals_that_wait_for_a_failed_survey_block_until_it_is_withheld(world):
    name = world.add_even_survey("XAD", 2015, 21)
    world.remove_cpi(name)
    assert (
        blocking(world)["stale_totals", "totals"].remedies[0].startswith(f"pip-assets decide {name} withhold")
    )
    Workspace(world.root).decide(name, "withhold", reason="Its CPI is awaited")
    assert not blocking(world, run=False)


def test_a_move_across_ppp_years_names_both_lines(world):
    world.set_config("ppp_year", 2011)
    world.set_config("estimates.lines", {2011: [4.0]})
    for name in world.surveys:
        world.set_cpi(name, 1.0, base_year=2011)
        world.set_ppp(name[:3], 1.0, version="ppp_2011_v2_v2")
    message = blocking(world)["total_moved", "STH"].message
    assert (
        f"at $2.00 (2017 PPPs) in 2014 was 10.00% in {OLD}, and is now 20.00% at $4.00 (2011 PPPs)" in message
    )


def test_a_new_survey_without_its_cpi_blocks_the_release(world):
    name = world.add_even_survey("XAD", 2015, 20)
    world.set_cpi(name, "")
    assert Workspace(world.root).run().outcome == "success"
    assert {subject[:8] for _, subject in blocking(world, run=False)} == {"XAD_2015"}
