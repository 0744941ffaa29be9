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


def test_the_home_is_outside_the_workspace_unless_the_setting_or_the_variable_names_it(tmp_path, monkeypatch):
    builder = WorkspaceBuilder(tmp_path)
    (tmp_path / ".pip-assets" / "dagster").mkdir(parents=True)
    assert not home_of(builder).is_relative_to(tmp_path)
    builder.set_config("dagster_home", "set")
    assert home_of(builder) == tmp_path / "set"
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "variable"))
    assert home_of(builder) == tmp_path / "variable"
