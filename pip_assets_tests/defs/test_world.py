"""The assets of the line-up and the totals."""

import dagster as dg
import pytest

from pip_assets.definitions import build_definitions
from pip_assets.defs.sensors import stale_sensor
from pip_assets_tests.defs.site import failure_of
from pip_assets_tests.defs.test_sensors import Ticker

COUNTRIES = {"XAA", "XAB", "XAD"}
TABLES = {"country_list", "income_groups", "gdp", "pce", "pop"}
# In 2016. XAC has no survey, and takes the rate of the 4 million in its region that have one.
POOR = 250_000 + 600_000 + 850_000 / 4 + 200_000
POOR_IF_XAB_DOUBLES = 250_000 + 300_000 + 550_000 / 4 + 200_000


def parents(site):
    specs = build_definitions(site.resource).resolve_all_asset_specs()
    return {s.key.to_user_string(): {dep.asset_key.to_user_string() for dep in s.deps} for s in specs}


def test_the_assets_are_there_only_with_a_country_list(world):
    with_list = parents(world)
    assert with_list["lineup"] >= {"estimates", *TABLES}
    assert "totals" in with_list["release_candidate"]

    (world.builder.root / "auxiliary" / "country_list.csv").unlink()
    assert with_list.keys() - parents(world).keys() == {"lineup", "totals", *TABLES}
    world.run()
    assert not {"lineup", "totals", *TABLES} & {
        key.to_user_string() for key in world.instance.get_asset_keys()
    }


def test_a_run_is_recorded_and_a_gdp_cell_makes_one_country_and_the_world_stale(world):
    world.run()
    assert (world.green("lineup"), world.stale()) == (COUNTRIES, set())
    shown = world.metadata("totals")
    assert (shown["reporting_year"], shown["poverty_line"], shown["poor"]) == (2016, 2.0, POOR)
    assert world.metadata("lineup", "XAB")["headcount"] == pytest.approx(0.2)
    assert world.observed("gdp").startswith("gdp.csv was saved on ")
    coverage = world.check("totals", "coverage")
    assert coverage.passed and coverage.metadata["coverage"].value == pytest.approx(100 * 4 / 7)
    assert coverage.description.endswith("Low coverage in that year: STH.")
    assert world.check("lineup", "findings", "XAB").passed
    assert world.observe() == 0

    world.builder.set_gdp("XAB", 2016, 2000)
    world.observe()
    assert world.stale() == {("lineup", "XAB"), ("totals", None)}
    assert "1000.0 to 2000.0" in world.metadata("lineup", "XAB")["stale_because"]
    assert "not current" in failure_of(world.materialize(["totals"]))
    assert world.materialize(["lineup"], "XAA", "XAD").success
    assert world.stale() == {("totals", None)}
    assert world.materialize(["totals"]).success
    assert (world.metadata("totals")["poor"], world.stale()) == (POOR_IF_XAB_DOUBLES, set())


def test_the_sensor_rebuilds_only_that_country_and_the_world(world):
    world.run()
    ticker = Ticker(world, stale_sensor)
    world.builder.set_gdp("XAB", 2016, 2000)
    assert (ticker.launch(), ticker.result.success) == ([], True)
    built = ticker.result.asset_materializations_for_node("refresh")
    assert [(e.asset_key, e.partition) for e in built] == [
        (dg.AssetKey("lineup"), "XAB"),
        (dg.AssetKey("totals"), None),
    ]
    assert (world.metadata("totals")["poor"], world.stale(), ticker.tick()) == (
        POOR_IF_XAB_DOUBLES,
        set(),
        None,
    )


def test_the_checks_fail_on_low_coverage_and_on_a_country_that_is_not_listed(world):
    world.builder.set_config("lineup.coverage_threshold", 99)
    del world.builder.regions["XAD"]
    world.builder.write_countries()
    world.run()
    coverage, findings = world.check("totals", "coverage"), world.check("totals", "findings")
    assert not coverage.passed and "No year has enough" in coverage.description
    assert not findings.passed and "XAD" in findings.description

    alone = world.run_check("totals", "coverage", None)
    assert [(e.check_name, e.passed) for e in alone.get_asset_check_evaluations()] == [("coverage", False)]


def test_a_country_that_fails_is_red_and_stops_the_totals(world):
    world.run()
    world.builder.set_gdp("XAB", 2016, "n/k")
    world.run()
    assert (world.red("lineup"), world.green("lineup")) == ({"XAB"}, COUNTRIES - {"XAB"})
    assert "XAB" in world.observed("totals")
    assert not world.check("totals", "coverage").passed
    assert not world.materialize(["totals"]).success

    world.builder.set_gdp("XAB", 2016, 1000)
    world.run()
    assert (world.green("lineup"), world.stale()) == (COUNTRIES, set())
    assert world.metadata("totals")["poor"] == POOR and world.check("totals", "coverage").passed
