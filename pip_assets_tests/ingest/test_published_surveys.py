"""Two public surveys, through every step, against what has been published about them."""

import shutil

import numpy as np
import pandas as pd
import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import OwnSurvey, read_rows

BURKINA_FASO = """\
survey_id: BFA_1994_EP-I_V01_M_V01_A_GMD_GPWG
current_file: deliveries/bkf94I.dta
welfare: {column: exppc, period: year, per: person}
weight: {column: weight, per: household}
household_size: size
columns:
  urban: {from: zone, values: {1: 0, 2: 1}}
in_release: true
"""


@pytest.fixture
def root(tmp_path, shared):
    root = OwnSurvey(tmp_path).root
    shutil.copytree(shared / "data" / "auxiliary-2022", root / "auxiliary")
    return root


def scaffolded(root, shared, file, *options):
    shutil.copy(shared / "data" / "surveys" / file, root / "deliveries")
    assert command(root, "dataset", "explore", f"deliveries/{file}", "--name", "survey").status == 0
    assert command(root, "dataset", "scaffold", "survey", *options).status == 0
    return root / "datasets" / "survey.yml"


def built(root):
    for step in (("dataset", "ingest", "survey"), ("dataset", "validate", "survey"), ("run",)):
        assert (ended := command(root, *step)).status == 0, ended
    (row,) = command(root, "inventory", "pip", "--json").json
    return row


def published(shared, file, variable):
    rows = read_rows(shared / "data" / "surveys" / "published_answers.csv")
    wanted = (row for row in rows if (row["file"], row["variable"]) == (file, variable))
    return {(row["subset"].rpartition("=")[2], row["statistic"]): float(row["published"]) for row in wanted}


@pytest.mark.parametrize("edits_the_scaffold", [True, False])
def test_burkina_faso_gives_the_published_headcounts(root, shared, edits_the_scaffold):
    path = scaffolded(root, shared, "bkf94I.dta")
    text = path.read_text("utf-8")
    for decision in (BURKINA_FASO.split()[1], "exppc", "year", "person", "household"):
        text = text.replace("TODO", decision, 1)
    path.write_text(text if edits_the_scaffold else BURKINA_FASO, "utf-8")
    table = pd.read_parquet(built(root)["path_deflated"])
    parts = {"all": table, "Rural": table[table.area == "rural"], "Urban": table[table.area == "urban"]}
    headcounts = {
        (name, "headcount"): round(np.average(part.welfare_lcu * 365 < 41099, weights=part.weight), 6)
        for name, part in parts.items()
    }
    assert headcounts == published(shared, "bkf94I.dta", "exppc")


def test_ilocos_gives_the_published_inequality(root, shared):
    path = scaffolded(root, shared, "ilocos.csv", "--survey-id", "PHL_1997_FIES_V01_M_V01_A_GMD_GPWG")
    text = path.read_text("utf-8")
    text = text[: text.index("\nweight:")] + text[text.index("\nhousehold_size:") :]
    for decision in ("income", "year", "household"):
        text = text.replace("TODO", decision, 1)
    path.write_text(text, "utf-8")
    row = built(root)
    welfare, clean = pd.read_parquet(row["path_deflated"]), pd.read_parquet(row["path_data"])
    figures = {}
    for province in ("Pangasinan", "La Union"):
        # The figures are of whole households' incomes. Unweighted, a weight is the household's size.
        income = (welfare.welfare_lcu * welfare.weight)[clean.subnatid1 == province]
        relative = income / income.mean()
        figures[province, "theil_t"] = round((relative * np.log(relative)).mean(), 7)
        figures[province, "atkinson_0.5"] = round(1 - np.sqrt(relative).mean() ** 2, 7)
    assert figures == published(shared, "ilocos.csv", "income")
