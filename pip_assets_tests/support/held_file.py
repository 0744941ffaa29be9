"""Keeps a file open in another process, as Excel or a virus scanner does."""

import errno
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

_HOLD = """
import _winapi, sys
_winapi.CreateFile(sys.argv[1], _winapi.GENERIC_READ, int(sys.argv[2]), 0, _winapi.OPEN_EXISTING, 0, 0)
print("held", flush=True)
sys.stdin.readline()
"""


@contextmanager
def held(path, *, readable=True):
    """Gives a function that lets go of the file early."""
    with (_by_a_process if os.name == "nt" else _by_a_share)(path, readable) as let_go:
        yield let_go


@contextmanager
def _by_a_process(path, readable):
    words = [sys.executable, "-c", _HOLD, path, str(int(readable))]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"held"

        def let_go():
            holder.stdin.close()
            holder.wait()

        yield let_go


@contextmanager
def _by_a_share(path, readable):
    """An open file stops nobody on Linux, so the calls fail here as on a mounted Windows share."""

    def refusing(real):
        def call(*arguments, **options):
            if path in arguments[:2]:
                raise OSError(errno.EBUSY, os.strerror(errno.EBUSY), str(path))
            return real(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "unlink", *(() if readable else ("open",))):
            patch.setattr(Path, name, refusing(getattr(Path, name)))
        yield patch.undo
