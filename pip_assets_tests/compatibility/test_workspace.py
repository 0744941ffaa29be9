"""What users stored with the first release, and the versions that keep it current."""

import shutil

import pytest
import yaml

from pip_assets import Workspace
from pip_assets.steps import open_project
from pip_assets.store.store import Store
from pip_assets_tests.engine.pipeline import files_in, offered

# A change here rebuilds every user's surveys. If results are the same, declare the new code equivalent.
VERSIONS = {
    "validate": "53116a88e3780185",
    "clean": "e404b0d887a63319",
    "recode_spec": "7373aca000c82c20",
    "metadata": "3768143f3caec116",
    "deflate": "9427a741e052e2f7",
    "estimates": "6d98e9ed807fb38a",
    "lineup": "4e578c56371fae5d",
    "totals": "84df99eba715d7d5",
}


@pytest.mark.parametrize("stage", VERSIONS)
def test_a_stage_keeps_its_version(golden, stage):
    assert open_project(golden).code[stage] == VERSIONS[stage]


def test_no_survey_is_stale(golden):
    stages = {node.stage for node in Workspace(golden).plan().nodes}
    assert not stages & {"acquire", "validate", "clean", "metadata", "deflate"}


def test_todays_code_gives_the_same_outputs(golden):
    """The proof behind each equivalent version."""

    def results():
        store = Store(golden / "store")
        checks = {
            survey_id: [(f.severity, f.code, f.key, f.count) for f in (*each.findings, *each.geography)]
            for survey_id, each in store.read().validations.items()
        }
        return offered(store), checks

    stored = results()
    with (golden / "pip-assets.yml").open("a", encoding="utf-8") as settings:
        settings.write("ppp_versions: all\n")
    shutil.rmtree(golden / "store")
    assert Workspace(golden).run().outcome == "success"
    assert len(stored[0]) == 13
    assert results() == stored


def test_its_release_and_waiver_still_work_and_are_left_as_they_are(golden):
    workspace, before = Workspace(golden), files_in(golden / "releases/20220909_2017_TEST")
    assert workspace.run().outcome in ("success", "no_work")
    assert workspace.test_release().passed
    assert workspace.verify_store().passed
    diff = workspace.diff("latest", "current")
    assert (diff.changed, diff.removed) == ([], [])
    assert [waiver.subject for waiver in workspace.check_release().waivers_used] == ["XAA_2011_HBS"]
    assert workspace.promote_release().name == "20220909_2017_TEST"
    assert files_in(golden / "releases/20220909_2017_TEST") == before


@pytest.mark.parametrize(("least", "is_shown"), [(12, True), (13, False)])
def test_the_report_repeats_no_old_figure_of_too_few_households(golden, least, is_shown):
    """That release counted no households, and this survey has twelve, in 48 rows."""
    config = yaml.safe_load((golden / "pip-assets.yml").read_text())
    config.setdefault("estimates", {})["min_households"] = least
    (golden / "pip-assets.yml").write_text(yaml.safe_dump(config))
    (golden / "surveys/XAA_2015_HBS_V01_M_V01_A_GMD_GPWG.dta").unlink()
    Workspace(golden).run()
    page = Workspace(golden).report().read_text("utf-8")
    assert "No longer in the release" in page
    assert ("Its poverty rate was" in page) == is_shown
