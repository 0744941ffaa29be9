import hashlib
import os
import pickle
import subprocess
import sys
import tempfile

import pytest

from pip_assets.formats import local_file
from pip_assets.formats.local_file import LocalFile
from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST_OUTPUT, two_surveys


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(local_file, "IN_MEMORY_BYTES", 10)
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


@pytest.mark.parametrize("words", [["run"], ["export", FIRST_OUTPUT], ["release", "freeze"]])
def test_a_missing_temporary_folder_is_named_and_no_other_is_used(scratch, monkeypatch, words):
    monkeypatch.chdir(root := two_surveys(scratch / "workspace").root)
    assert words == ["run"] or command(root, "run").status == 0
    monkeypatch.setenv("TMPDIR", str(scratch / "gone"))
    ended = command(root, *words, "--json")
    assert (ended.status, '"scratch_unusable"' in ended.out) == (1, True)
    assert "gone cannot be used" in ended.out


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="It needs a device that is always full.")  # noqa: PTH110
def test_a_full_temporary_folder_is_named(scratch, monkeypatch):
    def mkstemp(*_):
        return os.open("/dev/full", os.O_WRONLY), str(scratch / "full")

    monkeypatch.setattr(tempfile, "mkstemp", mkstemp)
    ended = command(two_surveys(scratch / "workspace").root, "run", "--json")
    assert (ended.status, '"scratch_unusable"' in ended.out) == (1, True)
    assert "No space left" in ended.out
