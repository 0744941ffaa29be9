import shutil

import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.pipeline import Pipeline, offered

SURVEYS = [f"XAA_{year}_HBS_V01_M_V01_A_GMD_GPWG" for year in range(2000, 2008)]


@pytest.fixture
def site(tmp_path):
    site = Pipeline(tmp_path)
    site.set_config("workers", 0)
    for at, survey_id in enumerate(SURVEYS):
        site.add_survey(survey_id, folder="ab"[at % 2])
    site.run()
    return site


def cut_pfw(site, rows):
    path = site.root / "auxiliary/pfw.csv"
    path.write_bytes(b"".join(path.read_bytes().splitlines(True)[: rows + 1]))


@pytest.mark.parametrize(
    ("harm", "left"),
    [
        (lambda s: cut_pfw(s, 3), 3),
        (lambda s: cut_pfw(s, 0), 0),
        (lambda s: shutil.rmtree(s.root / "surveys/a"), 4),
    ],
)
def test_retiring_many_surveys_at_once_needs_a_flag(site, harm, left):
    harm(site)
    assert "--allow-retirements" in command(site.root, "plan").out
    ended = command(site.root, "run")
    assert (ended.status, f"retire {8 - left} of the 8" in ended.out, len(offered(site.store))) == (
        1,
        True,
        8,
    )
    assert command(site.root, "release", "freeze").status == 1
    assert command(site.root, "run", "--allow-retirements").status == 0
    assert len(offered(site.store)) == left


def test_a_few_are_retired_and_named(site):
    cut_pfw(site, 6)
    ended = command(site.root, "run")
    assert (ended.status, "Retired: XAA_2006_HBS_CON_GPWG, XAA_2007" in ended.out) == (0, True)
