"""`pip-assets ui` as people use it, with its real daemon. The tests share one, and each leaves all green."""

import re
import time
from types import SimpleNamespace

import pytest

from pip_assets import Workspace
from pip_assets_tests.defs.served import eventually, hurried, served_ui
from pip_assets_tests.defs.site import STAGES, rebuilt, versions_in
from pip_assets_tests.support.chromium import chromium_page, find_chromium
from pip_assets_tests.support.command import command
from pip_assets_tests.support.manual import example
from pip_assets_tests.support.world_builder import small_world, survey_id

pytestmark = [pytest.mark.services, pytest.mark.timeout(900)]
XAA, XAB = survey_id("XAA", 2016), survey_id("XAB", 2014)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """After a first "Materialize all", with the manual's own asset and a file that is superseded."""
    folder = tmp_path_factory.mktemp("daemon")
    builder = small_world(folder / "workspace")
    builder.set_config("workers", 0)
    builder.add_even_survey("XAD", 2011, 20, version=2)
    (own := folder / "my_assets.py").write_text(example("how-to/use-dagster.md", "python"), "utf-8")
    with (
        (log := folder / "ui.log").open("w") as out,
        served_ui(builder.root, hurried(folder), "--definitions", own, stdout=out, stderr=out) as api,
    ):
        outcome = api.backfill_outcome(api.materialize_all())
        yield SimpleNamespace(api=api, builder=builder, root=builder.root, log=log, first_outcome=outcome)


@pytest.fixture
def api(served):
    yield served.api
    served.api.start_sensor("watch_sensor")
    Workspace(served.root).run()
    eventually(lambda: is_all_green(served.api), "everything to be green")


def is_all_green(api):
    troubled = (
        api.red([*STAGES, "lineup"]) or api.stale() or api.check("stale_surveys", "up_to_date") == "FAILED"
    )
    return api.is_idle() and XAA in api.green("estimates") and not (troubled or api.is_stale("totals"))


def stop_watching(api):
    api.stop_sensor("watch_sensor")
    time.sleep(3)  # For a tick that is under way.


def test_materialize_all_builds_everything_and_makes_no_release(served, api):
    assert (served.first_outcome, Workspace(served.root).plan().nodes) == ("COMPLETED_SUCCESS", [])
    assert survey_id("XAD", 2011) not in api.green("acquired")
    assert all(api.materializing_runs(asset) for asset in ("totals", "release_candidate", "poorest_surveys"))
    assert api.events("frozen_release") == api.events("promoted_release") == []
    assert api.check("frozen_release", "checksums") is None
    assert Workspace(served.root).releases() == []


def test_a_file_truncated_unseen_is_red_stops_only_its_country_and_is_mended_by_the_command(served, api):
    earlier = {country: api.materializing_runs("lineup", country) for country in ("XAA", "XAD")}
    totals = api.materializing_runs("totals")
    stop_watching(api)
    served.builder.corrupt_survey(XAB)
    assert api.backfill_outcome(api.materialize_all()) == "COMPLETED_FAILED"
    assert api.red([*STAGES, "lineup"]) == {*((asset, XAB) for asset in STAGES[1:]), ("lineup", "XAB")}
    assert XAB in api.events("validated", XAB)[0]["description"]
    assert XAB in api.events("lineup", "XAB")[0]["description"]
    assert all(api.materializing_runs("lineup", country)[1:] == runs for country, runs in earlier.items())
    assert api.materializing_runs("totals") == totals
    assert api.says_a_run_failed("clean", XAB)

    served.builder.mend_survey(XAB)
    served.builder.set_cpi(XAA, 1.25)  # Another partition of the run that failed.
    assert command(served.root, "run").status == 0
    api.start_sensor("watch_sensor")
    eventually(lambda: is_all_green(api), "the mended survey to be green")
    assert not [(a, key) for a in STAGES for key in (XAA, XAB) if api.says_a_run_failed(a, key)]


def test_a_file_replaced_unseen_and_a_new_survey_are_built(served, api):
    before = versions_in(served.root)
    stop_watching(api)
    served.builder.replace_survey(XAB, served.builder.surveys[XAB].assign(weight=12_000.0))
    new = served.builder.add_even_survey("XAA", 2013, 6)
    assert api.backfill_outcome(api.materialize_all()) == "COMPLETED_SUCCESS"
    assert {country for _, country in rebuilt(before, versions_in(served.root))} == {"XAA", "XAB"}
    assert (Workspace(served.root).plan().nodes, new in api.green("estimates")) == ([], True)


def test_a_red_partition_that_was_never_built_has_its_cause_and_a_sensor_mends_it(served, api):
    new = served.builder.add_even_survey("XAC", 2012, 5)
    served.builder.remove_cpi(new)
    eventually(lambda: api.events("survey_file", new), "the new partition")
    assert api.backfill_outcome(api.backfill(STAGES, [new])) == "COMPLETED_FAILED"
    assert api.red() == {("deflated", new), ("estimates", new)}
    assert all("CPI" in api.events(asset, new)[0]["description"].upper() for asset in STAGES[4:])

    served.builder.set_cpi(new, 1.0)
    api.start_sensor("stale_sensor")
    eventually(lambda: new in api.green("estimates") and api.is_idle(), "the sensor's run")
    api.stop_sensor("stale_sensor")
    assert api.runs()[0]["jobName"] == "refresh_surveys"
    assert not any(api.says_a_run_failed(asset, new) for asset in STAGES)


def test_a_decision_shows_with_no_sensor_started_by_hand(served, api):
    shown, runs = len(api.materializing_runs("totals")), api.runs()
    assert not api.is_stale("totals")
    assert command(served.root, "decide", XAA, "withhold", "--reason", "Under embargo").status == 0
    eventually(lambda: api.is_stale("totals"), "the old totals to be stale")
    assert command(served.root, "run").status == 0
    eventually(lambda: len(api.materializing_runs("totals")) > shown, "the new totals")
    assert (api.is_stale("totals"), api.runs()) == (False, runs)
    assert command(served.root, "decide", XAA, "--undo").status == 0


def test_without_its_store_nothing_is_green(served, api):
    (served.root / "store").rename(served.root / "away")
    eventually(lambda: not any(api.green(asset) for asset in (*STAGES, "lineup")), "the wipe")
    eventually(lambda: "is now missing or empty" in api.last_tick("watch_sensor"), "the tick's reason")
    (served.root / "away").rename(served.root / "store")


def test_a_partition_is_materialized_by_clicking(served, api):
    find_chromium()
    served.builder.set_cpi(XAB, 0.9)
    before = versions_in(served.root)
    eventually(api.stale, "staleness")
    with chromium_page() as page:
        page.set_default_timeout(90_000)
        page.goto(f"{api.url}/assets/stale_surveys")
        page.get_by_text(re.compile("Out of date: 1 survey")).first.wait_for()
        page.goto(address := f"{api.url}/assets/metadata?view=partitions&partition={XAB}")
        page.get_by_text("Unsynced").first.wait_for()
        page.locator('button:has-text("Materialize")').first.click()
        page.get_by_role("button", name="Launch 1 run").click()
        page.get_by_text("Launched run").wait_for()
        page.goto(f"{api.url}/runs/{api.runs()[0]['runId']}")
        page.get_by_text(re.compile("^RUN_(SUCCESS|FAILURE)$")).wait_for()
        assert page.get_by_text("RUN_SUCCESS").is_visible()
        page.goto(address)
        page.get_by_text(re.compile("aux_cpi_changed.* to 0.9")).wait_for()
    assert rebuilt(before, versions_in(served.root)) == {("metadata", "XAB")}


def test_it_is_quiet(served, api):
    eventually(lambda: api.last_tick("watch_sensor") == "Nothing has changed.", "a tick without news")
    printed = served.log.read_text("utf-8")
    assert "Starting Dagster" in printed and "DEBUG" not in printed and "Traceback" not in printed
    time.sleep(11)  # Two more ticks.
    assert served.log.read_text("utf-8") == printed
