import shutil

import pytest

from pip_assets.formats.local_file import LocalFile
from pip_assets.model.errors import BootstrapNeededError, LeaseHeldError, StoreError, UsageError
from pip_assets.store.gc import collect_garbage
from pip_assets.store.manifest import file_name
from pip_assets.store.store import Store
from pip_assets.store.writer import writing
from pip_assets.surveys.verify import verify
from pip_assets_tests.support.pipeline import COL, COL_ID, IDN, IDN_ID, damage, files_in, project_of
from pip_assets_tests.support.receipts import receipts_of


def revise(pipeline, times):
    """The files of each version of one output, oldest first."""
    versions = []
    for time in range(times + 1):
        if time:
            pipeline.replace_survey(COL)
            pipeline.run()
        [quantiles] = receipts_of("estimates", pipeline.store.read())[COL_ID].artifacts()
        files = {kind: pipeline.path(COL_ID, kind) for kind in ("raw", "clean", "deflate")}
        versions.append(files | {"quantiles": pipeline.store.path(quantiles)})
    return versions


def test_after_several_revisions_it_frees_bytes_and_the_store_verifies(pipeline):
    retired = pipeline.path(IDN_ID, "deflate")
    pipeline.remove_survey(IDN)
    versions, store = revise(pipeline, 4), pipeline.store
    old = {version[kind] for version in versions[:2] for kind in ("clean", "deflate", "quantiles")}
    before, size = files_in(store.root), sum(path.stat().st_size for path in old)

    preview = collect_garbage(store, apply=False)
    assert ({store.root / name for name in preview.files}, preview.bytes) == (old, size)
    assert files_in(store.root) == before

    done = collect_garbage(store, apply=True)
    assert (done.applied, done.files, done.bytes) == (True, preview.files, size)
    assert before.keys() - files_in(store.root).keys() == old
    assert retired.exists()
    assert verify(project_of(store)).findings == []
    pipeline.assert_builds(())


def test_pinned_files_stay_and_a_version_that_returns_is_the_newest(pipeline):
    table = pipeline.surveys[COL]
    first, pinned, third = revise(pipeline, 2)
    pipeline.replace_survey(COL, table)
    pipeline.run()
    pin = pinned["deflate"].relative_to(pipeline.store.root).as_posix()

    collect_garbage(pipeline.store, apply=True, keep=1, pinned=[pin])

    assert [version["deflate"].exists() for version in (first, pinned, third)] == [True, True, False]


def test_what_a_running_writer_has_yet_to_commit_is_garbage_only_after_it(pipeline):
    store = pipeline.store
    with writing(store, "a run"):
        uncommitted = store.artifacts.put("clean", COL_ID, LocalFile.of([b"not committed yet"]))
        (store.root / "drafts/abandoned").write_bytes(b"half")
        assert collect_garbage(store, apply=False).files == []
        with pytest.raises(LeaseHeldError):
            collect_garbage(store, apply=True)
    assert collect_garbage(store, apply=True).files == [uncommitted.path, "drafts/abandoned"]


def test_it_deletes_nothing_while_records_are_lost(pipeline):
    store = pipeline.store
    damage(store.root / file_name(store.read().number), "resized")
    with pytest.raises(StoreError, match="would look like garbage"):
        collect_garbage(store, apply=True)
    shutil.rmtree(store.root / "manifest")
    with pytest.raises(BootstrapNeededError, match="may be the only copies"):
        collect_garbage(store, apply=True)


def test_litter_from_before_the_first_commit_is_really_deleted(store):
    (store.root / "drafts/abandoned").write_bytes(b"half")
    assert collect_garbage(store, apply=True).bytes == 4
    assert not (store.root / "drafts/abandoned").exists()


def test_it_makes_no_store_and_keeps_at_least_one_version(tmp_path):
    store = Store(tmp_path / "absent")
    assert collect_garbage(store, apply=True).files == []
    assert not store.root.exists()
    with pytest.raises(UsageError, match="--keep"):
        collect_garbage(store, apply=False, keep=0)
