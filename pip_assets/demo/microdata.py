"""Draws a synthetic survey's records. Welfare is lognormal within each area."""

import zlib
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pip_assets.demo.countries import AREAS, Survey

HOUSEHOLDS_PER_AREA = 250
BINS = 400
GROUPS = 10
_PROVINCES = np.array(["1 - North", "2 - East", "3 - South", "4 - West"])
_POINTS_PER_AREA = 4000

Floats = NDArray[np.float64]


def survey_records(survey: Survey) -> pd.DataFrame:
    if survey.module == "GROUP":
        return pd.concat([_groups(survey, level) for level in survey.levels], ignore_index=True)
    if survey.module == "BIN":
        return _bins(survey)
    rng = np.random.default_rng(zlib.crc32(survey.survey_id.encode()))
    households = pd.concat([_households(survey, area, rng) for area in AREAS], ignore_index=True)
    households.insert(0, "hhid", [f"H{number:04d}" for number in range(1, len(households) + 1)])
    households.loc[rng.random(len(households)) < survey.missing_share, "welfare"] = np.nan
    records = _draws(survey, households, rng) if survey.draws else _persons(households, rng)
    return _identified(survey, records.drop(columns="wealth_score"))


def _identified(survey: Survey, records: pd.DataFrame) -> pd.DataFrame:
    records.insert(0, "countrycode", survey.country.code)
    records.insert(1, "year", np.int16(survey.year))
    return records


def _normal_scores(count: int) -> Floats:
    """Evenly spaced quantiles, which keep a small sample's trend clear of sampling noise."""
    return np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])


def _households(survey: Survey, area: str, rng: np.random.Generator) -> pd.DataFrame:
    count, country = HOUSEHOLDS_PER_AREA, survey.country
    wealth_score = rng.permutation(_normal_scores(count))
    size = 1 + rng.poisson(3 * np.exp(-0.1 * wealth_score))
    # Where the pipeline re-weights, the survey's own weights are off, so that the step shows.
    coverage = {"urban": 0.92, "rural": 1.05}[area] if survey.by_area else rng.uniform(0.99, 1.01)
    weight = rng.uniform(0.7, 1.3, count)
    weight *= coverage * country.population(survey.reporting_year, area) / np.sum(weight * size)

    def annual(log_welfare: Floats, factor: float = 1.0) -> Floats:
        welfare = np.exp(log_welfare)
        mean = factor * 365 * survey.daily_mean_lcu(area)
        return np.round(welfare * mean / np.average(welfare, weights=weight * size), 2)

    columns = {"welfare": annual(country.spread * wealth_score)}
    if survey.two_measures:
        columns["welfareother"] = annual(country.spread * wealth_score + rng.normal(0, 0.4, count), 1.08)
    return pd.DataFrame(
        columns
        | {
            "weight": weight.round(2),
            "urban": np.int8(area == "urban"),
            "subnatid1": rng.choice(_PROVINCES, count),
            "hsize": size.astype(np.int8),
            "electricity": (wealth_score + rng.normal(area == "urban", 1, count) > 0).astype(np.int8),
            "wealth_score": wealth_score,
        }
    )


def _persons(households: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    persons = households.loc[households.index.repeat(households["hsize"])].reset_index(drop=True)
    count, place = len(persons), persons.groupby("hhid").cumcount().to_numpy()
    age = np.where(place < 2, rng.integers(20, 76, count), rng.integers(0, 25, count))
    schooling = np.digitize(persons["wealth_score"] + rng.normal(0, 1, count), [-0.9, 0.5, 1.7]) + 1
    labor_status = rng.choice([1, 2, 3], count, p=[0.62, 0.06, 0.32])
    persons.insert(1, "pid", (place + 1).astype(str))
    return persons.assign(
        age=age.astype(np.int8),
        male=rng.integers(0, 2, count, dtype=np.int8),
        educat4=np.where(age >= 15, schooling, np.nan).astype(np.float32),
        lstatus=np.where(age >= 15, labor_status, np.nan).astype(np.float32),
    )


def _draws(survey: Survey, households: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """One row per household and draw. Each draw stands for the whole population."""
    error = 0.15
    return pd.concat(
        [
            households.assign(
                welfare=(
                    households["welfare"] * rng.lognormal(-(error**2) / 2, error, len(households))
                ).round(2),
                weight=households["weight"] * households["hsize"],
                sim=np.int8(draw),
            )
            for draw in range(1, survey.draws + 1)
        ],
        ignore_index=True,
    )


def _interval_means(survey: Survey, level: str, intervals: int) -> Floats:
    """Daily means of equal parts of the population, from the poorest up."""
    welfare = np.exp(survey.country.spread * _normal_scores(_POINTS_PER_AREA))
    means: Floats = welfare.reshape(intervals, -1).mean(axis=1)
    return means * survey.daily_mean_lcu(level) / means.mean()


def _bins(survey: Survey) -> pd.DataFrame:
    bins = {
        "bins": np.arange(1, BINS + 1, dtype=np.int16),
        "welfare": np.round(365 * _interval_means(survey, "national", BINS), 2),
        "weight": survey.country.population(survey.reporting_year, "national") / BINS,
    }
    return _identified(survey, pd.DataFrame(bins))


def _groups(survey: Survey, level: str) -> pd.DataFrame:
    people, means = np.full(GROUPS, 100 / GROUPS), _interval_means(survey, level, GROUPS)
    shares = 100 * means / means.sum()
    weight, welfare = {
        "T01": (people.cumsum(), shares.cumsum()),
        "T02": (people, shares),
        "T05": (people, means * 365 / 12),
    }[survey.gd_type]
    groups = pd.DataFrame({"code": survey.country.code, "weight": weight, "welfare": welfare.round(2)})
    groups = groups.assign(gd_type=survey.gd_type, welfare_type=survey.welfare_type)
    return groups if level == "national" else groups.assign(urban=np.int8(level == "urban"))
