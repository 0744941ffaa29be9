import shutil
from pathlib import Path

import pytest

from pip_assets_tests.release.shelved import NEW, OLD
from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST_OUTPUT

FORMAT_1 = Path(__file__).with_name("format_1")


def assert_a_fifth_is_lost_to_the_cpi(root, old, new):
    changed = command(root, "diff", old, new, "--json").json["changed"]
    assert {change["pip_id"] for change in changed} == {FIRST_OUTPUT}
    [mean] = (change for change in changed if change["measure"] == "mean_ppp")
    assert mean["new"] == pytest.approx(mean["old"] * 0.8)
    assert mean["causes"] == pytest.approx({"cpi": -0.2 * mean["old"]})


def test_releases_keep_their_contract_and_diff_without_the_store(root):
    for folder in ("store", "surveys", "auxiliary"):
        shutil.rmtree(root / folder)
    assert [command(root, "release", "test", name).status for name in (OLD, NEW)] == [0, 0]
    assert_a_fifth_is_lost_to_the_cpi(root, OLD, NEW)


def test_a_release_of_format_1_still_opens(root):
    shutil.rmtree(root / "releases")
    shutil.copytree(FORMAT_1, root / "releases")
    assert command(root, "release", "test", "latest").status == 0
    assert command(root, "release", "promote", OLD).status == 0
    assert_a_fifth_is_lost_to_the_cpi(root, "latest", "current")
