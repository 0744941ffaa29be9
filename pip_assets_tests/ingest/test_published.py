"""Real surveys, from the dataset file to figures that others have published."""

import shutil

import numpy as np
import pandas as pd
import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.delivered_survey import describe

NO_EXTRAS = {"key_columns": None, "framework": None, "cpi": None}


@pytest.fixture(scope="module")
def root(shared, tmp_path_factory):
    root, surveys = tmp_path_factory.mktemp("published"), shared / "data" / "surveys"
    settings = (
        f"release: 20220909\nidentity: TEST\nworkers: 0\nauxiliary: '{shared / 'data' / 'auxiliary-2022'}'"
    )
    (root / "pip-assets.yml").write_text(settings, encoding="utf-8")
    for name in ("bkf94I.dta", "ilocos.csv"):
        shutil.copyfile(surveys / name, root / name)
    burkina = {
        "survey_id": "BFA_1994_EP-I_V01_M_V01_A_GMD_GPWG",
        "current_file": "bkf94I.dta",
        "welfare": {"column": "exppc", "period": "year", "per": "person"},
        "weight": {"column": "weight", "per": "household"},
    }
    ilocos = {
        "survey_id": "PHL_1997_ILOCOS_V01_M_V01_A_GMD_GPWG",
        "current_file": "ilocos.csv",
        "welfare": {"column": "income", "period": "year", "per": "household"},
        "weight": None,
        "household_size": "family.size",
        "columns": {"urban": "urbanity", "subnatid1": "province"},
        "framework": {"welfare_type": "income", "survey_year": 1997},
        "cpi": {2017: 0.45},
    }
    describe(root, "bkf94", **NO_EXTRAS | burkina)
    describe(root, "ilocos", **NO_EXTRAS | ilocos)
    for step in (
        ("config", "check"),
        ("dataset", "ingest", "bkf94"),
        ("dataset", "ingest", "ilocos"),
        ("run",),
    ):
        assert command(root, *step).status == 0
    return root


@pytest.fixture(scope="module")
def answers(shared):
    return pd.read_csv(shared / "data" / "surveys" / "published_answers.csv")


def output(root, country, path):
    [row] = [
        row for row in command(root, "inventory", "pip", "--json").json if row["pip_id"].startswith(country)
    ]
    return pd.read_parquet(row[path])


def test_burkina_faso_gives_the_published_headcounts(root, answers):
    deflated = output(root, "BFA", "path_deflated")
    published = answers.query("file == 'bkf94I.dta' and variable == 'exppc'")
    assert len(published) == 3
    for answer in published.itertuples():
        rows = deflated if answer.subset == "all" else deflated[deflated.area == answer.subset[5:].lower()]
        poor = rows.welfare_lcu * 365 < answer.poverty_line
        assert round(np.average(poor, weights=rows.weight), 6) == answer.published


def test_ilocos_gives_the_published_inequality_of_household_income(root, answers):
    clean = output(root, "PHL", "path_data")
    published = answers.query("file == 'ilocos.csv' and statistic == 'theil_t'")
    assert len(clean) == 632 and len(published) == 2
    for answer in published.itertuples():
        rows = clean[clean.subnatid1 == answer.subset.removeprefix("province=")]
        income = rows.welfare * rows.weight  # Without weights, a household's weight is its size.
        ratio = income / income.mean()
        assert round((ratio * np.log(ratio)).mean(), 7) == answer.published
