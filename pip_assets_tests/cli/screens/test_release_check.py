import pytest
from msgspec.structs import replace

from pip_assets import Workspace
from pip_assets.cli.screenful import two_screens
from pip_assets.cli.screens.release_check import print_check
from pip_assets.release.gates.candidate import found
from pip_assets_tests.support.two_surveys import two_surveys


def many(kinds, name, **fields):
    findings = (
        found("complete", f"{name}{n % kinds}", str(n), f"{name} {n} " + "word " * 40) for n in range(600)
    )
    return [replace(each, remedies=("pip-assets run",) * 3, **fields) for each in findings]


@pytest.mark.parametrize("kinds", [1, 4, 60])
@pytest.mark.parametrize("width", [80, 10_000])
def test_hundreds_of_findings_fit_two_screens(tmp_path, capsys, monkeypatch, kinds, width):
    monkeypatch.setattr("pip_assets.cli.screenful._PIPED_WIDTH", width)
    findings = [
        *many(kinds, "old", severity="warning", in_last_release=True),
        *many(kinds, "fresh", severity="warning"),
        *many(kinds, "grave", blocks=True),
    ]
    check = replace(Workspace(two_surveys(tmp_path).root).check_release(), findings=findings)
    with two_screens():
        print_check(check)
    lines = (shown := capsys.readouterr().out).splitlines()
    assert sum(-(-len(line) // width) or 1 for line in lines) <= 60
    assert (
        shown.index("grave 0 ") < shown.index("fresh 0 ") < shown.index("The last release had 600 warnings")
    )
    assert sum("old" in line for line in lines) == 1 and "blocked by 600 findings" in shown


def test_a_flood_of_one_kind_of_blocker_hides_no_other(tmp_path, capsys):
    findings = [*many(1, "flood", blocks=True), many(1, "rare", blocks=True)[0]]
    with two_screens():
        print_check(replace(Workspace(two_surveys(tmp_path).root).check_release(), findings=findings))
    shown = capsys.readouterr().out
    assert "flood 4 " in shown and "flood 5 " not in shown and "blocks: complete (rare0)\n  rare 0 " in shown
    assert "595 more. In all: flood0 600, rare0 1. `release check --all` shows them." in shown
