import io
import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from pip_assets.model.errors import CancelledError, ConfigError
from pip_assets_tests.support.intake import SURVEYS, A, failed, served

site = pytest.fixture(served)
QUESTION = "[D]ownload or [A]bort? "
needs_terminal = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")


@contextmanager
def terminal(typed):
    """Its keyboard and screen, and the program's end of it."""
    person, program = os.openpty()
    os.write(person, typed.encode())
    with io.FileIO(person, "r+") as screen, io.FileIO(program, "r+") as device:
        yield screen, device


def at_a_terminal(site, typed, *arguments):
    words = [sys.executable, "-m", "pip_assets", "--workspace", site.root, *arguments]
    with terminal(typed) as (screen, device):
        with subprocess.Popen(words, stdin=device, stdout=device, stderr=device) as process:
            device.close()
            shown = b""
            with suppress(OSError):  # How Linux says that the program has gone.
                while chunk := screen.read(4096):
                    shown += chunk
        return process.returncode, shown.decode()


@contextmanager
def session_at_a_terminal(typed):
    with terminal(typed) as (_, device), pytest.MonkeyPatch.context() as patch:
        for name, mode in (("stdin", "r"), ("stderr", "w")):
            patch.setattr(sys, name, io.TextIOWrapper(io.FileIO(device.fileno(), mode, False), "utf-8"))
        yield


@needs_terminal
def test_the_command_asks_until_it_gets_an_answer(site):
    status, shown = at_a_terminal(site, "\nperhaps\n Download \n", "acquire", "--countries", "XAA")
    assert (status, shown.count(QUESTION), site.downloads()) == (0, 3, [A])
    assert "downloads every survey selected" in shown


@needs_terminal
def test_aborting_the_command_asks_the_server_nothing(site):
    status, shown = at_a_terminal(site, "a\n", "acquire")
    assert (status, site.server.requests) == (1, [])
    assert "Nothing was downloaded" in shown and "Traceback" not in shown
    assert not (site.root / "store").exists()


@needs_terminal
@pytest.mark.parametrize("typed", ["ABORT\n", "\x04"])
def test_cancelling_raises_in_python(site, typed):
    with session_at_a_terminal(typed), pytest.raises(CancelledError):
        site.workspace.acquire()


@needs_terminal
def test_nothing_else_asks_at_a_terminal(site):
    with session_at_a_terminal("a\n"):
        assert failed(site.workspace.validate()) == {"": "inventory_missing"}
        assert site.workspace.run().outcome == "success"
        assert site.workspace.acquire().outcome == "no_work"
        with pytest.raises(CancelledError):
            site.workspace.acquire(inventory="trial")


def test_elsewhere_it_fails_unless_told_to_create_the_inventory(site):
    result = site.workspace.acquire_and_validate()
    assert (result.outcome, failed(result)) == ("failed", {"": "inventory_missing"})
    assert result.validation.summary["reason"] == "dependency_failed"
    ended = site.command("acquire")
    assert (ended.status, site.server.requests) == (1, []) and "--create-inventory" in ended.out
    assert (site.command("acquire", "--create-inventory").status, site.downloads()) == (0, list(SURVEYS))


def test_a_missing_token_is_a_set_up_error(site, monkeypatch):
    monkeypatch.delenv("DATALIBWEB_TOKEN")
    with pytest.raises(ConfigError, match="DATALIBWEB_TOKEN"):
        site.workspace.acquire()
