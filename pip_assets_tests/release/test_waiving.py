import io
from datetime import date

import pytest

from pip_assets import Workspace
from pip_assets.model.errors import UsageError
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import read_rows, write_rows
from pip_assets_tests.support.two_surveys import FIRST, two_surveys

WAIVE = "release", "waive", "complete", "--reason", "Late", "--who", "Ana"


@pytest.fixture
def root(tmp_path):
    """Three expected surveys are not built."""
    two_surveys(tmp_path).set_pfw(FIRST.replace("XAA", "XAC"))
    return tmp_path


def waived(root):
    return [each.subject for each in Workspace(root).check_release().waivers_used]


class Keyboard(io.StringIO):
    def isatty(self):
        return True


def test_without_a_filter_the_blockers_are_listed_and_none_is_waived(root):
    ended = command(root, *WAIVE)
    assert (ended.status, "XAC_2018_HBS" in ended.out, "Add --all" in ended.err) == (2, True, True)
    assert command(root, *WAIVE, "--json").json["outcome"] == "failed"
    assert not (root / "waivers.csv").exists()
    assert (command(root, *WAIVE, "--all").status, len(waived(root))) == (0, 3)


@pytest.mark.parametrize(("typed", "count"), [("y\n", 3), ("\n", 0)])
def test_a_terminal_asks(root, monkeypatch, typed, count):
    monkeypatch.setattr("sys.stdin", Keyboard(typed))
    listed, _, _ = command(root, *WAIVE).out.partition("Waive 3 blockers?")
    assert ("XAC_2018_HBS" in listed, len(waived(root))) == (True, count)


@pytest.mark.parametrize("option", ["reason", "who", "public_note"])
def test_a_placeholder_is_no_sign_off(root, option):
    assert command(root, *WAIVE, "--all", f"--{option.replace('_', '-')}", "...").status == 2
    with pytest.raises(UsageError, match="placeholder"):
        Workspace(root).waive("complete", **{"reason": "Late", "who": "Ana", option: "..."})
    with pytest.raises(UsageError, match="placeholder"):
        Workspace(root).decide(FIRST, "use", **{"reason": "Late", option.replace("who", "author"): "..."})
    assert not list(root.glob("*.csv"))


def test_a_row_with_a_placeholder_lifts_nothing(root):
    Workspace(root).waive("complete", code="missing", reason="Late", who="Ana")
    write_rows(root / "waivers.csv", [read_rows(root / "waivers.csv")[0] | {"who": "..."}])
    [finding] = [each for each in Workspace(root).check_release().blocking if each.code == "missing"]
    assert "placeholder" in finding.lapsed


def test_dates_as_text_and_public_notes_are_kept(root):
    workspace, words = Workspace(root), {"reason": "The minister objects", "public_note": "Under review"}
    workspace.decide(FIRST, "withhold", until="2099-01-01", **words)
    workspace.waive("complete", code="missing", who="Ana", expires="2099-01-01", **words)
    [decision], [waiver] = workspace.decisions(), workspace.check_release().waivers_used
    assert (decision.until, decision.public_note) == (waiver.expires, waiver.public_note)
    assert (waiver.expires, waiver.public_note) == (date(2099, 1, 1), "Under review")


def test_an_offered_command_has_the_options_that_the_check_was_given(root):
    findings = command(root, "release", "check", "--identity", "PROD", "--json").json["findings"]
    [waive] = [each["remedies"][-1] for each in findings if each["gate"] == "probe"]
    words = [word.strip('"') for word in waive.replace("...", "Agreed").split()[1:]]
    assert "Added 1 waiver" in command(root, *words).out
