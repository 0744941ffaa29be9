import os
import threading

import pytest

from pip_assets.engine.lanes import MemoryBudget
from pip_assets.engine.pools import Pools
from pip_assets.engine.tasks import SurveyTask
from pip_assets_tests.engine.pipeline import COL_17, COL_17_ID, COL_ID, IDN_ID, built, chain, offered


class Fatal(SurveyTask, frozen=True):
    """Ends its process without a word, as the system does to one that takes too much memory."""

    def perform(self, artifacts):
        os._exit(9)


def make_fatal(monkeypatch, survey_id):
    def submit(self, job, real=Pools.submit):
        if isinstance(job, SurveyTask) and job.survey.text == survey_id:
            job = Fatal(*(getattr(job, name) for name in job.__struct_fields__))
        return real(self, job)

    monkeypatch.setattr(Pools, "submit", submit)


def test_a_killed_worker_costs_one_survey_and_says_so(unbuilt, monkeypatch):
    make_fatal(monkeypatch, COL_17)

    result = unbuilt.run(workers=1)

    (failure,) = result.failures
    assert (result.outcome, failure.survey_id, failure.error_type) == ("partial", COL_17, "worker_died")
    assert "fewer --workers" in failure.condition_msg
    assert set(offered(unbuilt.store)) == {COL_ID, IDN_ID}
    monkeypatch.undo()
    assert built(unbuilt.run()) == {f"validate:{COL_17}", *chain(COL_17, COL_17_ID)}
    unbuilt.assert_as_fresh()


@pytest.mark.parametrize(("first", "second", "together"), [(4, 6, True), (5, 6, False), (99, 1, False)])
def test_tasks_run_together_only_within_the_memory_budget(first, second, together):
    budget, admitted = MemoryBudget(10), threading.Event()

    def ask():
        with budget.reserve(second):
            admitted.set()

    with budget.reserve(first):
        threading.Thread(target=ask, daemon=True).start()
        assert admitted.wait(60 if together else 0.1) == together
    assert admitted.wait(60)
