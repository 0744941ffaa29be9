import dagster as dg

from pip_assets import Workspace
from pip_assets.model.release_check import GATES
from pip_assets.release.frozen.contract import CLAUSES
from pip_assets_tests.defs.site import STAGES, A, definitions, failure_of
from pip_assets_tests.support.command import command

NAME = "20220909_2017_TEST"
RELEASE = ["frozen_release", "promoted_release"]


def released(site):
    return [[event.metadata["release"].value for event in site.materializations(a)] for a in RELEASE]


def test_a_gate_stops_the_job_with_its_findings_and_next_steps_and_no_noise(built):
    built.builder.set_cpi(A, 1.9)
    for job in ("publish_release", "check_release"):
        result = built.launch(job)
        assert [gate for gate in GATES if not built.check("release_candidate", gate).passed] == ["current"]
        for words in (f"Release {NAME} cannot go", f"- {A}", "pip-assets run", "release waive current"):
            assert words in failure_of(result)
        assert A in built.check("release_candidate", "current").description
    assert (built.builder.root / "report.html").is_file()
    assert not (built.builder.root / "releases" / NAME).exists()
    assert released(built) == [[], []]

    assert built.materialize(["release_candidate"]).success  # As in "Materialize all".
    for run in (result, built.materialize(STAGES, A), built.launch("check_release")):
        assert not [e for e in built.instance.all_logs(run.run_id) if "did not yield" in e.user_message]


def test_only_a_job_can_freeze_or_promote():
    graph = definitions().resolve_asset_graph()
    assert not any(graph.get(dg.AssetKey(asset)).is_executable for asset in RELEASE)


def test_the_commands_releases_appear_once_and_a_refused_freeze_adds_nothing(built):
    assert command(built.builder.root, "release", "freeze").status == 0
    built.observe()
    assert released(built) == [[NAME], []]
    assert command(built.builder.root, "release", "promote").status == 0
    built.observe()
    assert built.metadata("frozen_release")["outputs"] == 4

    for job in ("check_release", "publish_release"):
        assert f"The name {NAME} has been used" in failure_of(built.launch(job))
    assert not built.check("release_candidate", "name_is_free").passed
    assert (built.observe(), released(built)) == (0, [[NAME], [NAME]])
    assert all(built.check("frozen_release", clause).passed for clause in CLAUSES)


def test_deleting_the_newest_release_freezes_no_older_one_again(built):
    for release in ("20220909", "20230101"):
        built.builder.set_config("release", release)
        built.run()
        assert command(built.builder.root, "release", "freeze").status == 0
        built.observe()
    [newest] = (built.builder.root / "releases").glob("20230101_*")
    newest.rename(built.builder.root / "gone")
    built.observe()
    assert len(built.materializations("frozen_release")) == 2
    assert "no line-up" in built.check("frozen_release", "totals").description


def test_the_jobs_freeze_test_promote_and_roll_back_and_a_breach_fails_its_check(built):
    releases, later = built.builder.root / "releases", "20230328_2017_TEST"
    assert not built.launch("test_release").success
    assert built.launch("publish_release").success
    assert (releases / "latest.txt").read_text().strip() == NAME

    built.builder.set_config("release", "20230328")
    built.run()
    assert built.launch("freeze_release").success
    assert built.launch("promote_release").success
    assert built.launch("promote_release", {"ops": {"promoted_release": {"config": {"name": NAME}}}}).success
    assert released(built) == [[later, NAME], [NAME, later, NAME]]
    assert [each.name for each in Workspace(built.builder.root).releases() if each.latest] == [NAME]

    (releases / later / "public" / "README.md").unlink()
    assert not built.launch("test_release").success
    assert [clause for clause in CLAUSES if not built.check("frozen_release", clause).passed] == ["checksums"]
    assert not built.launch("promote_release").success


def test_a_survey_that_fails_leaves_no_inventory_of_its_run_red(built):
    built.builder.corrupt_survey(A)
    result = built.materialize([*STAGES, "pip_inventory", "validation_inventory"], A)
    assert not result.success
    assert not built.check("validation_inventory", "corrupt_files").passed
    built.observe()
    [last] = built.instance.fetch_materializations(dg.AssetKey("pip_inventory"), 1).records
    assert last.timestamp > built.instance.get_run_record_by_id(result.run_id).end_time
    assert built.observe() == 0
