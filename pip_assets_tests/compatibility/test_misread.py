"""Earlier code took a survey as valid though its welfare holds 999999 "Refused", and released it."""

import re

import pytest

from pip_assets_tests.compatibility.conftest import unpacked
from pip_assets_tests.support.command import command
from pip_assets_tests.support.pipeline import files_in

MISREAD, SOUND = "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG", "XAB_2018_HBS_V01_M_V01_A_GMD_GPWG"
FIRST, SECOND = "20220909_2017_TEST", "20230328_2017_TEST"


def statuses(root):
    return {
        row["survey_id"]: row["status"] for row in command(root, "inventory", "validation", "--json").json
    }


@pytest.mark.parametrize(("name", "releases"), [("misread_1", [FIRST]), ("misread_2", [FIRST, SECOND])])
def test_the_first_run_finds_it_invalid_and_the_rest_stays_whole(tmp_path, name, releases):
    root = unpacked(name, tmp_path)
    kept = [root / "store/artifacts/raw", *(root / "releases" / release for release in releases)]
    before = list(map(files_in, kept))
    assert statuses(root) == {MISREAD: "valid", SOUND: "valid"}

    assert f"{MISREAD} is stale at validate" in command(root, "release", "check", "--json").out

    ran = command(root, "run", "--json")

    built = {stage: each["counts"]["succeeded"] for stage, each in ran.json["stages"].items()}
    assert [built[stage] for stage in ("acquire", "validate", "clean", "metadata", "deflate")] == [
        0,
        2,
        0,
        0,
        0,
    ]
    assert statuses(root) == {MISREAD: "invalid", SOUND: "valid"}
    assert any(MISREAD in warning["message"] for warning in ran.json["warnings"])
    assert command(root, "store", "verify").status == 0
    diff = command(root, "diff", "latest", "current", "--json").json
    assert ({row["pip_id"] for row in diff["removed"]}, diff["changed"]) == ({"XAA_2018_HBS_CON_GPWG"}, [])
    for release in releases:
        for action in ("test", "promote"):
            assert command(root, "release", action, release).status == 0
    assert list(map(files_in, kept)) == before


@pytest.mark.parametrize("name", ["misread_1", "misread_2"])
def test_its_release_is_not_passed_on_but_the_one_that_the_message_asks_for_is(tmp_path, name):
    root, place = unpacked(name, tmp_path / "workspace"), tmp_path / "published"
    for action in ("publish", "export"):
        refused = command(root, "release", action, place, "--json")
        assert (refused.status, refused.json["error_type"]) == (1, "not_safe_to_publish")
    assert not place.exists()

    settings = root / "pip-assets.yml"
    settings.write_text(re.sub(r"\d{8}", "20240326", settings.read_text("utf-8")), "utf-8")
    assert command(root, "run").status == 0
    assert command(root, "release", "freeze").status == 1  # The misread survey's figure has gone.
    assert command(root, "decide", MISREAD, "withhold", "--reason", "Its welfare holds codes").status == 0
    for line in (["run"], ["release", "freeze"], ["release", "promote"], ["release", "publish", place]):
        ended = command(root, *line)
        assert ended.status == 0, (line, ended.out, ended.err)
    assert (place / "latest.txt").read_text("utf-8").strip() == "20240326_2017_TEST"
