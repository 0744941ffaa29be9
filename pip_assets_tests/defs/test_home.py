"""Dagster's state, wherever the workspace and the user's own data are."""

import os
import shutil
import socket

import pytest
import yaml

from pip_assets import Workspace
from pip_assets.defs.home import open_instance
from pip_assets_tests.defs.compose import REPOSITORY
from pip_assets_tests.defs.site import A, B, C, Site, small_workspace
from pip_assets_tests.support.command import command

# The dagster.yaml of commit c56abed.
EARLIER = {
    "instance_class": {"module": "pip_assets.defs.internals.instance", "class": "Instance"},
    "concurrency": {"pools": {"granularity": "run", "default_limit": 1}},
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
}


def test_an_odd_path_can_hold_the_workspace_and_the_database(tmp_path):
    builder = small_workspace(tmp_path / "Año 2026 #1 [%s] 数据")
    with (site := Site(builder)).instance:
        site.run()
        assert site.materialize(["deflated"], A).success
    assert list(tmp_path.iterdir()) == [builder.root]
    assert {"runs.db", "schedules.db"} <= {path.name for path in (builder.root / "home").rglob("*.db")}


@pytest.mark.parametrize("name", ["a%20b", "why?x=1"])
def test_a_path_that_dagster_would_misread_is_refused(site, name):
    site.builder.set_config("dagster_home", name)
    before, ended = set(site.builder.root.iterdir()), command(site.builder.root, "rebuild-dagster")
    assert ended.status != 0 and "dagster_home" in ended.err
    assert set(site.builder.root.iterdir()) == before


@pytest.mark.parametrize(("changes", "level"), [({}, "INFO"), ({"nux": {"enabled": True}}, None)])
def test_earlier_settings_are_replaced_unless_someone_has_edited_them(tmp_path, empty_home, changes, level):
    home = shutil.copytree(empty_home, tmp_path / "home")
    (home / "dagster.yaml").write_text(yaml.safe_dump(EARLIER | changes), encoding="utf-8")
    with open_instance(home) as instance:
        assert instance.python_log_level == level


def test_the_repositorys_settings_are_those_of_a_new_home(empty_home):
    assert (empty_home / "dagster.yaml").read_text("utf-8") == (REPOSITORY / "dagster.yaml").read_text(
        "utf-8"
    )


def test_a_port_in_use_is_refused(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ended = command(site.builder.root, "ui", "--port", str(taken.getsockname()[1]))
    assert ended.status == 2 and "Name another with --port." in " ".join(ended.err.split())


def test_a_damaged_database_can_be_rebuilt(built):
    built.instance.dispose()
    root, home = built.builder.root, built.project().dagster_home
    (home / "history" / "events" / "event_log.db").write_bytes(os.urandom(5000))
    built.builder.set_cpi(A, 1.9)
    assert Workspace(root).run().outcome == "success"
    versions, ended = built.versions(), command(root, "rebuild-dagster")
    assert (ended.status, "--reset" in ended.err) == (1, True)

    reply = command(root, "rebuild-dagster", "--reset", "--json").json
    assert reply["restored"] == 3 * 6
    assert (home / reply["set_aside"] / "runs.db").is_file()
    with (anew := Site(built.builder)).instance:
        assert (anew.green("deflated"), anew.stale()) == ({A, B, C}, set())
    assert built.versions() == versions
    assert command(root, "rebuild-dagster").out.startswith("Nothing was missing")
