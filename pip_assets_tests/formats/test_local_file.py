import hashlib
import pickle
import subprocess
import sys
import tempfile

import pytest

from pip_assets.formats import local_file
from pip_assets.formats.local_file import LocalFile
from pip_assets.model.errors import StoreError


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(local_file, "IN_MEMORY_BYTES", 10)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return tmp_path


def test_a_large_file_is_on_the_disk_until_nothing_refers_to_it(scratch):
    file = LocalFile.of([b"12345678", b"abcdefgh"])
    assert (file[6:10], file.sha256()) == (b"78ab", hashlib.sha256(b"12345678abcdefgh").hexdigest())
    assert pickle.loads(pickle.dumps(file))[:] == b"12345678abcdefgh"
    (path,) = scratch.iterdir()
    assert sys.platform == "win32" or path.stat().st_mode & 0o077 == 0
    del file
    assert not path.exists()


def test_what_a_killed_process_left_is_deleted_by_the_next(scratch):
    script = f"import os, {local_file.__name__} as m; f = m.LocalFile(); f.flushed_path(); os._exit(0)"
    ours = LocalFile.of([bytes(20)])
    subprocess.run([sys.executable, "-c", script], check=True)
    (left,) = set(scratch.iterdir()) - {ours.flushed_path()}
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not left.exists() and ours.exists()


def test_a_temporary_folder_that_cannot_be_used_is_named(scratch, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch / "gone"))
    with pytest.raises(StoreError, match=r"gone cannot be used.*TMPDIR"):
        LocalFile.of([bytes(20)])
