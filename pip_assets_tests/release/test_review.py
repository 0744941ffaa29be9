from pip_assets_tests.release.frozen_workspace import NEW, OLD
from pip_assets_tests.support.command import command


def test_the_last_release_is_the_one_that_consumers_read(root):
    settings = root / "pip-assets.yml"
    settings.write_text(settings.read_text().replace(NEW[:8], "20240101"))
    for promoted in (NEW, OLD):
        assert command(root, "release", "promote", promoted).status == 0
        assert command(root, "release", "check", "--json").json["previous"] == promoted


def test_a_check_says_that_its_name_is_taken(root):
    told = command(root, "release", "check").out
    assert f"{NEW} has been frozen" in told and "can go" not in told
