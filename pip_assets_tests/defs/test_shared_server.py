"""The services of docker-compose.yml on PostgreSQL, with the sensors on a Datalibweb on loopback."""

import shutil

import pytest

from pip_assets import Workspace
from pip_assets.steps import open_project
from pip_assets.store.writer import writing
from pip_assets_tests.defs.compose import REPOSITORY, Compose
from pip_assets_tests.defs.served import eventually, hurried
from pip_assets_tests.defs.site import NOT_SELECTED, A, B, C, rebuilt, small_workspace, versions_in
from pip_assets_tests.support.datalibweb_server import CATALOG, DatalibwebServer

pytestmark = [pytest.mark.services, pytest.mark.timeout(1800)]
NEW = "XAE_2020_HBS_V01_M_V01_A_GMD_GPWG"
OUTAGE = "acquisition_inventory", "third_party_outage"


def test_sensors_follow_the_source_the_tables_and_the_code(tmp_path, monkeypatch):
    code = shutil.copytree(REPOSITORY / "pip_assets", tmp_path / "code" / "pip_assets")  # It is edited below.
    builder = small_workspace(tmp_path / "workspace")
    root = builder.root

    def held():
        """So that no tick meets a half-written table, and no run starts yet."""
        return writing(open_project(root).store, "a test", wait_seconds=60)

    def settled(condition, what):
        eventually(lambda: condition() and api.is_idle(), what)

    with DatalibwebServer(root / "surveys") as server:
        builder.set_config("source", {"type": "datalibweb", "url": server.url, "retries": 0})
        monkeypatch.setenv("DATALIBWEB_TOKEN", server.token)
        Workspace(root).run(surveys=[A])
        asked = len(server.requests)
        with Compose(tmp_path / "home", root, hurried(tmp_path, code.parent)).up() as api:
            assert api.green("deflated") == {A}
            eventually(lambda: api.last_tick("watch_sensor"), "a tick")
            assert len(server.requests) == asked

            server.misbehave(CATALOG, "status")
            api.start_sensor("catalog_sensor")
            eventually(lambda: "503" in api.last_tick("catalog_sensor"), "a tick that gives the outage")
            assert api.runs() == []
            api.stop_sensor("catalog_sensor")
            server.mend()
            server.misbehave(B, "status", times=1)
            api.start_sensor("catalog_sensor")
            settled(lambda: api.green("estimates") == {A, B, C}, "the retry")
            assert [run["status"] for run in api.runs()] == ["SUCCESS", "FAILURE"]
            assert sorted(server.downloads()) == [A, B, B, C, NOT_SELECTED]
            assert (api.stale(), api.check(*OUTAGE)) == (set(), "SUCCEEDED")

            before = versions_in(root)
            with held():
                [pip_id] = builder.add_survey(NEW)
            settled(lambda: NEW in api.green("deflated"), "the new file to be deflated")
            assert {country for _, country in rebuilt(before, versions_in(root))} == {"XAE"}
            assert Workspace(root).load(pip_id).shape[0] == 20

            api.start_sensor("stale_sensor")
            before, runs = versions_in(root), api.runs()
            with held():
                builder.set_cpi(A, 1.9)
                eventually(lambda: api.stale() == {("metadata", A), ("deflated", A)}, "staleness")
                assert api.runs() == runs
            settled(lambda: not api.stale(), "the refresh")
            assert rebuilt(before, versions_in(root)) == {("metadata", "XAA"), ("deflate", "XAA")}

            before = versions_in(root)
            with held():
                with (code / "stages" / "deflate.py").open("a", encoding="utf-8") as rules:
                    rules.write("\nA_NEW_RULE = 1\n")
                api.reload()
                assert api.stale() == {("deflated", key) for key in (A, B, C, NEW)}
            settled(lambda: not api.stale(), "the rebuild")
            assert {stage for stage, _ in rebuilt(before, versions_in(root))} == {"deflate"}
