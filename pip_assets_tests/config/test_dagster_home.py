import os
from pathlib import Path

from pip_assets.steps import open_project
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder


def home_of(builder):
    return open_project(builder.root).dagster_home


def test_each_workspace_has_its_own_home_among_the_users_local_data(tmp_path):
    first, second = (home_of(WorkspaceBuilder(tmp_path / team / "pip 2026")) for team in "ab")
    assert first != second and first.name.startswith("pip-2026-")
    assert first.parent == second.parent == Path(os.environ["XDG_STATE_HOME"], "pip-assets", "dagster")


def test_a_home_in_the_workspace_yields_to_the_setting_and_that_to_the_variable(tmp_path, monkeypatch):
    builder = WorkspaceBuilder(tmp_path)
    (tmp_path / ".pip-assets" / "dagster").mkdir(parents=True)
    assert home_of(builder) == tmp_path / ".pip-assets" / "dagster"
    builder.set_config("dagster_home", "set")
    assert home_of(builder) == tmp_path / "set"
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "variable"))
    assert home_of(builder) == tmp_path / "variable"
