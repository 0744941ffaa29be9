import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import two_surveys


def add_to_settings(root, lines):
    site = two_surveys(root)
    site.set_config("estimates", None)
    with (root / "pip-assets.yml").open("a") as file:
        file.write(lines)


@pytest.mark.parametrize(
    ("lines", "told"),
    [
        ("lineup: {metod: pip-2022}", "Did you mean method?"),
        ("lineups: {method: pip-2022}", "Did you mean lineup?"),
        ("min_households: 30", "Move min_households under estimates."),
        ("min_household: 30", "Did you mean min_households, under estimates?"),
        ("lineup.method: pip-2022", "Did you mean"),
        ("estimates: {poverty_lines: [5]}", "estimates.poverty_lines is not a setting"),
        ("estimates.poverty_thresholds: [5]", "is not a setting"),
        ("releases: {owner: ana}", "releases.owner is not a setting"),
        ("ppp_yr: 2021", "Did you mean ppp_year?"),
        ("ticket: 12", None),
        ("version: 1", None),
        ("notes.author: ana", None),
        ("estimates: {mld_zero: drop}", None),
        ("compress_deliveries: false", None),
    ],
)
def test_a_key_meant_as_a_setting_blocks_a_release_and_only_warns_elsewhere(tmp_path, lines, told):
    add_to_settings(tmp_path, lines)
    checked = command(tmp_path, "config", "check", "--json")
    assert (checked.status, [each["severity"] for each in checked.json["findings"]]) == (0, ["warning"])
    messages = [
        each.message for each in Workspace(tmp_path).check_release().blocking if each.gate == "settings"
    ]
    assert [told in each for each in messages] == [True] * bool(told)


def test_a_removed_minimum_names_the_setting_that_protects_small_groups(tmp_path):
    add_to_settings(tmp_path, "estimates: {min_group_rows: 50}")
    (finding,) = command(tmp_path, "config", "check", "--json").json["findings"]
    assert "set min_households to it" in finding["message"]
