"""The rules of pip-2024 against PIP's release of that year, from its survey means and its tables."""

import numpy as np
import pandas as pd
import pytest

from pip_assets.auxiliary.countries import IncomeGroups
from pip_assets.auxiliary.series import SeriesTable
from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.lineup.distributions import Quantiles
from pip_assets.lineup.inputs import CountryInputs
from pip_assets.lineup.means import line_up
from pip_assets.lineup.methods import method_named
from pip_assets.lineup.poverty import measured
from pip_assets.lineup.results import Terms
from pip_assets.model.auxiliary import LEVELS

TERMS = Terms(
    method=method_named("pip-2024", 2017), ppp_year=2017, lines=(2.15,), first_year=1981, last_year=2024
)


def read(shared, name):
    table = pd.read_csv(shared / "data" / f"{name}.csv", float_precision="round_trip")
    # PIP's synthetic records are made from grouped data.
    return table.replace({"cache_id": "_SYNTH$"}, "_GROUP", regex=True) if "cache_id" in table else table


@pytest.fixture(scope="module")
def lined_up(shared):
    """Each country's rows and findings."""
    folder = shared / "data" / "world-2024"
    tables = {name: SeriesTable(folder / f"{name}.csv", name) for name in ("gdp", "pce", "pop")}
    groups = IncomeGroups(folder / "income_groups.csv").by_country
    surveys = read(shared, "world-2024/survey_means")

    def inputs(code, own):
        series = {
            name: {
                level: {year: cell.value for year, cell in table.series(code, level).items()}
                for level in LEVELS
            }
            for name, table in tables.items()
        }
        means = [
            SurveyMean(
                pip_id=row.cache_id,
                level=row.reporting_level,
                welfare_type=row.welfare_type,
                survey_year=row.survey_year,
                mean=row.survey_mean_ppp,
                gdp_level=row.gdp_data_level,
                pce_level=row.pce_data_level,
            )
            for row in own.itertuples()
        ]
        return CountryInputs(code=code, surveys=means, income_groups=groups[code], **series)

    # A row without a CPI pools an urban and a rural row.
    countries = surveys[surveys.cpi.notna()].groupby("country_code")
    return {code: line_up(inputs(code, own), TERMS) for code, own in countries}


def test_every_predicted_mean_is_the_published_one(shared, lined_up):
    published = read(shared, "world-2024/lineup_means").dropna(subset="predicted_mean_ppp")
    published = published.set_index(["cache_id", "reporting_level", "reporting_year"]).predicted_mean_ppp
    found = {
        (each.pip_id, row.level, row.year): each.predicted_mean_ppp
        for rows, _ in lined_up.values()
        for row in rows
        for each in row.surveys
    }
    assert len(published) == 5227
    assert found == pytest.approx(published.to_dict(), rel=1e-6)


def test_the_years_that_are_published_blank_have_a_finding(lined_up):
    [finding] = [each for _, findings in lined_up.values() for each in findings]
    assert (finding.code, finding.key) == ("missing_national_accounts", "FSM")
    assert "1981-1985" in finding.message


@pytest.fixture(scope="module")
def compared(shared, lined_up):
    """Only the distributions of 2022 are public, so this has the surveys whose mean has not changed since."""
    keys = ["cache_id", "reporting_level"]
    old, new = (read(shared, f"{name}/survey_means").set_index(keys) for name in ("world", "world-2024"))
    same = new[np.isclose(new.survey_mean_lcu, old.survey_mean_lcu.reindex(new.index), rtol=1e-4)]
    bins = pd.read_parquet(shared / "data" / "world" / "distributions.parquet").set_index(keys)
    distributions = {}
    for key, own in bins[bins.index.isin(same.index)].groupby(keys):
        welfare, share = own.sort_values("relative_welfare")[["relative_welfare", "share"]].to_numpy(float).T
        share = share / share.sum()
        distributions[key] = Quantiles(welfare * same.survey_mean_ppp[key] / (welfare @ share), share)
    found = []
    for code, (rows, _) in lined_up.items():
        known = [r for r in rows if all((each.pip_id, r.level) in distributions for each in r.surveys)]
        found += [
            (code, r.level, r.year, len(r.surveys), r.societal_line, r.societal_headcount, r.prosperity_gap)
            for r in measured(known, distributions, TERMS)
        ]
    columns = ["country_code", "reporting_level", "reporting_year", "surveys", "line", "rate", "gap"]
    table = pd.DataFrame(found, columns=columns).merge(read(shared, "world-2024/spr_lnp"))
    return table.merge(read(shared, "world-2024/pg_lnp"))


@pytest.mark.thorough
def test_the_societal_line_and_rate_are_near_the_published_ones(compared):
    assert len(compared) > 2000
    line_errors, points = (compared.line / compared.spl - 1).abs(), 100 * (compared.rate - compared.spr).abs()
    assert line_errors.median() < 0.0005
    assert line_errors.max() < 0.015
    assert points.quantile(0.99) < 0.25
    assert points.max() < 1


@pytest.mark.thorough
def test_the_prosperity_gap_is_near_the_published_one(compared):
    """It rests on the few poorest records, which the public bins average away."""
    errors = (compared.gap / compared.pg - 1).abs()
    assert errors.median() < 0.003
    assert errors.quantile(0.9) < 0.025
    assert errors.max() < 0.13
