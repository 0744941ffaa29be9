import os
import threading
import time

import pytest
from msgspec.structs import replace

from pip_assets.model.errors import LeaseHeldError, LeaseLostError, StoreError
from pip_assets.store.lease import Heartbeat, heartbeat_name
from pip_assets.store.receipts import Changes, Segment, now
from pip_assets.store.writer import writing

CHANGES = Changes(pipeline_versions={"survey": 1})


def held_by(store, **fields):
    holder = replace(Heartbeat(store.storage, "a run", 120).holder, **fields)
    store.storage.touch(heartbeat_name(holder))
    store.manifest.publish(Segment(1, holder.token, now(), Changes(), holder))
    return holder


def age(store, holder, seconds):
    os.utime(store.root / heartbeat_name(holder), (time.time() - seconds,) * 2)


def test_another_hosts_lease_holds_until_its_heartbeat_is_too_old(store):
    holder = held_by(store, user="analyst", host="other-pc", pid=77)
    age(store, holder, 30)
    with (
        pytest.raises(LeaseHeldError, match=r"analyst on other-pc \(process 77, a run.*within 120 seconds"),
        writing(store, "a run"),
    ):
        pass
    assert store.read().number == 1

    age(store, holder, 121)
    with writing(store, "a run") as writer:
        assert store.read().holder.token == writer.token


def test_a_reused_process_id_does_not_keep_a_lease_alive(store):
    held_by(store, pid=os.getppid(), process_started=1.0)
    with writing(store, "a run") as writer:
        assert writer.state.number == 2


def test_a_writer_at_work_keeps_beating(store, monkeypatch):
    with writing(store, "a run", lease_seconds=0.1):
        beaten = threading.Event()
        monkeypatch.setattr(store.storage, "touch", lambda name: beaten.set())
        assert beaten.wait(60)


def test_readers_need_no_lease(store):
    with writing(store, "a run") as writer:
        writer.commit(CHANGES)
        assert store.read().pipeline_versions == {"survey": 1}
        assert store.writer_at_work(store.read()).token == writer.token
    assert store.writer_at_work(store.read()) is None


@pytest.mark.parametrize("act", [lambda w: w.commit(CHANGES), lambda w: w.check_fence()])
def test_a_takeover_fences_the_old_holder_even_after_the_new_one_has_left(store, act):
    with writing(store, "a run") as stalled:
        age(store, stalled.state.holder, 121)
        with writing(store, "store gc"):
            pass
        with pytest.raises(LeaseLostError, match=r"store gc.*took over"):
            act(stalled)
    assert store.read().pipeline_versions == {}


def test_a_failed_commit_stops_later_ones(store):
    with writing(store, "a run") as writer:
        (store.root / "drafts").rmdir()
        with pytest.raises(StoreError, match="Cannot write to"):
            writer.commit(CHANGES)
        store.prepare()
        with pytest.raises(StoreError, match="no more are made"):
            writer.commit(CHANGES)
    assert store.read().number == 1


def test_a_state_that_is_behind_is_brought_up_to_date(store):
    behind = store.read()
    with writing(store, "a run") as writer:
        writer.commit(CHANGES)
    with writing(store, "a run", state=behind) as writer:
        assert (writer.state.number, writer.state.pipeline_versions) == (3, {"survey": 1})
