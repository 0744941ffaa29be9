"""No command prints more than two screens unless it is asked to."""

import re
import sys

import pytest
import typer

from pip_assets import Workspace
from pip_assets.cli.main import app
from pip_assets.cli.printing import print_findings, print_list, print_table, say
from pip_assets.cli.screenful import two_screens
from pip_assets.demo.layouts import write_csv
from pip_assets.model.findings import Finding
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import YEARS, WorldBuilder

COUNTRIES = [f"XA{letter}" for letter in "ABCDEFGHI"]
# Each of these has more to say than fits.
LONG = [
    "plan --force",
    "inventory acquisition",
    "findings",
    "estimates",
    "lineup",
    "totals --line 1 --line 2 --line 3 --line 4",
    "explain XAA_2010_HBS_CON_GPWG --inputs",
    "diff",
    "what-if --auxiliary {root}/before",
    "dataset explore {root}/wide.csv",
]
LONG_ONCE_BROKEN = ["log", "controls", "plan", "config check", "store verify"]
# These make a workspace, start Dagster or print only JSON.
NOT_TRIED = {"demo", "init", "ui", "rebuild-dagster", "config schema"}


def lines_of(capsys):
    return capsys.readouterr().out.splitlines()


def test_lists_share_the_room_and_say_how_many_more_there_are(capsys):
    with two_screens():
        say("First")
        print_list([f"a{n}" for n in range(500)], what="as")
        print_list(["b0", "b1"], what="bs")
        print_table(["c"], [[f"c{n}"] for n in range(500)], ranks=range(0, -500, -1))
        print_list([f"d{n}" for n in range(500)], what="ds", title="Ds", is_minor=True)
        say("Last")
    lines = lines_of(capsys)
    a, c = ([line.strip() for line in lines if re.match(rf"{name}\d", line)] for name in "ac")
    assert (lines[0], lines[-1], a[0], c[0]) == ("First", "Last", "a0", "c499")
    assert 55 <= len(lines) <= 60 and min(len(a), len(c)) >= 20 and "b1" in lines
    assert [line for line in lines if "--json" in line] == [
        f"... and {500 - len(a)} more. --json lists them.",
        f"... and {500 - len(c)} more. --json lists them.",
        "Not shown: ds (500). --json lists them.",
    ]


def test_what_just_fits_is_whole(capsys):
    with two_screens():
        print_list(range(60), what="numbers")
    assert lines_of(capsys) == list(map(str, range(60)))


def test_an_error_is_not_lost_among_warnings(capsys):
    with two_screens():
        print_findings([*(Finding("warning", "", "Odd.") for _ in range(99)), Finding("error", "", "Wrong.")])
    assert lines_of(capsys)[0] == "error: Wrong."


def test_a_terminal_counts_the_lines_that_wrap(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "dumb")
    with two_screens():
        print_list(["x" * 200] * 50, what="texts")
        print_table(["text"], [["word " * 40]] * 50)
    assert 50 <= sum(-(-len(line) // 80) for line in lines_of(capsys)) <= 60


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """63 surveys, whose PPPs have all been revised."""
    world = WorldBuilder(tmp_path_factory.mktemp("screens"))
    world.set_config("workers", 0)
    for at, code in enumerate(COUNTRIES):
        world.add_economy(code, "NTH" if at % 2 else "STH", 1_000_000)
        for year in YEARS:
            world.add_even_survey(code, year, 4 + at + year % 10 / 10, rows=20)
    Workspace(world.root).run()
    (world.root / "before").mkdir()
    (world.root / "before" / "ppp.csv").write_bytes((world.root / "auxiliary" / "ppp.csv").read_bytes())
    write_csv(world.root / "wide.csv", [[f"v{n}" for n in range(70)], *[list(range(70))] * 12])
    for code in COUNTRIES:
        world.set_ppp(code, 1.5)
    Workspace(world.root).run()
    return world


def height(world, words):
    ended = command(world.root, *(word.format(root=world.root) for word in words.split()))
    return len((ended.out + ended.err).splitlines())


def every_command():
    for name, group in typer.main.get_command(app).commands.items():
        yield from [f"{name} {each}" for each in getattr(group, "commands", ())] or [name]


def assert_is_cut(world, words):
    assert 10 < height(world, words) <= 60 < height(world, f"{words} --all"), words


def test_each_command_fits_unless_it_is_asked_for_all(world):
    for words in LONG:
        assert_is_cut(world, words)

    for code in COUNTRIES:
        world.set_ppp(code, -1.0)
    assert 10 < height(world, "run") <= 60
    with (world.root / "pip-assets.yml").open("a") as settings:
        settings.writelines(f"unheard_of_{at}: 1\n" for at in range(70))
    for path in (world.root / "store" / "artifacts" / "raw").rglob("*.*"):
        path.write_bytes(bytes(path.stat().st_size))
    for words in LONG_ONCE_BROKEN:
        assert_is_cut(world, words)
    others = [words for words in every_command() if words not in (*NOT_TRIED, *LONG, *LONG_ONCE_BROKEN)]
    assert [words for words in others if not 0 < height(world, words) <= 60] == []
