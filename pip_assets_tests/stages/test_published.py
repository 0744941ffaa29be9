"""Real distributions and prices, against the figures that were published from them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.model.ids import parse_survey_id
from pip_assets.stages.clean import clean
from pip_assets.stages.deflate import deflate
from pip_assets.stages.deflators import select_deflators
from pip_assets_tests.stages.surveys import cleaned, column, groups, households


@pytest.fixture(scope="module")
def tables(shared):
    return AuxiliaryTables(shared / "data/auxiliary-2022")


@pytest.fixture(scope="module")
def published(shared):
    means = pd.read_csv(shared / "data/published/survey_means.csv")
    return means.assign(survey_id=means.survey_id.str.replace("_PIP_PC-", "_GMD_"))


def assert_published_means(tables, levels, table):
    survey = parse_survey_id(levels.survey_id.iloc[0])
    (framework,) = tables.frameworks(survey)
    (output,) = clean(table, survey, [framework]).values()
    deflators = select_deflators(framework, tables.values(survey, framework), output.facts.areas)
    result = deflate(output.table, deflators, survey, framework.survey_year)
    dollars = next(name for name in result.facts.welfare_vars if "_2017_" in name)
    frame = result.table.to_pandas()
    for level in levels.itertuples():
        rows = frame if level.reporting_level == "national" else frame[frame.area == level.reporting_level]
        assert np.average(rows[dollars], weights=rows.weight) == approx(level.survey_mean_ppp, rel=1e-6), (
            survey
        )


@pytest.mark.parametrize(
    "name",
    [
        "SVN_2007_EU-SILC",  # The income year's CPI, which also converts euros to tolars.
        "NGA_1996_",  # Its CPI row only shares the calendar year.
        "IDN_2019_SUSENAS",  # A national CPI with urban and rural PPPs.
        "IND_2011_",
        "ARG_2019_",  # Urban only.
    ],
)
def test_local_means_become_the_published_dollar_means(tables, published, name):
    levels = published[published.survey_id.str.startswith(name)]
    priced = levels[levels.cpi.notna()]
    table = households(
        welfare=priced.survey_mean_lcu * 365,
        urban=priced.reporting_level.map({"urban": 1, "rural": 0}),
        year=priced.reporting_year,
    )
    assert_published_means(tables, levels, table)


@pytest.mark.parametrize("storage", ["float64", "float32"])
def test_every_real_lorenz_curve_gives_its_published_mean(shared, tables, published, storage):
    curves = pd.read_csv(shared / "data/surveys/grouped_lorenz.csv")
    assert curves.cache_id.nunique() == 163
    for cache_id, curve in curves.groupby("cache_id"):
        urban = pa.array(curve.area.map({"urban": 1, "rural": 0}))
        table = groups("T01", curve.weight.astype(storage), curve.welfare.astype(storage), urban=urban)
        assert_published_means(tables, published[published.cache_id == cache_id], table)


@pytest.mark.parametrize(
    ("gd_type", "weight", "welfare"), [("T01", "P", "L"), ("T02", "W", "R"), ("T05", "W", "X")]
)
def test_rural_india_1983_gives_datts_curve(shared, gd_type, weight, welfare):
    datt = pd.read_stata(shared / "data/surveys/pip_datt.dta")
    output = cleaned(groups(gd_type, datt[weight], datt[welfare]), "GROUP")
    assert column(output, "weight") == approx(list(datt.P), abs=1e-5)
    assert column(output, "welfare") == approx(list(datt.L), abs=1e-5)
