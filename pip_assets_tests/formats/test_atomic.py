import pytest

from pip_assets.formats import atomic
from pip_assets.formats.atomic import AtomicFile, write_atomically
from pip_assets.release import drafts
from pip_assets.store.storage import DRAFTS, Storage


def test_a_file_that_is_not_committed_leaves_nothing(tmp_path):
    with AtomicFile(tmp_path) as new:
        new.file.write(b"half")
    assert list(tmp_path.iterdir()) == []


def test_a_taken_name_is_kept_unless_it_may_be_overwritten(tmp_path):
    write_atomically(path := tmp_path / "a", b"first")
    with pytest.raises(FileExistsError), AtomicFile(tmp_path) as new:
        new.commit(path, overwrite=False)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"first")
    write_atomically(path, b"second")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"second")


def test_the_store_releases_and_plain_files_rename_in_one_place(tmp_path, monkeypatch):
    names, real = [], atomic.rename

    def rename(source, target, **options):
        names.append(target.name)
        real(source, target, **options)

    monkeypatch.setattr(atomic, "rename", rename)
    monkeypatch.setattr(drafts, "rename", rename)
    storage = Storage(tmp_path)
    storage.make_folder(DRAFTS)
    storage.write("written", b"")
    storage.create("created", b"")
    write_atomically(tmp_path / "plain", b"")
    with drafts.drafting(tmp_path / "release") as draft:
        draft.write("inner", b"")
    assert names == ["written", "created", "plain", "inner", "release"]
