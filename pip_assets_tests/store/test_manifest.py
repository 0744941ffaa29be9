import pytest

from pip_assets.store.manifest import SEGMENTS_PER_SNAPSHOT, file_name
from pip_assets.store.receipts import Changes, Segment, now
from pip_assets.store.writer import writing
from pip_assets.surveys.receipts import CLEANINGS
from pip_assets_tests.support.pipeline import damage


def count_to(store, last):
    """Each segment records its own number."""
    with writing(store, "a test") as writer:
        while (number := writer.state.number + 1) <= last:
            writer.commit(Changes(pipeline_versions={"last": number, str(number): number}))
            store.manifest.compact(writer.state)
        return writer.state


def test_a_number_is_taken_once(store):
    assert store.manifest.publish(first := Segment(1, "first", now(), Changes()))
    assert not store.manifest.publish(Segment(1, "second", now(), Changes()))
    assert store.manifest.publish(first)  # A share may repeat our own request.
    assert store.manifest.segment(1) == first


def test_snapshots_change_no_version_and_free_no_number(store):
    last = 3 * SEGMENTS_PER_SNAPSHOT + 2
    state = count_to(store, last)

    segments, snapshots = store.manifest.numbers()
    assert segments == list(range(1, last + 1))
    assert snapshots == [2 * SEGMENTS_PER_SNAPSHOT, 3 * SEGMENTS_PER_SNAPSHOT]
    assert store.read() == state
    for version in (2, 63, 64, 65, last):
        assert store.manifest.read(version).pipeline_versions["last"] == version

    for number in snapshots:
        damage(store.root / file_name(number, "snapshot"), "flipped")
    assert store.read() == state


def test_a_segment_cut_at_any_byte_costs_only_its_own_records(store):
    count_to(store, 3)
    whole = (path := store.root / file_name(3)).read_bytes()
    for cut in (*(whole[:size] for size in range(len(whole))), bytes(len(whole))):
        path.write_bytes(cut)
        state = store.read()
        assert (state.number, state.newly_lost, state.pipeline_versions["last"]) == (3, {3}, 2)

    state = count_to(store, 5)
    assert (state.lost, state.newly_lost, state.pipeline_versions["last"]) == ({3}, set(), 5)
    assert store.read() == state


def test_a_segment_under_another_number_is_not_believed(store):
    count_to(store, 3)
    (store.root / file_name(3)).write_bytes((store.root / file_name(2)).read_bytes())
    assert store.read().newly_lost == {3}


@pytest.mark.parametrize("name", ["Thumbs.db", "0000000002 - Copy.segment", "0000000009.segment.bak"])
def test_other_files_in_the_folder_are_ignored(store, name):
    state = count_to(store, 2)
    (store.root / "manifest" / name).write_bytes(b"?")
    assert store.read() == state


def test_the_files_of_a_first_run_that_begins_during_a_read_are_not_unaccounted(unbuilt, monkeypatch):
    store = unbuilt.store

    def read_then_stall(real=store.manifest.read):
        state = real()
        if not state.number:
            unbuilt.run()
        return state

    monkeypatch.setattr(store.manifest, "read", read_then_stall)
    state = store.read()
    assert (len(CLEANINGS.of(state)), state.unaccounted) == (3, {})
