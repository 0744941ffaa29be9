import threading

from pip_assets.config.settings import Settings
from pip_assets.engine.executor import CHECKPOINT, Executor
from pip_assets.engine.ledger import Ledger, Observer
from pip_assets.engine.pools import Pools
from pip_assets.engine.request import Request
from pip_assets.store.records import Changes
from pip_assets.store.store import Store
from pip_assets.store.writer import writing


def execute(folder, chains_of, observer, **options):
    with writing(Store(folder), "a test") as writer, Pools(Settings(), 0) as pools:
        ledger = Ledger(writer, observer)
        Executor(ledger, pools, Request(**options)).run(chains_of(ledger))


def test_finished_work_is_committed_in_time_while_a_slow_job_runs(tmp_path):
    observer, committed, seen = Observer(), threading.Event(), []
    observer.committed = lambda state: committed.set()

    def chain(ledger):
        ledger.add(Changes(pipeline_versions={"quick": 1}))
        seen.append((yield lambda: committed.wait(60)))

    execute(tmp_path, lambda ledger: iter([chain(ledger)]), observer, checkpoint_seconds=0.01)
    assert seen == [True]


def test_first_surveys_finish_before_the_last_begin(tmp_path):
    under_way, most = set(), []

    def chain(ledger, name):
        under_way.add(name)
        most.append(len(under_way))
        for wave in range(2):
            ledger.add(Changes(pipeline_versions={name: wave}))
            yield CHECKPOINT
        under_way.remove(name)

    execute(
        tmp_path, lambda ledger: (chain(ledger, str(n)) for n in range(200)), Observer(), checkpoint_size=10
    )
    assert (len(most), under_way) == (200, set())
    assert max(most) <= 30
