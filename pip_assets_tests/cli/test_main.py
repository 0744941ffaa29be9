import pytest

from pip_assets_tests.support.command import command, command_process


def imported_by(*arguments, root=None):
    ended = command_process(root, *arguments, python_options=["-X", "importtime"])
    assert ended.status == 0
    return {line.rpartition("|")[2].strip() for line in ended.err.splitlines()}


def test_help_imports_nothing_heavy():
    imported = imported_by("--help")
    assert "typer" in imported
    assert not imported & {"pandas", "dagster", "numpy", "pyarrow", "requests"}


def test_a_folder_that_is_no_workspace_is_bad_usage(tmp_path):
    ended = command(tmp_path, "run")
    assert ended.status == 2
    assert "has no pip-assets.yml" in ended.err
    assert "pip-assets init" in ended.err


def test_an_error_under_json_is_one_document(built):
    ended = command(built.root, "run", "--countries", "XAQ", "--json")
    assert (ended.status, ended.json["error_type"]) == (2, "unknown_selector")


@pytest.mark.parametrize("spelling", [["--workspace", "{}"], ["--workspace={}"]])
def test_the_workspace_can_follow_the_command(built, spelling):
    ended = command(None, "inventory", "pip", *(word.format(built.root) for word in spelling), "--json")
    assert len(ended.json) == 2


def test_the_workspace_comes_from_the_environment_or_the_current_folder(built, monkeypatch, tmp_path):
    monkeypatch.chdir(built.root)
    assert len(command(None, "inventory", "--json").json) == 2
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PIP_ASSETS_WORKSPACE", str(built.root))
    assert len(command(None, "inventory", "--json").json) == 2


def test_an_unknown_option_is_bad_usage(built):
    assert command(built.root, "run", "--fast").status == 2
