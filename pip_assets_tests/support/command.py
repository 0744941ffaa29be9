"""Runs `pip-assets`, in this process where that will do, since a new one costs a second."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from typing import NamedTuple

import typer.main

from pip_assets.cli.main import main

# Typer would build the parser of every command again for each call.
typer.main.get_command = cache(typer.main.get_command)


class Ended(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def command(root, *arguments):
    """`pip-assets --workspace ROOT ARGUMENTS`, in this process. `root` may be None."""
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main(_words(root, arguments))
        except SystemExit as ending:
            status = ending.code
    return Ended(status, *(stream.buffer.getvalue().decode() for stream in (out, err)))


def command_process(root, *arguments, python_options=(), **environment):
    """The same in a process of its own."""
    words = [sys.executable, *python_options, "-m", "pip_assets", *_words(root, arguments)]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", env=os.environ | environment)
    return Ended(done.returncode, done.stdout, done.stderr)


def _words(root, arguments):
    return [*(["--workspace", str(root)] if root else []), *map(str, arguments)]
