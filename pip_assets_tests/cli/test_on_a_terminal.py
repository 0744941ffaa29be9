import os
import re
from types import SimpleNamespace

import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import OwnSurvey, households
from pip_assets_tests.support.two_surveys import FIRST_OUTPUT, two_surveys
from pip_assets_tests.workspace.test_first_download import at_a_terminal

needs_a_terminal = pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminal.")


@needs_a_terminal
def test_a_read_shows_progress_except_under_json(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    survey, words = OwnSurvey(tmp_path), ("dataset", "explore", tmp_path / "deliveries" / "budget.csv")
    assert "Read 120 rows of budget.csv" in at_a_terminal(survey, "", *words)[1]
    assert at_a_terminal(survey, "", *words, "--json")[1].startswith("{")


@needs_a_terminal
def test_an_export_shows_progress_except_under_json(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    Workspace(two_surveys(tmp_path / "w").root).run()
    site = SimpleNamespace(root=tmp_path / "w")
    shown = at_a_terminal(site, "", "export", FIRST_OUTPUT, "--out", tmp_path / "a.csv")[1]
    assert "Writing 20 rows to a.csv" in shown
    assert at_a_terminal(site, "", "export", "--all", "--out", tmp_path / "all", "--json")[1].startswith("{")


def test_escape_codes_in_a_delivery_are_spelled_out_wherever_they_are_shown(tmp_path):
    survey, code = OwnSurvey(tmp_path), "\x1b[2J\x9b\x07"
    pd.DataFrame(households()).assign(kind=1, word=f"a{code}").to_stata(
        path := tmp_path / "deliveries" / "a.dta",
        version=118,
        variable_labels={"income": f"Income{code}", "kind": code},
        value_labels={"kind": {1: f"One{code}"}},
    )
    explore = ("dataset", "explore", path, "--name", "budget", "--provider", "nso")
    commands = [explore, (*explore, "--json"), ("dataset", "scaffold", "budget"), ("questions", "push")]
    shown = [command(survey.root, *words).out for words in commands]
    files = [file for file in tmp_path.rglob("*") if file.suffix in (".md", ".csv", ".yml", ".eml")]
    for text in (*shown, *(file.read_text("utf-8") for file in files)):
        assert not re.search("[\x1b\x9b\x07]", text)
    assert r"One\x1b[2J\x9b\x07" in shown[0]
    assert r"Income\\x1b" in next(tmp_path.rglob("profile.md")).read_text("utf-8")
