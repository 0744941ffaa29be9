import pytest

from pip_assets import Workspace
from pip_assets.model.release_check import GATES
from pip_assets.release.frozen.contract import CLAUSES
from pip_assets_tests.defs.agreement import assert_agreement
from pip_assets_tests.defs.in_process import local_api
from pip_assets_tests.defs.site import STAGES, A, definitions, failure_of
from pip_assets_tests.support.command import command

NAME = "20220909_2017_TEST"
RELEASE = ["release_candidate", "frozen_release", "promoted_release"]


def publish(site):
    return site.execute(definitions().resolve_job_def("publish_release"))


def colours(api):
    shown = api.partitions()
    return [shown[asset, None].colour for asset in RELEASE]


def test_a_gate_stops_the_job_with_its_findings_and_next_steps_and_no_noise(built):
    built.builder.set_cpi(A, 1.9)
    result = publish(built)
    assert [gate for gate in GATES if not built.check("release_candidate", gate).passed] == ["current"]
    for words in (
        f"Release {NAME} cannot go",
        f"- {A}",
        "pip-assets run",
        "pip-assets release waive current",
    ):
        assert words in failure_of(result)
    assert A in built.check("release_candidate", "current").description
    assert (built.builder.root / "report.html").is_file()
    assert not (built.builder.root / "releases" / NAME).exists()

    for run in (result, built.materialize(STAGES, A), built.launch("check_release")):
        assert not [e for e in built.instance.all_logs(run.run_id) if "did not yield" in e.user_message]


@pytest.mark.parametrize(
    ("assets", "tags"),
    [
        (["frozen_release"], {"dagster/backfill": "abcdefgh"}),
        (RELEASE, {"dagster/from_ui": "true"}),
        (["pip_inventory", *RELEASE], {}),
    ],
    ids=["backfill", "several in the UI", "with other assets"],
)
def test_a_run_that_only_takes_the_release_along_does_not_freeze(built, assets, tags):
    assert built.materialize(assets, tags=tags).success
    assert built.metadata("frozen_release")["reason"] == "not_frozen"
    assert not (built.builder.root / "releases").exists()


def test_materialize_all_succeeds_and_leaves_the_releases_as_they_are(world):
    workspace = Workspace(world.builder.root)
    world.run()
    workspace.freeze_release()
    world.builder.set_cpi("XAB_2014_HBS_V01_M_V01_A_GMD_GPWG", 0.001)  # A gate will block.
    with local_api(world) as api:
        assert api.backfill_outcome(api.materialize_all()) == "COMPLETED_SUCCESS"
        assert workspace.plan().nodes == []
        assert_agreement(world, api)
        assert {each.colour for each in api.partitions().values()} == {"green"}
    assert not world.check("release_candidate", "plausibility").passed
    assert [(each.name, each.latest) for each in workspace.releases()] == [(NAME, False)]
    assert world.metadata("promoted_release")["reason"] == "not_promoted"


def test_a_survey_that_fails_turns_no_inventory_or_release_of_its_run_red(built, api):
    Workspace(built.builder.root).freeze_release()
    built.builder.corrupt_survey(A)
    assert not built.materialize([*STAGES, "pip_inventory", "validation_inventory", *RELEASE[:2]], A).success
    shown = api.partitions()
    assert {shown[asset, None].colour for asset in ("pip_inventory", "frozen_release")} == {"green"}
    assert not api.checks()["validation_inventory", "corrupt_files", None]


def test_the_commands_releases_appear_and_stay_green_when_their_name_is_tried_again(built, api):
    assert colours(api) == ["missing"] * 3
    assert command(built.builder.root, "release", "freeze").status == 0
    assert colours(api) == ["missing", "green", "missing"]
    assert command(built.builder.root, "release", "promote").status == 0
    assert [built.metadata(asset)["release"] for asset in RELEASE[1:]] == [NAME, NAME]
    assert built.metadata("frozen_release")["outputs"] == 4

    assert f"The name {NAME} has been used" in failure_of(built.launch("check_release"))
    assert not built.check("release_candidate", "name_is_free").passed
    for attempt in (lambda: publish(built), lambda: built.materialize(["frozen_release"])):
        assert f"The name {NAME} has been used" in failure_of(attempt())
        assert colours(api) == ["green"] * 3
        assert [api.checks()["frozen_release", clause, None] for clause in CLAUSES] == [True] * len(CLAUSES)

    built.builder.set_config("release", "20230328")
    built.run()
    assert colours(api) == ["unsynced", "green", "green"]
    assert ("release_candidate", "current", None) not in api.checks()
    (built.builder.root / "releases" / NAME / "public" / "manifest.json").write_bytes(b"{}")
    built.observe()
    assert colours(api)[1:] == ["red", "red"]


def test_the_job_freezes_tests_and_promotes_and_a_breach_fails_its_check(built):
    releases = built.builder.root / "releases"
    assert publish(built).success
    assert (
        (releases / "latest.txt").read_text().strip() == built.metadata("promoted_release")["release"] == NAME
    )
    assert built.metadata("frozen_release")["outputs"] == 4
    assert all(built.check("frozen_release", clause).passed for clause in CLAUSES)

    (releases / NAME / "public" / "README.md").unlink()
    assert not built.execute(definitions().resolve_job_def("test_release")).success
    assert [clause for clause in CLAUSES if not built.check("frozen_release", clause).passed] == ["checksums"]
    assert not built.materialize(["promoted_release"]).success
