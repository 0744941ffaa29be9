"""Reads the manual's examples, and follows them as a reader would."""

import os
import re
import shlex
import shutil
from pathlib import Path

from pip_assets_tests.support.command import command

REPOSITORY = Path(__file__).parents[2]
DOCS = REPOSITORY / "docs"
README = REPOSITORY / "README.md"
PAGES = sorted(path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.md"))
# `source` activates the environment, which the tests are already in.
_SHELL = {"cd": os.chdir, "cp": shutil.copy, "rm": os.remove, "source": lambda script: None}


def blocks(page):
    """The language and text of each fenced block."""
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)


def example(page, language):
    """The page's first block in this language."""
    return next(text for kind, text in blocks(page) if kind == language)


def follow(page):
    """Starts in the current folder, and may leave it."""
    for kind, text in blocks(page):
        if kind == "console":
            _type_commands(text)
        elif kind == "diff":
            _edit(text)
        elif kind == "python":
            exec(text, {})


def _type_commands(block):
    """Each line shown must be in the output, in order. A command may end in `# exits with N`."""
    for entry in re.split(r"^\$ ", block, flags=re.M)[1:]:
        line, *shown = entry.strip().splitlines()
        typed, _, status = line.partition("# exits with")
        program, *arguments = shlex.split(typed)
        if program != "pip-assets":
            _SHELL[program](*arguments)
            continue
        ended = command(None, *arguments)
        assert ended.status == int(status or 0), (line, ended)
        rest = " ".join((ended.out + ended.err).split())
        for text in shown:
            _, found, rest = rest.partition(" ".join(text.split()))
            assert found, f"`{line}` did not print `{text}`:\n{ended.out}{ended.err}"


def _edit(block):
    header, changes = block.split("\n", 1)
    path = Path(header.removeprefix("--- "))
    text = path.read_text(encoding="utf-8")
    for hunk in re.findall(r"((?:^-.*\n)+)((?:^\+.*\n)+)", changes, re.MULTILINE):
        old, new = ("\n".join(line[1:] for line in side.splitlines()) for side in hunk)
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    path.write_text(text, encoding="utf-8")
