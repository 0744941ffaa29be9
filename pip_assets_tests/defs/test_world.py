"""The assets of the line-up and the totals."""

import dagster as dg
import pytest

from pip_assets.definitions import build_definitions
from pip_assets.defs.sensors import stale_sensor
from pip_assets_tests.defs.site import failure_of
from pip_assets_tests.defs.test_sensors import Ticker
from pip_assets_tests.support.world_builder import survey_id

COUNTRIES = {"XAA", "XAB", "XAD"}
TABLES = {"country_list", "income_groups", "gdp", "pce", "pop", "missing_countries"}
# In 2016. XAC has no survey, and takes the rate of the 4 million in its region that have one.
POOR = 250_000 + 600_000 + 850_000 / 4 + 200_000
POOR_IF_XAB_DOUBLES = 250_000 + 300_000 + 550_000 / 4 + 200_000


def parents(site):
    specs = build_definitions(site.resource).resolve_all_asset_specs()
    return {s.key.to_user_string(): {dep.asset_key.to_user_string() for dep in s.deps} for s in specs}


def test_the_assets_are_there_only_with_a_country_list(world):
    with_list = parents(world)
    assert with_list["lineup_inputs"] == {"estimates", *TABLES}
    assert "totals" in with_list["release_candidate"]

    (world.builder.root / "auxiliary" / "country_list.csv").unlink()
    assert with_list.keys() - parents(world).keys() == {
        "lineup",
        "totals",
        "lineup_inputs",
        "totals_inputs",
        *TABLES,
    }


def test_a_run_is_recorded_and_a_gdp_cell_makes_one_country_and_the_world_stale(world):
    assert (world.green("lineup"), world.stale()) == (COUNTRIES, set())
    shown = world.metadata("totals")
    assert (shown["reporting_year"], shown["poverty_line"], shown["poor"]) == (2016, 2.0, POOR)
    assert world.metadata("lineup", "XAB")["headcount"] == pytest.approx(0.2)
    assert world.observed("gdp").startswith("gdp.csv was saved on ")
    coverage = world.check("totals", "coverage")
    assert coverage.passed and coverage.metadata["coverage"].value == pytest.approx(100 * 4 / 7)
    assert coverage.description.endswith("Projections in that year, for low coverage: STH.")
    assert world.check("lineup", "findings", "XAB").passed
    assert world.observe() == 0

    world.builder.set_gdp("XAB", 2016, 2000)
    world.observe()
    assert world.materialize(["totals"]).success
    assert world.stale() == {("lineup", "XAB"), ("totals", None)}
    assert [(row["name"], row["old"], row["new"]) for row in world.listed()] == [
        ("XAB", "1000.0", "2000.0"),
        ("world", "", ""),
    ]
    assert world.materialize(["lineup"], "XAA", "XAD").success
    assert world.stale() == {("totals", None)}
    assert world.materialize(["totals"]).success
    assert (world.metadata("totals")["poor"], world.stale()) == (POOR_IF_XAB_DOUBLES, set())


def test_the_sensor_rebuilds_only_that_country_and_the_world(world):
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
    assert not coverage.passed and "No year has an actual figure" in coverage.description
    assert not findings.passed and "XAD" in findings.description

    alone = world.run_check("totals", "coverage", None)
    assert [(e.check_name, e.passed) for e in alone.get_asset_check_evaluations()] == [("coverage", False)]


def test_a_country_that_fails_is_red_and_stops_the_totals(world):
    world.builder.set_gdp("XAB", 2016, "n/k")
    assert not world.materialize(["lineup"], "XAA", "XAD").success
    assert (world.red("lineup"), world.green("lineup")) == ({"XAB"}, COUNTRIES - {"XAB"})
    assert "XAB" in failure_of(world.materialize(["totals"]))
    assert "XAB" in world.observed("totals")

    world.builder.set_gdp("XAB", 2016, 1000)
    world.run()
    assert (world.green("lineup"), world.stale(), world.observe()) == (COUNTRIES, set(), 0)
    assert world.metadata("totals")["poor"] == POOR and world.check("totals", "coverage").passed
    assert len(world.materializations("totals")) == 2  # Or it would stay red.


def test_a_failed_survey_leaves_its_country_and_the_totals_stale_and_unchanged(world):
    name = survey_id("XAA", 2016)
    world.builder.set_cpi(name, "1.O")
    world.run()
    assert {("lineup", "XAA"), ("totals", None)} <= world.stale()
    assert ("lineup", "XAB") not in world.stale()
    assert world.metadata("totals")["poor"] == POOR
    [seen] = world.instance.fetch_observations(dg.AssetKey("totals_inputs"), 1).records
    assert name in seen.asset_observation.metadata["world"].value["problem"]

    world.builder.set_cpi(name, 1.0)
    world.run()
    assert (world.stale(), world.metadata("totals")["poor"]) == (set(), POOR)


def test_observing_the_inputs_of_the_totals_marks_them(world):
    assert world.materialize(["totals_inputs"]).success
    assert world.stale() == set()
    world.builder.set_pop("XAC", 2016, 5)
    assert world.materialize(["totals_inputs"]).success
    assert world.stale() == {("totals", None)}
