"""The notes on PIP's revision of its tables in 2023, beside the diff and the two releases' public tables."""

import shutil
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets.model.ids import parse_survey_id

OLD, NEW = "20220909", "20230328"


def frozen(root, date):
    workspace = Workspace(root, release=date)
    workspace.run(allow_retirements=True)
    for gate in {finding.gate for finding in workspace.check_release().blocking}:
        workspace.waive(gate, reason="As PIP has it", who="A tester")
    return workspace.freeze_release().path / "public"


def adopt(root, revision):
    """Copies the tables, and gives each renamed survey's file its new name. Returns how many there are."""
    awaited = [each for each in Workspace(root).what_if(revision).findings if each.code == "rename_awaited"]
    files = {parse_survey_id(path.stem).key: path for path in (root / "surveys").glob("*.dta")}
    renames = {tuple(each.key.split("_")[:3]): each.message.split()[4] for each in awaited}
    for (country, year, acronym), name in renames.items():
        path = files[country, int(year), acronym]
        path.rename(path.with_name(f"{name}_{path.name.split('_', 3)[3]}"))
    for table in revision.glob("*.csv"):
        shutil.copyfile(table, root / "auxiliary" / table.name)
    return len(awaited)


def assert_agrees(root, publics, renames):
    workspace = Workspace(root)
    diff, notes = workspace.diff(OLD, NEW), workspace.release_notes(OLD, NEW, out=root / "notes.xlsx")

    totals = {(each.group, each.reporting_year, each.poverty_line): each for each in notes.totals}
    moved = {(t.group, t.reporting_year, t.poverty_line): (t.old, t.new, t.causes) for t in diff.totals}
    assert moved and {key: (t.old, t.new, t.causes) for key, t in totals.items() if t.causes} == moved
    assert all(sum(each.causes.values()) == each.new - each.old for each in notes.totals)
    for side, public in zip(("old", "new"), publics, strict=True):
        table = pd.read_parquet(public / "totals.parquet").dropna(subset="poor")
        poor = table.set_index(["group", "reporting_year", "poverty_line"]).poor.to_dict()
        assert {key: getattr(each, side) for key, each in totals.items()} == poor

    headings, *rows = openpyxl.load_workbook(root / "notes.xlsx")["Every year"].iter_rows(4, values_only=True)
    sheet = pd.DataFrame(rows, columns=headings).set_index(["Code", "Year", "Line"])
    assert (sheet["New poor, millions"] * 1e6).round().to_dict() == {k: t.new for k, t in totals.items()}
    *causes, change = sheet.filter(like=", people")
    assert list(sheet[causes].sum(axis=1)) == list(sheet[change])

    def named(status):
        return {each.pip_id or each.old_pip_id for each in notes.surveys if each.status == status}

    assert named("dropped") == {each.pip_id for each in diff.removed} != set()
    assert named("new") == {each.pip_id for each in diff.added}
    assert named("renamed") == {each.pip_id for each in diff.renamed} and len(diff.renamed) == renames > 0
    changed = {each.pip_id for each in diff.changed if each.measure in ("headcount", "mean_ppp", "gini")}
    assert named("revised") == changed - named("renamed")

    key = ["pip_id", "reporting_level", "poverty_line"]
    old, new = (pd.read_parquet(public / "estimates.parquet").set_index(key) for public in publics)
    assert len(notes.figures) > 100
    for each in notes.figures:
        place = each.reporting_level, each.poverty_line or notes.poverty_line
        assert each.old == old[each.measure][each.old_pip_id, *place]
        assert each.new == new[each.measure][each.pip_id, *place]
        assert sum(each.causes.values()) == pytest.approx(each.new - each.old, abs=1e-9)


@pytest.mark.thorough
@pytest.mark.timeout(3600)
def test_the_notes_on_the_tables_of_2023_agree_with_the_diff_to_the_person(shared, tmp_path):
    subprocess.run([sys.executable, shared / "tools/make_world.py", tmp_path], check=True)
    with (tmp_path / "pip-assets.yml").open("a", encoding="utf-8") as settings:
        settings.write("lineup: {method: pip-2022, years: 1981-2019}\n")
    first = frozen(tmp_path, OLD)
    renames = adopt(tmp_path, shared / "data/auxiliary-2023")
    assert_agrees(tmp_path, (first, frozen(tmp_path, NEW)), renames)
