"""Dagster's state, wherever the workspace and the user's own data are."""

import os
import shutil

import pytest

from pip_assets_tests.defs.site import A, Site, small_workspace
from pip_assets_tests.support.command import command

# Windows allows no question mark in a name.
ODD = "Año 2026%20a #1 [%s] 数据" + ("" if os.name == "nt" else " why?x=1")


@pytest.mark.parametrize("settings", [None, "telemetry: {enabled: false}\n"], ids=["ours", "dagsters"])
def test_any_legal_path_can_hold_the_workspace_and_the_database(tmp_path, settings):
    builder = small_workspace(tmp_path / ODD)
    builder.set_config("dagster_home", "home")
    if settings:
        (builder.root / "home").mkdir()
        (builder.root / "home" / "dagster.yaml").write_text(settings, encoding="utf-8")
    assert command(builder.root, "run", "--json").json["warnings"] == []

    site = Site(builder)
    builder.set_cpi(A, 1.9)
    assert site.materialize(["deflated"], A).success
    assert (len(site.green("deflated")), site.instance.all_instigator_state()) == (4, [])
    assert site.metadata("deflated", A)["deflators"]["cpi"]["2017_national"] == 1.9
    site.instance.dispose()
    assert list(tmp_path.iterdir()) == [builder.root]
    assert {"runs.db", "schedules.db"} <= {path.name for path in (builder.root / "home").rglob("*.db")}


def test_the_state_is_outside_the_workspace_and_another_machine_catches_up(tmp_path, monkeypatch):
    builder = small_workspace(tmp_path / "share")
    for machine in ("first", "second"):
        for variable in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            monkeypatch.setenv(variable, str(tmp_path / machine))
        ran = command(builder.root, "run", "--json").json
        assert (ran["outcome"], ran["warnings"]) == ("success" if machine == "first" else "no_work", [])
        site = Site(builder)
        assert site.project().dagster_home.is_relative_to(tmp_path / machine)
        assert len(site.green("deflated")) == 4
        site.instance.dispose()
    assert list(builder.root.rglob("*.db")) == []


def test_a_workspace_made_anew_in_the_same_place_does_not_show_the_old_one(tmp_path):
    root = small_workspace(tmp_path / "pip").root
    assert command(root, "run").status == 0
    shutil.rmtree(root)
    builder = small_workspace(root)
    builder.remove_survey(A)
    assert command(root, "run").status == 0
    site = Site(builder)
    assert site.materializations("deflated", A)[0].description.endswith("no longer in the catalog.")
    site.instance.dispose()
