"""Real processes that are killed, interrupted, stalled, or race each other."""

import os
import random
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from pip_assets_tests.engine.writer_process import WriterProcess, receipts_in
from pip_assets_tests.support.pipeline import Pipeline

SURVEYS = [f"XAA_{year}_HBS_V01_M_V01_A_GMD_GPWG" for year in range(2001, 2007)]
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals or limits")


def counts(few, full):
    return [few, pytest.param(full, marks=[pytest.mark.thorough, pytest.mark.timeout(0)])]


@pytest.fixture
def pipeline(tmp_path):
    pipeline = Pipeline(tmp_path)
    for survey_id in SURVEYS:
        pipeline.add_survey(survey_id)
    return pipeline


def revise(pipeline):
    for survey_id in SURVEYS:
        pipeline.replace_survey(survey_id)


def assert_finishes_and_keeps(pipeline, writer, before=None):
    """No receipt that the writer committed is lost or made again."""
    kept = writer.committed.items() - (before or {}).items()
    assert pipeline.run().failures == []
    assert kept <= receipts_in(pipeline.store.read()).items()
    pipeline.assert_as_fresh()
    return len(kept)


def wait_until_gone(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.05)


@pytest.mark.parametrize("kills", counts(3, 50))
def test_a_kill_at_a_random_moment_loses_no_committed_work(pipeline, kills):
    rng, landed, kept = random.Random(kills), 0, 0
    while landed < kills:
        revise(pipeline)
        before = receipts_in(pipeline.store.read())
        with WriterProcess(pipeline.root) as writer:
            writer.start(checkpoint_size=rng.choice([1, 2]), workers=int(landed % 3 == 2))
            for _ in range(rng.randint(1, 16)):
                writer.hear()
            children = psutil.Process(writer.process.pid).children()
            time.sleep(rng.uniform(0, 0.02))
            writer.process.kill()
            landed += writer.finish() is None
        # At once, although the dead writer's lease has two minutes to go.
        kept += assert_finishes_and_keeps(pipeline, writer, before)
        wait_until_gone(children)
    print(f"{landed} kills in mid-run; {kept} committed receipts kept")
    assert kept >= kills


@pytest.mark.parametrize("races", counts(4, 20))
def test_two_writers_that_race_lose_nothing_and_build_nothing_twice(pipeline, races):
    endings = Counter()
    with WriterProcess(pipeline.root) as one, WriterProcess(pipeline.root) as other:
        for race in range(races):
            revise(pipeline)
            start = pipeline.store.read().number
            for writer in (one, other):
                writer.start(checkpoint_size=1 + race % 3, wait_seconds=200 * (race % 2))
            with ThreadPoolExecutor(2) as readers:  # A writer whose pipe is full would keep the lease.
                ends = readers.map(WriterProcess.finish, (one, other))
            ending = tuple(sorted(error for errors in ends for error in errors))
            endings[ending] += 1
            assert ending in ([()] if race % 2 else [(), ("lease_held",)])

            holder, made = None, Counter()
            for segment in pipeline.store.manifest.history(after=start):
                holder = segment.holder or holder
                assert segment.token == holder.token
                made.update(receipts_in(segment.changes).keys())
            assert list(made.values()) == [1] * 5 * len(SURVEYS)
            assert receipts_in(pipeline.store.read()) in (one.committed, other.committed)
            pipeline.assert_as_fresh()
    print(dict(endings))


def test_a_stalled_writer_is_named_then_replaced_and_cannot_commit_when_it_wakes(pipeline):
    with WriterProcess(pipeline.root) as writer:
        writer.start(checkpoint_size=1)
        writer.hear()
        (stalled := psutil.Process(writer.process.pid)).suspend()

        (refusal,) = pipeline.run().failures
        assert refusal.error_type == "lease_held"
        assert f"(process {stalled.pid}, a run, since " in refusal.condition_msg

        (heartbeat,) = (pipeline.store.root / "leases").iterdir()
        os.utime(heartbeat, (time.time() - 121,) * 2)
        assert pipeline.run().failures == []
        state = pipeline.store.read()

        stalled.resume()
        assert f"(process {os.getpid()}, a run" in writer.finish()["lease_lost"]
    assert pipeline.store.read() == state
    pipeline.assert_as_fresh()


@posix_only
def test_ctrl_c_propagates_ends_the_workers_and_keeps_committed_work(pipeline):
    def listen():  # A shell's background job inherits a deaf ear.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    options = {"stderr": subprocess.PIPE, "start_new_session": True, "preexec_fn": listen}
    with WriterProcess(pipeline.root, **options) as writer:
        writer.start(checkpoint_size=1, workers=1)
        while not (children := psutil.Process(writer.process.pid).children()):
            writer.hear()
        os.killpg(writer.process.pid, signal.SIGINT)  # As a terminal does.
        assert writer.finish() is None
        assert writer.process.wait() == -signal.SIGINT
        wait_until_gone(children)
    assert list((pipeline.store.root / "leases").iterdir()) == []
    assert assert_finishes_and_keeps(pipeline, writer)


@posix_only
def test_a_file_that_the_system_will_not_let_grow_is_told_as_a_full_disk(pipeline):
    import resource

    pipeline.add_survey("XAB_2001_HBS_V01_M_V01_A_GMD_GPWG", rows=5000)
    with WriterProcess(
        pipeline.root, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
    ) as writer:
        writer.start(checkpoint_size=1)
        assert "Free some space" in writer.finish()["disk_full"]
    assert list((pipeline.store.root / "drafts").iterdir()) == []
    assert_finishes_and_keeps(pipeline, writer)
