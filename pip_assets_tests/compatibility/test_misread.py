"""Earlier code took a survey as valid though its welfare holds 999999 "Refused", and released it."""

import pytest

from pip_assets_tests.compatibility.conftest import unpacked
from pip_assets_tests.engine.pipeline import files_in
from pip_assets_tests.support.command import command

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
