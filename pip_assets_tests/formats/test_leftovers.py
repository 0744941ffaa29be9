"""Real signals, sent to a command while it holds temporary copies of records."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from pip_assets import Workspace
from pip_assets.formats import leftovers
from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST_OUTPUT, two_surveys

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and modes")

# Every Python of the command, workers too, loads this. It stalls once a file of records has been written.
_STALL = """
import os, time
from pip_assets.formats import atomic, local_file

def commit(file, target, real=atomic.AtomicFile.commit, **options):
    if os.environ["STALL_AT"] in str(target):
        file.file.flush()
        open(os.environ["STALLED"], "w").close()
        time.sleep(100)
    real(file, target, **options)

atomic.AtomicFile.commit, local_file.IN_MEMORY_BYTES = commit, 100
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    builder = two_surveys(tmp_path / "workspace")
    for path in builder.paths.values():  # A fresh file would be watched for a while first.
        os.utime(path, (time.time() - 60,) * 2)
    return builder.root


@contextmanager
def stalled(root, at, *words):
    (hooks := root.with_name("hooks")).mkdir()
    (hooks / "sitecustomize.py").write_text(_STALL)
    paths = os.pathsep.join([str(hooks), *sys.path])
    process = psutil.Popen(
        [sys.executable, "-m", "pip_assets", "--workspace", root, *words],
        env=os.environ | {"PYTHONPATH": paths, "STALL_AT": at, "STALLED": str(hooks / "stalled")},
        stdout=subprocess.DEVNULL,
        start_new_session=True,
        umask=0o022,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    )
    try:
        while not (hooks / "stalled").exists():
            assert process.poll() is None
            time.sleep(0.02)
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def wait_until_gone(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.02)


@posix_only
@pytest.mark.parametrize(
    "words",
    [f"export {FIRST_OUTPUT} --out", "release export --microdata --out", "release publish --microdata"],
)
def test_a_killed_copy_is_private_and_any_next_command_deletes_it(root, tmp_path, words):
    Workspace(root).run()
    Workspace(root).freeze_release()
    (out := tmp_path / "out").mkdir()
    with stalled(root, FIRST_OUTPUT, *words.split(), out) as process:
        assert command(root, "plan").status == 0  # It leaves a living process's files alone.
        process.kill()
        process.wait()
    drafts = [path for path in out.rglob(".draft-*") if ".draft-" not in str(path.parent)]
    assert drafts and all(path.stat().st_mode & 0o077 == 0 for path in drafts)
    assert any(path.is_file() and path.stat().st_size for path in out.rglob(".draft-*"))

    assert command(root, "plan").status == 0
    assert list(out.rglob(".draft-*")) == list((tmp_path / "scratch").iterdir()) == []
    assert list((tmp_path / "state/pip-assets/drafts").iterdir()) == []


@posix_only
@pytest.mark.parametrize("ending", ["Ctrl-C", "the command is killed", "all are killed"])
def test_workers_leave_no_delivery_behind(root, tmp_path, ending):
    scratch, drafts = tmp_path / "scratch", root / "store/drafts"
    with stalled(root, "artifacts/raw", "run", "--workers", "1") as process:
        workers = process.children()
        assert {path.stat().st_mode & 0o077 for path in scratch.glob("pip-assets-*")} == {0}
        assert list(drafts.iterdir())
        if ending == "the command is killed":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT if ending == "Ctrl-C" else signal.SIGKILL)
        process.wait()
        wait_until_gone(workers)
    if ending == "all are killed":
        assert list(scratch.glob("pip-assets-*"))
        command(root, "plan")
    assert list(scratch.glob("pip-assets-*")) == []
    if ending != "Ctrl-C":
        assert command(root, "run").status == 0
    assert list(drafts.iterdir()) == []


def test_another_machines_draft_is_kept_for_a_week_and_other_files_for_good(tmp_path):
    names = [".draft-abcdef-1-recent", ".draft-abcdef-1-old", ".draft-of-my-paper", "pip-assets-notes.tmp"]
    for name in names:
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time.time() - (6 if "recent" in name else 8) * 24 * 3600,) * 2)
    leftovers.remove_abandoned(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == set(names) - {".draft-abcdef-1-old"}
