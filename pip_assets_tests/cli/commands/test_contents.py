from pathlib import Path

import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT, SECOND
from pip_assets_tests.support.workspace_builder import survey_table


@pytest.mark.parametrize("kind", ["acquisition", "validation", "pip"])
def test_an_inventory_has_a_row_for_each_survey(built, kind):
    assert len(command(built.root, "inventory", kind, "--json").json) == 2
    assert SECOND in command(built.root, "inventory", kind).out


def test_the_pip_inventory_gives_absolute_paths(built):
    row = command(built.root, "inventory", "pip", "--json").json[0]
    paths = [Path(row[name]) for name in ("path_data", "path_metadata", "path_deflated")]
    assert all(path.is_absolute() and path.is_file() for path in paths)


@pytest.mark.parametrize("name", ["inventory", "findings", "controls", "log"])
def test_there_is_nothing_to_list_before_a_run(builder, name):
    assert command(builder.root, name, "--json").json == []
    assert command(builder.root, name).status == 0


def test_findings_name_the_column_and_count_the_rows(builder):
    table = survey_table(FIRST)
    table.loc[:6, "welfare"] = None
    builder.replace_survey(FIRST, table)
    command(builder.root, "run")
    assert "welfare is missing in 7 of 20 rows" in command(builder.root, "findings").out
    assert {row["table_name"] for row in command(builder.root, "findings", SECOND, "--json").json} == {SECOND}


def test_findings_of_a_file_that_could_not_be_read_say_why(builder):
    builder.corrupt_survey(FIRST, "empty")
    command(builder.root, "run")
    ended = command(builder.root, "findings", FIRST)
    assert ended.status == 1
    assert "has not been validated" in ended.err
    assert "empty" in ended.err


def test_the_log_and_controls_show_a_failure(builder):
    builder.remove_cpi(SECOND)
    command(builder.root, "run")
    assert "By country: 1 XAB" in command(builder.root, "log").out
    controls = {control["controlId"]: control for control in command(builder.root, "controls", "--json").json}
    assert (controls["required-inputs"]["failure"], controls["required-inputs"]["success_rate"]) == (1, 0.5)
    assert SECOND in command(builder.root, "controls").out


def test_export_writes_to_the_current_folder(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ended = command(built.root, "export", FIRST_OUTPUT, "--format", "DTA", "--json")
    assert Path(ended.json["path"]) == tmp_path / f"{FIRST_OUTPUT}.dta"
    assert Path(ended.json["path"]).is_file()
