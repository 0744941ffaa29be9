"""A store and a release of format 2, with compressed files, a decision and totals. Never make it again."""

import zipfile
from pathlib import Path

from pip_assets import Workspace


def test_it_opens_whole_and_no_survey_is_cleaned_again(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("workspace_2.zip")) as archive:
        archive.extractall(tmp_path)
    workspace = Workspace(tmp_path)
    assert workspace.verify_store().passed and workspace.test_release().passed
    assert not {node.stage for node in workspace.plan().nodes} & {
        "acquire",
        "clean",
        "metadata",
        "deflate",
    }
    assert workspace.run(force=True, workers=0).outcome == "success"
    diff = workspace.diff("latest", "current")
    assert (diff.changed, diff.removed, diff.totals) == ([], [], [])
    totals = workspace.totals(release="latest", years=2016).set_index("group")
    assert totals.poor["WLD"] == 1_062_500 + 200_000
