import threading

from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.stages import clean
from pip_assets.store.artifacts import Artifacts
from pip_assets.surveys.receipts import ACQUISITIONS, DEFLATIONS
from pip_assets_tests.support.pipeline import built


def test_finished_work_is_committed_in_time_while_a_slow_job_runs(unbuilt, monkeypatch):
    observer, committed, seen, real = Observer(), threading.Event(), [], clean.clean
    observer.committed = lambda state: committed.set()

    def slow_after_the_first(*given):
        seen.append(not seen or committed.wait(60))
        return real(*given)

    monkeypatch.setattr(clean, "clean", slow_after_the_first)
    unbuilt.run(observer, checkpoint_seconds=0.01)
    assert seen == [True] * 3


def test_first_surveys_are_committed_before_the_last_begin(unbuilt):
    for year in range(1980, 2007):
        unbuilt.add_survey(f"XAA_{year}_HBS_V01_M_V01_A_GMD_GPWG")
    observer, counts = Observer(), []
    observer.committed = lambda state: counts.append((len(DEFLATIONS.of(state)), len(ACQUISITIONS.of(state))))
    unbuilt.run(observer, checkpoint_size=5)
    assert [done for done, _ in counts] == [5, 10, 15, 20, 25, 30]
    assert max(begun - done for done, begun in counts) <= 6


def test_nothing_just_written_is_read_back(unbuilt, monkeypatch):
    opened, read = [], Artifacts.copy
    monkeypatch.setattr(Artifacts, "copy", lambda self, file: opened.append(file.path) or read(self, file))
    assert len(built(unbuilt.run())) == 18
    assert opened == []
