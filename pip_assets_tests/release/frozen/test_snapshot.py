import shutil
from pathlib import Path

import pandas as pd
import pytest

from pip_assets_tests.release.frozen_workspace import NEW, OLD
from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST_OUTPUT, SECOND_OUTPUT

FORMAT_1 = Path(__file__).parents[1] / "format_1"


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


def test_releases_of_two_ppp_rounds_diff_by_what_each_published(root):
    settings = root / "pip-assets.yml"
    settings.write_text(settings.read_text().replace("ppp_year: 2017", "ppp_year: 2011"))
    assert_a_fifth_is_lost_to_the_cpi(root, OLD, NEW)
    assert [command(root, *line.split()).status for line in ("run", "release freeze")] == [0, 0]
    names = OLD, NEW.replace("2017", "2011")
    old, new = (
        pd.read_csv(root / "releases" / name / "public" / "estimates.csv").set_index("pip_id").mean_ppp
        for name in names
    )
    changed = command(root, "diff", *names, "--measures", "mean_ppp", "--json").json["changed"]
    for change in (change for change in changed if change["pip_id"] in (FIRST_OUTPUT, SECOND_OUTPUT)):
        assert (change["old"], change["new"]) == pytest.approx((old[change["pip_id"]], new[change["pip_id"]]))
        assert change["causes"] == pytest.approx({"ppp": change["new"] - change["old"]})
    assert len(changed) == 5
    assert command(root, "diff", *names, "--ppp-year", "2011", "--json").json["changed"] == []
