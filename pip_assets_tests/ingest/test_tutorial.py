"""Follows docs/own-surveys-tutorial.md, block by block."""

import re
import shlex
from pathlib import Path

from pip_assets_tests.support.command import command

TUTORIAL = Path(__file__).parents[2] / "docs" / "own-surveys-tutorial.md"


def squeezed(text):
    return " ".join(text.split())


def type_commands(block, monkeypatch):
    for entry in block.split("$ ")[1:]:
        line, *shown = entry.strip().splitlines()
        program, *arguments = shlex.split(line)
        if program == "cd":
            monkeypatch.chdir(arguments[0])
            continue
        assert program == "pip-assets"
        ended = command(None, *arguments)
        assert ended.status == any(text.startswith("error:") for text in shown), (line, ended)
        for text in shown:
            assert squeezed(text) in squeezed(ended.out), (line, ended.out)
        yield arguments[:2]


def edit(block):
    header, changes = block.split("\n", 1)
    path = Path(header.removeprefix("--- "))
    text = path.read_text(encoding="utf-8")
    for hunk in re.findall(r"((?:^-.*\n)+)((?:^\+.*\n)+)", changes, re.MULTILINE):
        old, new = ("\n".join(line[1:] for line in side.splitlines()) for side in hunk)
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    path.write_text(text, encoding="utf-8")


def test_the_tutorial_does_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typed = []
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", TUTORIAL.read_text("utf-8"), re.M | re.S):
        if kind == "console":
            typed += type_commands(block, monkeypatch)
        else:
            {"diff": edit, "python": lambda code: exec(code, {})}[kind](block)

    steps = {step for group, *rest in typed if group == "dataset" for step in rest}
    assert steps == {"explore", "scaffold", "ingest", "validate", "status"}
    (row,) = command(None, "estimates", "--line-lcu", 850, "--json").json
    people = {n: 2 + n % 4 for n in range(1, 201)}
    annual_mean = sum(12 * (20 + n) * size for n, size in people.items()) / 700
    assert round(row["headcount"], 12) == 0.25
    assert round(row["mean_ppp"], 9) == round(annual_mean / 365 / 1.6 / 1.25, 9)
    assert 'licence: "CC BY 4.0"' in Path("datasets/budget24.yml").read_text(encoding="utf-8")
