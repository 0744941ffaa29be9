import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.their_tables import saved, survey_reply


def test_equal_figures_exit_with_0(world_once, tmp_path):
    file = saved(survey_reply(), tmp_path)
    ended = command(world_once.root, "compare", file, "--json")
    assert (ended.status, ended.json) == (
        0,
        {"matched": 4, "differing": [], "only_ours": [], "only_theirs": []},
    )
    assert command(world_once.root, "compare", file).out.startswith("All 4 rows match.")


def test_a_difference_exits_with_1_and_is_named(world_once, tmp_path):
    table = survey_reply()[:3]
    table.loc[2, ["cpi", "mean"]] = 1.25, 4.0
    file = saved(table, tmp_path)
    ended = command(world_once.root, "compare", file, "--json")
    assert (ended.status, ended.json["matched"], ended.json["only_ours"][0]["country_code"]) == (1, 2, "XAD")
    expected = {"country_code": "XAB", "reporting_year": 2014, "measure": "mean_ppp", "theirs": 4.0}
    assert ended.json["differing"][0].items() >= (expected | {"likely_cause": "cpi"}).items()
    assert ended.json["differing"][0]["ours"] == pytest.approx(5)
    screen = " ".join(command(world_once.root, "compare", file).out.split())
    for text in (
        "1 of 3 rows differs.",
        "XAB 2014 HBS consumption mean_ppp +1 cpi 5 4",
        "nothing on 1 country",
    ):
        assert text in screen


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tolerance", "5"], "--tolerance is a share"),
        (["--tolerance", "nan"], "--tolerance is a share"),
        (["--out", "page.pdf"], "should end in .html"),
        (["--out", "{root}/store/page.html"], "is in the store"),
    ],
)
def test_bad_options_exit_with_2(world_once, tmp_path, options, message):
    options = [each.format(root=world_once.root) for each in options]
    ended = command(world_once.root, "compare", saved(survey_reply(), tmp_path), *options, "--json")
    assert (ended.status, message in ended.json["message"]) == (2, True)
