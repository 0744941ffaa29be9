"""A file's labels and dates reach breakdowns and exports, and never a code whose meaning has changed."""

import json
import shutil
import subprocess
from datetime import date, datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import OwnSurvey
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder, survey_table

SURVEYS = [f"XA{letter}_2018_HBS_V01_M_V01_A_GMD_GPWG" for letter in "AB"]
FIRST, SECOND = (f"XA{letter}_2018_HBS_CON_GPWG" for letter in "AB")
REGIONS = {1: "Zône nord", 2: "Centre", 3: "Centre", 10: "北京"}  # And 4 has no label.
NAMES = {1: "Zône nord", 2: "Centre (2)", 3: "Centre (3)", 4: "4", 10: "北京"}
ROWS = np.arange(200)
CODES = np.array(list(NAMES))[ROWS % 5]
DAYS = pd.to_datetime(["2018-03-04", "2018-11-30"])[ROWS % 2]


def groups(root, column, *options):
    ended = command(root, "estimates", "--by", column, "--json", *options)
    assert ended.status == 0, ended.err
    return {row["group"]: row["observations"] for row in ended.json if not row["is_total"]}


def stata_file(path):
    return pyreadstat.read_dta(str(path), disable_datetime_conversion=True)


@pytest.fixture(scope="module")
def gmd(tmp_path_factory):
    """The two surveys give the same codes to other regions. A plain `subnatid` moves the levels down."""
    builder = WorkspaceBuilder(root := tmp_path_factory.mktemp("gmd"))
    for survey, regions in zip(SURVEYS, (REGIONS, {1: "Lake", 2: "Hills"}), strict=True):
        table = survey_table(survey, rows=200).assign(welfare=1000.0 + ROWS, subnatid1=ROWS % 2)
        table = table.assign(
            Subnatid=CODES, edu_visit=DAYS, edu_term=DAYS, edu_kind=ROWS % 2, age=30, youth=1
        )
        builder.add_survey(survey, table)
        table.to_stata(
            next(root.rglob(f"{survey}.dta")),
            version=118,
            write_index=False,
            convert_dates={"edu_visit": "td", "edu_term": "tq"},
            variable_labels={"Subnatid": "Région", "edu_visit": "Day of the visit", "welfare": "A year's"},
            value_labels={
                "Subnatid": regions,
                "subnatid1": {0: "Old town", 1: "New town"},
                "edu_kind": {1: "Koranic"},
                "youth": {0: "Not asked"},
            },
        )
    assert Workspace(root).run().outcome == "success"
    return root


def test_a_gmd_files_groups_go_by_their_labels_and_dates(gmd):
    only = ("--surveys", FIRST)
    assert list(groups(gmd, "subnatid1", *only).items()) == [(name, 40) for name in NAMES.values()]
    assert list(groups(gmd, "subnatid2", *only)) == ["Old town", "New town"]
    assert list(groups(gmd, "edu_visit", *only)) == ["2018-03-04", "2018-11-30"]
    assert list(groups(gmd, "edu_term", *only)) == ["2018q1", "2018q4"]
    assert list(groups(gmd, "youth", *only)) == ["0"]  # Cleaning made this one from age.


def test_one_stata_export_has_the_files_codes_labels_and_formats(gmd, tmp_path):
    table, about = stata_file(Workspace(gmd).export(FIRST, out=tmp_path / "a.dta"))
    assert (list(table.subnatid1), about.variable_value_labels["subnatid1"]) == (list(CODES), REGIONS)
    assert about.variable_value_labels["edu_kind"] == {1: "Koranic"}
    assert "youth" not in about.variable_value_labels
    formats, labels = about.original_variable_types, about.column_names_to_labels
    assert (table.edu_visit[0], formats["edu_visit"], formats["edu_term"]) == (21247, "%td", "%tq")
    assert (labels["subnatid1"], labels["edu_visit"]) == ("Région", "Day of the visit")
    assert "per day" in labels["welfare"]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="It needs R with haven.")
def test_r_reads_the_labels_and_dates_too(gmd, tmp_path):
    path = Workspace(gmd).export(FIRST, out=tmp_path / "a.dta")
    script = "d <- haven::read_dta(commandArgs(TRUE)); cat(format(d$edu_visit[2]), format(haven::as_factor(d$subnatid2)[2]))"  # noqa: E501
    done = subprocess.run(["Rscript", "-e", script, path], capture_output=True, text=True)
    assert done.stdout == "2018-11-30 New town", done.stderr


def test_files_exported_together_can_be_appended_without_mixing_up_their_regions(gmd, tmp_path):
    first, second = (
        stata_file(path)[0] for path in Workspace(gmd).export_many(format="dta", out=tmp_path).files
    )
    assert list(first.subnatid1) == [NAMES[code] for code in CODES]
    assert list(second.subnatid1[:3]) == ["Lake", "Hills", "3"]


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_other_formats_have_names_and_dates(gmd, tmp_path, format):
    path = Workspace(gmd).export(FIRST, out=tmp_path, format=format)
    table = getattr(pd, f"read_{format}")(path)[:2].astype(str)
    assert table[["subnatid1", "edu_kind", "edu_kind_label", "edu_visit", "edu_term"]].values.tolist() == [
        ["Zône nord", "0", "0", "2018-03-04", "2018-01-01"],
        ["Centre (2)", "1", "Koranic", "2018-11-30", "2018-10-01"],
    ]


def test_a_release_keeps_the_names_when_the_files_and_the_store_are_gone(gmd, tmp_path):
    shutil.copytree(gmd, root := tmp_path / "copy")
    workspace = Workspace(root)
    for gate in {finding.gate for finding in workspace.check_release().blocking}:
        workspace.waive(gate, reason="The surveys are invented", who="A tester")
    frozen = workspace.freeze_release(stata=True)
    for folder in ("store", "surveys"):
        shutil.rmtree(root / folder)
    assert groups(root, "subnatid1", "--release", frozen.name, "--surveys", FIRST) == dict.fromkeys(
        NAMES.values(), 40
    )
    exported = workspace.export(FIRST, release=frozen.name, out=tmp_path / "a.dta")
    for path in (exported, frozen.path / "microdata" / "_stata" / f"{FIRST}.dta"):
        assert list(stata_file(path)[0].subnatid1) == [NAMES[code] for code in CODES]


def office_with(root, kind):
    """A dataset in a workspace without tables. Its welfare rises with the row, so rows keep their order."""
    office = OwnSurvey(root)
    table = pd.DataFrame({"hhid": ROWS + 1, "income": 1000.0 + ROWS, "wgt": 5, "hhsize": 2, "reg": CODES})
    table = table.assign(zone=1 + ROWS % 2, home=1 + ROWS % 2, roof=1 + ROWS % 2, extra=CODES, day=DAYS)
    table = table.assign(moment=DAYS + pd.Timedelta(minutes=90), month=DAYS)
    homes = {1: "Owns", 2: "Rents"}
    codes = {"reg": REGIONS, "extra": REGIONS, "zone": {1: "Rural", 2: "Urban"}, "home": homes, "roof": homes}
    labels = {"reg": "Région", "home": "1 if it owns", "extra": "Région de naissance"}
    path = root / "deliveries" / f"a.{kind}"
    if kind == "dta":
        dates = {"day": "td", "moment": "tc", "month": "tm"}
        table.to_stata(path, version=118, convert_dates=dates, value_labels=codes, variable_labels=labels)
    elif kind == "sav":
        pyreadstat.write_sav(table, path, column_labels=labels, variable_value_labels=codes)
    else:
        getattr(table, {"xlsx": "to_excel"}.get(kind, f"to_{kind}"))(path, index=False)
    (root / "registry").mkdir()
    (root / "registry" / "dictionary.csv").write_text("name,type,codes\ntenure,code,1=Tenant; 2=Owner\n")
    number = {"type": "integer", "min": 0, "max": 9999}
    office.describe(
        current_file=f"deliveries/a.{kind}",
        columns={
            "subnatid1": "reg",
            "urban": {"from": "zone", "values": {1: 0, 2: 1}},
            "swapped": {"from": "home", "values": {1: 2, 2: 1}},
            "tenure": {"from": "home", "values": {1: 2, 2: 1}},
            "roof": "roof",
            "day": "day",
        }
        | ({"month": "month"} if kind == "dta" else {}),
        identifiers=["moment"],
        framework={"welfare_type": "consumption", "survey_year": 2024},
        fields={
            "swapped": number,
            "roof": number | {"description": "Kind of roof"},
            "day": {"type": "date"},
        }
        | ({"month": number} if kind == "dta" else {}),
    )
    office.workspace.run()
    return office


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_a_datasets_labels_survive_unless_it_recodes_them(tmp_path, kind):
    office, line = office_with(tmp_path, kind), ("--line-lcu", 6600)
    for column in ("subnatid1", "extra"):  # The dataset file does not name the second.
        assert list(groups(tmp_path, column, *line).items()) == [(name, 40) for name in NAMES.values()]
    assert list(groups(tmp_path, "roof", *line)) == ["Owns", "Rents"]
    assert list(groups(tmp_path, "swapped", *line)) == ["1", "2"]
    assert list(groups(tmp_path, "tenure", *line)) == ["Tenant", "Owner"]
    (tmp_path / "deliveries" / f"a.{kind}").unlink()  # The store has all that is needed.
    table, about = stata_file(office.workspace.export("XTU_2024_BUDGET_CON_ALL", out=tmp_path / "a.dta"))
    assert (list(table.subnatid1), list(table.tenure[:2])) == (list(CODES), [2, 1])
    assert {
        name: about.variable_value_labels.get(name) for name in ("subnatid1", "area", "swapped", "tenure")
    } == {
        "subnatid1": NAMES,
        "area": {0: "rural", 1: "urban"},
        "swapped": None,
        "tenure": {1: "Tenant", 2: "Owner"},
    }
    labels = about.column_names_to_labels
    assert (labels["subnatid1"], labels["roof"], "owns" in labels["swapped"]) == (
        "Région",
        "Kind of roof",
        False,
    )
    if kind == "dta":
        assert list(groups(tmp_path, "month", *line)) == ["2018m3", "2018m11"]
        assert (table.month[0], about.original_variable_types["month"]) == (698, "%tm")


@pytest.mark.parametrize("kind", ["dta", "sav", "csv", "xlsx", "parquet"])
def test_a_datasets_dates_are_dates_in_every_export(tmp_path, kind):
    office = office_with(tmp_path, kind)
    assert list(groups(tmp_path, "day", "--line-lcu", 6600)) == ["2018-03-04", "2018-11-30"]
    (path,) = office.workspace.export_many(format="dta", out=tmp_path / "out").files
    formats = stata_file(path)[1].original_variable_types
    assert (formats["day"], formats["moment"]) == ("%td", "%tc")
    (other,) = office.workspace.export_many(out=tmp_path / "out").files
    for table in (pyreadstat.read_dta(str(path))[0], pd.read_parquet(other)):
        assert (table.day[1], table.moment[1]) == (date(2018, 11, 30), datetime(2018, 11, 30, 1, 30))


@pytest.mark.skipif(not shutil.which("Rscript"), reason="It needs R with haven.")
def test_a_sas_files_dates_and_the_labels_in_its_catalog(tmp_path, monkeypatch):
    """Only SAS writes catalogs, so a file of JSON stands in for one."""
    office, line = OwnSurvey(tmp_path), ("--line-lcu", 6600)
    script = """n <- 1:200
    d <- data.frame(hhid = n, income = 1000 + n, wgt = 5, hhsize = 2, reg = n %% 2 + 1, month = 21244)
    attr(d$reg, "format.sas") <- "REGION8"; attr(d$month, "format.sas") <- "MONYY7"
    haven::write_sas(d, commandArgs(TRUE))"""
    subprocess.run(["Rscript", "-e", script, tmp_path / "a.sas7bdat"], check=True, capture_output=True)
    office.describe(current_file="a.sas7bdat", columns={"subnatid1": "reg"})

    def regions():
        assert office.workspace.run().outcome == "success"
        return list(groups(tmp_path, "subnatid1", *line))

    def read_catalog(file, **_):
        return {}, SimpleNamespace(value_labels={"REGION.": dict(json.load(file))})

    assert (regions(), list(groups(tmp_path, "month", *line))) == (["1", "2"], ["2018-03-01"])
    (catalog := tmp_path / "formats.sas7bcat").write_text('[[1.0, "Sud"], [2.0, "Nord"]]')
    assert "formats.sas7bcat cannot be read" in command(tmp_path, "run").out
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", read_catalog)
    catalog.write_text('[[1.0, "South"], [2.0, "North"]]')
    assert regions() == ["South", "North"]
