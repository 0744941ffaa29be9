"""Backfills of many partitions under a real daemon, beside the command."""

import threading

import pytest

from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.steps import open_project
from pip_assets.surveys.request import Request
from pip_assets.workspace.running import run_with_notices
from pip_assets_tests.defs.served import PATIENCE_SECONDS, eventually, hurried, served_ui
from pip_assets_tests.defs.site import STAGES, Site, rebuilt, versions_in
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

pytestmark = [pytest.mark.thorough, pytest.mark.services, pytest.mark.timeout(1800)]


class Pausing(Observer):
    """Keeps a run at its first checkpoint until it is told to go on."""

    def __init__(self):
        self.working, self.go_on = threading.Event(), threading.Event()

    def committed(self, state):
        self.working.set()
        self.go_on.wait(PATIENCE_SECONDS)


def test_backfills_of_a_hundred_partitions(tmp_path):
    builder = WorkspaceBuilder(tmp_path / "workspace")
    root, keys = (
        builder.root,
        [f"X{c}A_{y}_HBS_V01_M_V01_A_GMD_GPWG" for c in "ABCDEFGHIJ" for y in range(2005, 2015)],
    )
    for key in keys:
        builder.add_survey(key)
    builder.corrupt_survey(corrupt := keys[41])

    def new_receipts(before):
        return sorted(key for key, _ in versions_in(root).items() - before.items())

    with (site := Site(builder)).instance:
        assert site.materialize(["catalog"]).success
    with served_ui(root, hurried(tmp_path)) as api:
        assert api.backfill_outcome(api.backfill(STAGES, keys)) == "COMPLETED_FAILED"
        assert api.green("deflated") == set(keys) - {corrupt}
        assert api.red() == {(asset, corrupt) for asset in STAGES[1:]}

        before = versions_in(root)
        builder.mend_survey(corrupt)
        assert api.backfill_outcome(api.backfill(STAGES, keys)) == "COMPLETED_SUCCESS"
        assert [corrupt[:8] in entity for _, entity in new_receipts(before)] == [True] * 5
        assert (len(api.green("deflated")), api.red()) == (100, set())

        before = versions_in(root)
        forced = api.backfill(STAGES, keys[10:20], **{"pip_assets/force": "true"})
        assert api.backfill_outcome(forced) == "COMPLETED_SUCCESS"
        assert len(new_receipts(before)) == 30
        assert rebuilt(before, versions_in(root)) == {(s, "XBA") for s in ("clean", "metadata", "deflate")}

        pause, runs = Pausing(), len(api.runs())
        command = threading.Thread(
            target=run_with_notices, args=(open_project(root), Request(force=True, workers=0), pause)
        )
        command.start()
        try:
            assert pause.working.wait(PATIENCE_SECONDS)
            scattered = api.backfill(
                STAGES, [key for start in range(0, 100, 20) for key in keys[start : start + 3]]
            )
            waiting = ["QUEUED"] * 4 + ["STARTED"]
            eventually(lambda: sorted(run["status"] for run in api.runs()[:-runs]) == waiting, "five runs")
        finally:
            pause.go_on.set()
            command.join()
        assert api.backfill_outcome(scattered) == "COMPLETED_SUCCESS"
        eventually(lambda: not api.stale(), "the last observation")
        assert (len(api.green("deflated")), api.red(), api.stale()) == (100, set(), set())
