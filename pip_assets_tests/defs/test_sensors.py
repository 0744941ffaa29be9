import subprocess
import sys

import dagster as dg
import pytest

from pip_assets import Workspace
from pip_assets.defs import dead_runs, sensors
from pip_assets.defs.resources import WorkspaceResource
from pip_assets.defs.runless import CHECKS_JOB
from pip_assets.defs.sensors import catalog_sensor, stale_sensor, watch_sensor
from pip_assets.store.writer import writing
from pip_assets_tests.defs.site import NOT_SELECTED, STAGES, A, B, C, definitions, failure_of, rebuilt

NEW = "XAE_2020_HBS_V01_M_V01_A_GMD_GPWG"


class Ticker:
    """Evaluates one sensor as the daemon would, keeping its cursor."""

    def __init__(self, site, sensor):
        self.site, self.sensor, self.cursor, self.reason = site, sensor, None, None

    def tick(self):
        resources = {"workspace": self.site.resource}
        with dg.build_sensor_context(self.site.instance, self.cursor, resources=resources) as context:
            outcome = self.sensor.evaluate_tick(context)
        self.cursor, self.reason = outcome.cursor, outcome.skip_message
        return outcome.run_requests[0].run_config if outcome.run_requests else None

    def launch(self):
        """Ticks, runs what was asked for, and returns its surveys."""
        if config := self.tick():
            self.result = self.site.execute(definitions().resolve_job_def("refresh_surveys"), config)
        return config["ops"]["refresh"]["config"]["surveys"] if config else []


def test_only_the_sensor_that_launches_nothing_ships_running():
    statuses = {sensor.name: sensor.default_status.value for sensor in definitions().sensors}
    assert statuses == {"catalog_sensor": "STOPPED", "stale_sensor": "STOPPED", "watch_sensor": "RUNNING"}
    assert (watch_sensor.has_jobs, watch_sensor.minimum_interval_seconds) == (False, 30)


def test_the_catalog_sensor_launches_new_changed_and_removed_files(site):
    ticker = Ticker(site, catalog_sensor)
    assert ticker.launch() == [A, B, C, NOT_SELECTED]
    assert site.green("deflated") == {A, B, C}
    site.builder.touch_survey(A)
    site.builder.set_cpi(A, 1.9)
    assert ticker.launch() == []

    site.builder.add_survey(NEW)
    site.builder.replace_survey(B)
    site.builder.remove_survey(C)
    assert ticker.launch() == [B, C, NEW]
    assert ticker.result.success
    assert (ticker.launch(), ticker.reason) == ([], "There is nothing to launch.")
    assert (site.partitions(), site.stale()) == ([A, B, NEW], {("metadata", A), ("deflated", A)})


def test_the_stale_sensor_refreshes_only_what_an_edit_concerns(built):
    ticker, before = Ticker(built, stale_sensor), built.versions()
    assert ticker.launch() == []
    built.builder.set_cpi(A, 1.9)
    built.builder.set_pfw(C, inpovcal=0)
    built.builder.add_survey(NEW)
    assert ticker.launch() == [A, C]
    assert rebuilt(before, built.versions()) == {("metadata", "XAA"), ("deflate", "XAA")}
    assert "inpovcal" in built.observed("clean", C)
    built.observe()
    assert (ticker.launch(), built.stale(), built.partitions()) == ([], set(), [A, B, NEW])


@pytest.mark.parametrize("sensor", [catalog_sensor, stale_sensor], ids=["catalog", "stale"])
def test_a_hopeless_survey_is_launched_once_and_again_when_its_inputs_change(built, sensor):
    ticker, builder = Ticker(built, sensor), built.builder
    builder.corrupt_survey(A) if sensor is catalog_sensor else builder.remove_cpi(A)
    assert ticker.launch() == [A]
    assert A in failure_of(ticker.result)
    assert A in built.check("stale_surveys", "no_failures").description
    for each in (catalog_sensor, stale_sensor):  # Without a cursor, so the manifest alone holds them back.
        anew = Ticker(built, each)
        assert anew.tick() is None
        assert f"1 failed, such as {A}" in anew.reason

    builder.mend_survey(A) if sensor is catalog_sensor else builder.set_cpi(A, 1.9)
    assert ticker.launch() == [A]
    assert built.check("stale_surveys", "no_failures").passed


def test_runs_that_achieve_nothing_are_retried_a_few_times_ever_later(built, monkeypatch):
    ticker, launched_at = Ticker(built, stale_sensor), []
    built.builder.set_cpi(A, 1.9)
    for seconds in (0, 59, 60, 359, 360, 1860, 9360, 10**6):
        monkeypatch.setattr(sensors, "time", lambda seconds=seconds: seconds)
        launched_at += [seconds] if ticker.tick() else []
    assert launched_at == [0, 60, 360, 1860, 9360]
    built.builder.set_cpi(A, 2.1)
    assert ticker.tick()


def test_nothing_is_launched_while_the_store_is_busy(built):
    ticker = Ticker(built, stale_sensor)
    built.builder.set_cpi(A, 1.9)
    with writing(built.project().store, "a colleague's run"):
        assert ticker.tick() is None
    assert "a colleague's run" in ticker.reason

    job = definitions().resolve_job_def("refresh_inventories")
    other = built.instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED)
    dead_runs.note_process(built.instance, other.run_id)
    assert (ticker.tick(), ticker.reason) == (
        None,
        f"Run {other.run_id[:8]} has yet to finish with the store.",
    )

    # Its process dies unseen.
    with subprocess.Popen([sys.executable, "-c", ""]) as gone:
        [(tag, value)] = built.instance.get_run_by_id(other.run_id).tags.items()
    built.instance.add_run_tags(other.run_id, {tag: f"{value.split()[0]} {gone.pid} 0"})
    assert ticker.tick()
    assert built.instance.get_run_by_id(other.run_id).status == dg.DagsterRunStatus.FAILURE


def test_a_sensors_rebuild_belongs_to_its_own_run(built):
    ticker = Ticker(built, stale_sensor)
    built.builder.set_cpi(A, 1.9)
    assert ticker.launch() == [A]
    events = ticker.result.asset_materializations_for_node("refresh")
    assert [(e.asset_key.to_user_string(), e.partition) for e in events] == [(a, A) for a in STAGES[3:]]
    assert (built.observe(), built.stale()) == (0, set())


@pytest.mark.parametrize("sensor", [catalog_sensor, stale_sensor, watch_sensor], ids=lambda s: s.name)
def test_a_missing_workspace_or_table_is_a_skipped_tick(site, sensor):
    ticker = Ticker(site, sensor)
    (site.builder.root / "auxiliary" / "ppp.csv").unlink()
    assert ticker.tick() is None
    assert "ppp" in ticker.reason
    site.resource = WorkspaceResource(path=str(site.builder.root / "elsewhere"))
    assert ticker.tick() is None
    assert "has no pip-assets.yml" in ticker.reason


def test_the_watch_sensor_shows_staleness_and_launches_nothing(built):
    ticker = Ticker(built, watch_sensor)
    built.builder.set_cpi(A, 1.9)
    assert ticker.tick() is None
    assert built.stale() == {("metadata", A), ("deflated", A)}
    ticker.tick()
    assert ticker.reason == "Nothing has changed."

    Workspace(built.builder.root).run()
    assert ticker.tick() is None
    assert (built.stale(), {run.job_name for run in built.instance.get_runs()}) == (set(), {CHECKS_JOB})
    built.instance.wipe_assets([dg.AssetKey("clean")])
    ticker.tick()
    assert built.green("clean") == {A, B, C}


def test_the_job_takes_pip_ids_and_refuses_unknown_names(built):
    def refresh(name):
        config = {"ops": {"refresh": {"config": {"surveys": [name], "force": True}}}}
        return built.execute(definitions().resolve_job_def("refresh_surveys"), config)

    before = built.versions()
    assert refresh("xaa_2018_hbs_con_gpwg").success
    assert {country for _, country in rebuilt(before, built.versions())} == {"XAA"}
    assert "there is no survey_id or pip_id XAA_2019" in failure_of(refresh("XAA_2019"))
