"""What users stored with the first release, and the versions that keep it current."""

import pytest
import yaml

from pip_assets import Workspace
from pip_assets.steps import open_project
from pip_assets_tests.support.pipeline import files_in

# A change here rebuilds every user's surveys. If results are the same, declare the new code equivalent.
VERSIONS = {
    "validate": "6165a2e3ec2e016e",
    "clean": "e404b0d887a63319",
    "recode_spec": "7373aca000c82c20",
    "metadata": "3768143f3caec116",
    "deflate": "9427a741e052e2f7",
    "estimates": "2ce1f46049b92d8e",
    "lineup": "3dce6a1b97ce8309",
    "totals": "b399860112e40267",
}


@pytest.mark.parametrize("stage", VERSIONS)
def test_a_stage_keeps_its_version(golden, stage):
    assert open_project(golden).code[stage] == VERSIONS[stage]


def test_no_survey_is_fetched_cleaned_or_deflated_again(golden):
    """A dataset is harmonized again, since the rules for that have been corrected."""
    own = [survey_id.rpartition("_V01_M")[0] for survey_id in open_project(golden).datasets]
    nodes = [node for node in Workspace(golden).plan().nodes if not node.entity_id.startswith(tuple(own))]
    assert len(own) == 1 and not {node.stage for node in nodes} & {"acquire", "clean", "metadata", "deflate"}


def test_its_release_and_waiver_still_work_and_are_left_as_they_are(golden):
    workspace, before = Workspace(golden), files_in(golden / "releases/20220909_2017_TEST")
    assert workspace.run().outcome in ("success", "no_work")
    assert workspace.test_release().passed
    assert workspace.verify_store().passed
    diff = workspace.diff("latest", "current")
    # Its urban groups fit no valid curve, and the rule for choosing between two such has been corrected.
    moved = {(each.pip_id, each.measure, *each.causes) for each in diff.changed}
    assert moved == {("XAC_2009_HIES_CON_GROUP", name, "code") for name in ("headcount", "poverty_gap")}
    assert diff.removed == []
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
