"""A real Dask scheduler and worker processes, on 127.0.0.1 alone."""

import os
from contextlib import contextmanager, suppress

import psutil
import pytest

from pip_assets.engine.execution import cluster
from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.surveys.receipts import CLEANINGS
from pip_assets_tests.engine.execution.test_workers import make_fatal
from pip_assets_tests.support.pipeline import COL_17, build_afresh, built, offered, three_surveys

distributed = pytest.importorskip("distributed")
pytestmark = [
    pytest.mark.services,
    pytest.mark.skipif(os.name == "nt" and "WINEPREFIX" in os.environ, reason="It hangs under Wine."),
]
SCHEDULER = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


@contextmanager
def dask(workers):
    """Dask always serves its health pages, so their address is given too."""
    with distributed.LocalCluster(
        n_workers=workers,
        processes=True,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs=SCHEDULER,
        silence_logs=100,
    ) as local:
        yield local


@pytest.fixture(scope="module")
def two_workers():
    with dask(2) as local:
        yield local


def on(local, root, further=0):
    pipeline = three_surveys(root)
    for year in range(2000, 2000 + further):
        pipeline.add_survey(f"XAA_{year}_HBS_V01_M_V01_A_GMD_GPWG", two_measures=year % 2)
    pipeline.set_config("cluster.address", local.scheduler_address)
    return pipeline


class AtFirstCleanTable(Observer):
    def __init__(self, action):
        self.action = action

    def committed(self, state):
        if CLEANINGS.of(state) and self.action:
            action, self.action = self.action, None
            action()


def test_two_workers_give_the_hashes_of_a_local_run(two_workers, tmp_path):
    pipeline = on(two_workers, tmp_path, further=5)

    assert pipeline.run(workers=None).outcome == "success"

    assert offered(pipeline.store) == build_afresh(pipeline.root)[1]
    with distributed.Client(two_workers, set_as_default=False) as client:
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2 and min(done.values()) > 0


def test_workers_that_cannot_see_the_store_stop_the_run_and_withhold_nothing(two_workers, tmp_path):
    pipeline = on(two_workers, tmp_path)
    pipeline.run()
    before = offered(pipeline.store)
    pipeline.set_config("cluster.store", str(tmp_path / "not mounted"))

    (failure,) = pipeline.run(workers=None, force=True).failures

    assert failure.error_type == "store_unreachable"
    assert offered(pipeline.store) == before


def test_a_worker_killed_midway_changes_nothing(two_workers, tmp_path):
    pipeline, victims = on(two_workers, tmp_path, further=9), []

    def kill_the_busier():
        busiest = max(two_workers.scheduler.workers.values(), key=lambda worker: len(worker.processing))
        victims.append(psutil.Process(busiest.pid))
        victims[0].kill()

    result = pipeline.run(AtFirstCleanTable(kill_the_busier), workers=None, checkpoint_size=1)

    assert (result.outcome, len(victims)) == ("success", 1)
    with suppress(psutil.NoSuchProcess):
        assert victims[0].status() == psutil.STATUS_ZOMBIE
    pipeline.assert_as_fresh()


@pytest.mark.thorough
def test_a_survey_that_kills_every_worker_it_reaches_fails_alone(tmp_path, monkeypatch):
    with dask(2) as local:
        pipeline = on(local, tmp_path)
        pipeline.run()
        make_fatal(monkeypatch, COL_17)
        result = pipeline.run(workers=None, force_surveys=(COL_17,))
    assert [(f.survey_id, f.error_type) for f in result.failures] == [(COL_17, "worker_died")]


@pytest.mark.thorough
@pytest.mark.parametrize("lost", ["workers", "scheduler"])
def test_a_cluster_that_goes_away_midway_ends_the_run(tmp_path, monkeypatch, lost):
    with dask(1) as local:
        pipeline = on(local, tmp_path, further=9)

        def lose():
            monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 1)
            local.scale(0) if lost == "workers" else local.sync(local.scheduler.close)

        result = pipeline.run(AtFirstCleanTable(lose), workers=None, checkpoint_size=1)
    assert [failure.error_type for failure in result.failures] == ["cluster_unavailable"]
    assert not built(result) & built(pipeline.run())
    pipeline.assert_as_fresh()


def test_a_cluster_without_workers_is_not_waited_for_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.5)
    with dask(0) as local:
        (failure,) = on(local, tmp_path).run(workers=None).failures
    assert failure.error_type == "cluster_unavailable"
    assert "give --workers" in failure.condition_msg
