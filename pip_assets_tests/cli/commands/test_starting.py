import os
import shlex
from functools import partial

from pip_assets_tests.support.command import command


def test_the_demo_runs_and_its_suggestions_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ended = command(None, "demo")
    assert ended.status == 0
    assert "synthetic" in ended.out
    report = tmp_path / "pip-assets-demo" / "report.html"
    assert ended.out.rstrip().endswith(str(report))
    assert "This release can go" in report.read_text("utf-8")
    split = partial(shlex.split, posix=os.name != "nt")
    suggested = [split(line)[1:] for line in ended.out.splitlines() if "--workspace" in line]
    assert len(suggested) > 3
    for words in suggested:
        assert command(None, *words, *(["--help"] if "ui" in words else [])).status == 0, words
    statuses = [row["status"] for row in command("pip-assets-demo", "inventory", "validation", "--json").json]
    assert statuses.count("invalid") == 1
    assert command(None, "demo", "--json").json["outcome"] == "no_work"


def test_init_makes_a_workspace_and_never_replaces_one(tmp_path):
    assert command(None, "init", tmp_path / "new").status == 0
    assert command(tmp_path / "new", "inventory", "--json").json == []
    settings = tmp_path / "new" / "pip-assets.yml"
    settings.write_text("# mine\n")
    assert command(None, "init", tmp_path / "new").status == 2
    assert settings.read_text() == "# mine\n"


def test_a_run_of_an_empty_workspace_says_what_it_lacks(tmp_path):
    command(tmp_path, "init")
    ended = command(tmp_path, "run")
    assert ended.status == 2
    assert "pfw" in ended.err
