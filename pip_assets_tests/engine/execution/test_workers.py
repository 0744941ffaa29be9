import os
import threading

import pytest

from pip_assets.engine.execution.pools import Pools
from pip_assets.engine.execution.workers import MemoryBudget
from pip_assets_tests.support.pipeline import COL_17, COL_17_ID, COL_ID, IDN_ID, built, chain, offered


class Fatal:
    """Ends the worker that unpickles it, as the system does to one that takes too much memory."""

    def __reduce__(self):
        return _end_any_process_but, (os.getpid(),)


def _end_any_process_but(pid):
    """Dask's scheduler, which is in the test's process, unpickles a task too."""
    return Fatal() if os.getpid() == pid else os._exit(9)


def make_fatal(monkeypatch, survey_id):
    def submit(self, scope, node, real=Pools.submit):
        node.scope.fatal = Fatal() if node.survey_id == survey_id else None
        return real(self, scope, node)

    monkeypatch.setattr(Pools, "submit", submit)


def test_a_killed_worker_costs_one_survey_and_says_so(unbuilt, monkeypatch):
    make_fatal(monkeypatch, COL_17)

    result = unbuilt.run(workers=1)

    (failure,) = result.failures
    assert (result.outcome, failure.survey_id, failure.error_type) == ("partial", COL_17, "worker_died")
    assert "fewer --workers" in failure.condition_msg
    assert set(offered(unbuilt.store)) == {COL_ID, IDN_ID}
    monkeypatch.undo()
    assert built(unbuilt.run()) == {f"acquire:{COL_17}", f"validate:{COL_17}", *chain(COL_17, COL_17_ID)}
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
