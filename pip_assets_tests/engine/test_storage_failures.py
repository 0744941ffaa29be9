"""Each storage operation of a small run fails in turn."""

import errno
import gc
import os
import shutil
import threading
from contextlib import contextmanager
from itertools import count

import pytest

from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.store import storage
from pip_assets.surveys.verify import verify
from pip_assets_tests.support.pipeline import COL, COL_17, COL_NEXT, Pipeline, build_afresh, built, offered


class Fault:
    """Stands where every operation of `Storage` and `Draft` passes. An outage lasts to the run's end."""

    def __init__(self, number, when, is_outage=False, code=errno.EIO):
        self.number, self.when, self.is_outage, self.code = number, when, is_outage, code
        self.struck = None
        self._seen = count()
        self._lock = threading.Lock()
        self._real = storage._as_store_error

    @contextmanager
    def __call__(self, action, path):
        with self._lock:
            number = next(self._seen)
        with self._real(action, path):
            if self.is_outage and number > self.number:
                # An operation within the chosen one meets the outage before that one can end.
                self.struck = self.struck or f"within operation {self.number}: {action} {path}"
                raise OSError(self.code, os.strerror(self.code))
            self._strike(number, "before", action, path)
            yield
            self._strike(number, "after", action, path)

    def _strike(self, number, when, action, path):
        if (number, when) == (self.number, self.when):
            self.struck = f"{when} operation {number}: {action} {path}"
            raise OSError(self.code, os.strerror(self.code))


def first_build(pipeline):
    pipeline.add_survey(COL)


def revision(pipeline):
    pipeline.add_survey(COL)
    pipeline.add_survey(COL_17, two_measures=True)
    pipeline.run()
    pipeline.add_survey(COL_NEXT)
    pipeline.set_cpi(COL_17, 2.0)


def slow(*values):
    return pytest.param(*values, marks=[pytest.mark.thorough, pytest.mark.timeout(0)])


# A draft whose opening is reported as failed is never closed by us.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize(
    ("scenario", "is_outage"),
    [(first_build, False), slow(first_build, True), slow(revision, False), slow(revision, True)],
)
def test_the_next_run_converges(tmp_path, monkeypatch, scenario, is_outage, when):
    pipeline, start = Pipeline(tmp_path / "workspace"), tmp_path / "start"
    pipeline.store.root.mkdir()
    scenario(pipeline)
    shutil.copytree(pipeline.store.root, start)
    expected = build_afresh(pipeline.root)[1]

    for number in count():
        with monkeypatch.context() as patch:
            patch.setattr(storage, "_as_store_error", fault := Fault(number, when, is_outage))
            first = pipeline.run()
        if not fault.struck:
            break
        assert {failure.error_type for failure in first.failures} <= {"storage"}, fault.struck
        assert first.failures or offered(pipeline.store) == expected, fault.struck
        assert verify(pipeline.project).passed, fault.struck

        second = pipeline.run()

        assert second.failures == [], fault.struck
        assert not built(first) & built(second), fault.struck
        assert offered(pipeline.store) == expected, fault.struck
        assert verify(pipeline.project).findings == [], fault.struck
        if os.name == "nt":
            gc.collect()  # It closes the draft whose opening was reported as failed.
        shutil.rmtree(pipeline.store.root)
        shutil.copytree(start, pipeline.store.root)
        pipeline.project.known_store.forget()  # Or a store that is empty again counts as lost.
    print(f"{number} operations")
    assert number > 50


def test_a_full_disk_stops_the_run_with_a_clear_message(unbuilt, monkeypatch):
    class Filling(Observer):
        def committed(self, state):
            monkeypatch.setattr(storage, "_as_store_error", Fault(0, "before", True, errno.ENOSPC))

    result = unbuilt.run(Filling(), checkpoint_size=1)
    monkeypatch.undo()

    (failure,) = result.failures
    assert (result.outcome, failure.survey_id, failure.error_type) == ("partial", None, "disk_full")
    assert "the disk is full" in failure.condition_msg
    assert [key for key in built(result) if key.startswith("clean")] == [f"clean:{COL_17}"]
    assert not built(result) & built(unbuilt.run())
    unbuilt.assert_as_fresh()
