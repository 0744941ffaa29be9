"""Sensors and backfills under a real daemon. Each test takes minutes."""

import shutil
import threading

import pytest

from pip_assets import Workspace
from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.steps import open_project
from pip_assets.store.writer import writing
from pip_assets.surveys.request import Request
from pip_assets.workspace.running import run_and_record
from pip_assets_tests.defs.compose import REPOSITORY, Compose
from pip_assets_tests.defs.served import PATIENCE_SECONDS, eventually, served_ui
from pip_assets_tests.defs.site import (
    NOT_SELECTED,
    STAGES,
    A,
    B,
    C,
    Site,
    rebuilt,
    small_workspace,
    versions_in,
)
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

pytestmark = [pytest.mark.thorough, pytest.mark.timeout(1800)]
NEW = "XAE_2020_HBS_V01_M_V01_A_GMD_GPWG"


@pytest.fixture
def code(tmp_path):
    """A copy of the package for the services to load, which a test may edit."""
    shutil.copytree(REPOSITORY / "pip_assets", tmp_path / "code" / "pip_assets")
    return tmp_path / "code"


@pytest.mark.parametrize("storage", ["sqlite", "postgres"])
def test_sensors_follow_the_source_the_tables_and_the_code(tmp_path, code, storage, monkeypatch):
    monkeypatch.setenv("PIP_ASSETS_RECORD", "0")
    builder, environment = small_workspace(tmp_path / "workspace"), {"PYTHONPATH": str(code)}
    root = builder.root
    Workspace(root).run()
    if storage == "sqlite":
        services = served_ui(root, environment)
    else:
        services = Compose(tmp_path / "home", root, environment).up()

    def settled(condition):
        return lambda: condition() and api.is_idle()

    with services as api:
        assert api.green("deflated") == {A, B, C, NOT_SELECTED}
        api.start_sensor("catalog_sensor")
        api.start_sensor("stale_sensor")
        before = versions_in(root)
        with writing(open_project(root).store, "a test"):  # So that no tick meets a half-written table.
            [pip_id] = builder.add_survey(NEW)
        eventually(settled(lambda: NEW in api.green("deflated")), "the new file to be deflated")
        assert {country for _, country in rebuilt(before, versions_in(root))} == {"XAE"}
        assert Workspace(root).load(pip_id).shape[0] == 20

        before, runs = versions_in(root), len(api.runs())
        with writing(open_project(root).store, "a test"):  # Holds the refresh back.
            builder.set_cpi(A, 1.9)
            assert eventually(api.stale, "staleness") == {(asset, A) for asset in STAGES[3:]}
            assert len(api.runs()) == runs
        eventually(settled(lambda: not api.stale()), "the refresh")
        assert rebuilt(before, versions_in(root)) == {("metadata", "XAA"), ("deflate", "XAA")}

        before = versions_in(root)
        with writing(open_project(root).store, "a test"):
            with (code / "pip_assets" / "stages" / "deflate.py").open("a", encoding="utf-8") as rules:
                rules.write("\nA_NEW_RULE = 1\n")
            api.reload()
            stale = api.stale() - {("deflated", NOT_SELECTED)}
            assert {key for asset, key in stale if asset == "deflated"} == {A, B, C, NEW}
            assert {asset for asset, _ in stale} <= {"deflated", "estimates"}  # The next tick marks those.
        eventually(settled(lambda: not api.stale()), "the rebuild")
        assert {stage for stage, _ in rebuilt(before, versions_in(root))} == {"deflate"}
        assert api.red() == set()
        assert {run["status"] for run in api.runs()} == {"SUCCESS"}


class Pausing(Observer):
    """Keeps a run at its first checkpoint until it is told to go on."""

    def __init__(self):
        self.working, self.go_on = threading.Event(), threading.Event()

    def committed(self, state):
        self.working.set()
        self.go_on.wait(PATIENCE_SECONDS)


def test_backfills_of_a_hundred_partitions(tmp_path, code):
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
    with served_ui(root, {"PYTHONPATH": str(code)}) as api:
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
            target=run_and_record, args=(open_project(root), Request(force=True, workers=0), pause)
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
        assert (len(api.green("deflated")), api.red(), api.stale()) == (100, set(), set())
