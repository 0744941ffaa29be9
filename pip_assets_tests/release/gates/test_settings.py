import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import two_surveys


@pytest.mark.parametrize(
    ("lines", "told"),
    [
        ("lineup: {metod: pip-2022}", "Did you mean method?"),
        ("lineups: {method: pip-2022}", "Did you mean lineup?"),
        ("min_households: 30", "Move min_households under estimates."),
        ("min_household: 30", "Did you mean min_households, under estimates?"),
        ("lineup.method: pip-2022", "Did you mean"),
        ("ticket: 12", None),
        ("compress_deliveries: false", None),
    ],
)
def test_a_key_close_to_a_real_one_blocks_a_release_and_only_warns_elsewhere(tmp_path, lines, told):
    with (two_surveys(tmp_path).root / "pip-assets.yml").open("a") as file:
        file.write(lines)
    checked = command(tmp_path, "config", "check", "--json")
    assert (checked.status, [each["severity"] for each in checked.json["findings"]]) == (0, ["warning"])
    messages = [
        each.message for each in Workspace(tmp_path).check_release().blocking if each.gate == "settings"
    ]
    assert [told in each for each in messages] == [True] * bool(told)
