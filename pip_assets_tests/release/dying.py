"""Runs a command in forks, each of which is killed one change to the folder of releases later than the last.

Each fork gets its own copy of the workspace: COPIES/1, COPIES/2, and so on. The last one is left to finish.
"""

import itertools
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from pip_assets.cli.main import main
from pip_assets_tests.support.command import command

_CHANGES = ("os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir")


def die_at(step, folder):
    steps = itertools.count(1)

    def watch(event, arguments):
        is_change = event in _CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if is_change and str(arguments[0]).startswith(folder) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


if __name__ == "__main__":
    source, copies, stride, *words = sys.argv[1:]
    # One whole go loads the libraries and templates, so that no fork has to.
    with tempfile.TemporaryDirectory(dir=Path(source).parent) as folder:
        assert command(shutil.copytree(source, Path(folder, "whole")), *words).status == 0
    for step in itertools.count(1, int(stride)):
        root = shutil.copytree(source, Path(copies, str(step)))
        if (child := os.fork()) == 0:
            die_at(step, str(root / "releases"))
            main(["--workspace", str(root), *words])
        if not os.WIFSIGNALED(status := os.waitpid(child, 0)[1]):
            sys.exit(os.WEXITSTATUS(status))
