"""A statistics office's own figures, from one file and no auxiliary table."""

import numpy as np
import pandas as pd
import pytest
import yaml

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

SURVEY = "XAA_2020_HBS_V01_M_V01_A_GMD_GPWG"
# R's survey 4.1.1, with w = weight * size and a line of 41,099:
#   s <- svydesign(ids = ~psu, strata = ~strata, weights = ~w, nest = TRUE)
#   SE(svymean(~ I(exppc / 365) + p0 + p1 + p2, s)), and svyby(..., ~zone, s, svymean)
R_SURVEY = {
    "Rural": (5.02615956593, 0.0199749168285, 0.00806198898325, 0.00415142271010),
    "Urban": (19.70054227945, 0.0134189194490, 0.00395325631333, 0.00170852129167),
    "Total": (5.18643643346, 0.0161237031533, 0.00655262883939, 0.00339796526157),
}
# 40,000 Rao-Wu bootstrap samples in R, each drawing n - 1 of a stratum's n units.
BOOTSTRAP_GINI = {"Rural": 0.008524, "Urban": 0.011899, "Total": 0.008987}


def ingest(root, file, **keys):
    if not (root / "pip-assets.yml").exists():
        command(None, "init", root)
    (root / "datasets").mkdir(exist_ok=True)
    keys = {"survey_id": SURVEY, "current_file": str(file), **keys}
    (root / "datasets/own.yml").write_text(yaml.safe_dump(keys))
    return command(root, "run", "--workers", 0)


def estimates(root, *options):
    return command(root, "estimates", *options, "--json").json


def test_burkina_fasos_standard_errors_are_those_of_r(shared, tmp_path):
    ran = ingest(
        tmp_path,
        shared / "data/surveys/bkf94I.dta",
        welfare={"column": "exppc", "period": "year", "per": "person"},
        weight={"column": "weight", "per": "household"},
        household_size="size",
        design={"psu": "psu", "strata": "strata"},
    )
    assert (ran.status, ".csv" in ran.out + ran.err) == (0, False)
    rows = {row["group"]: row for row in estimates(tmp_path, "--line-lcu", 41099, "--by", "zone", "--se")}
    for group, errors in R_SURVEY.items():
        names = ("mean_lcu_se", "headcount_se", "poverty_gap_se", "poverty_severity_se")
        assert [rows[group][name] for name in names] == pytest.approx(errors, rel=1e-9)
        assert rows[group]["gini_se"] == pytest.approx(BOOTSTRAP_GINI[group], rel=0.01)
    figures = [rows["Total"][name] for name in ("headcount", "headcount_low", "headcount_high")]
    assert figures == pytest.approx([0.444565, 0.412873, 0.476256], abs=5e-7)  # confint(..., df = degf(s))


@pytest.fixture
def households(tmp_path):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"food": rng.lognormal(5, 0.6, 300), "other": rng.normal(90, 140, 300)})
    table = table.assign(
        size=rng.integers(1, 7, 300), w=rng.uniform(5, 50, 300), prices=rng.uniform(0.8, 1.3, 300)
    )
    table = table.assign(adults=1 + 0.4 * (table["size"] - 1), z=60.0 * table["size"] ** 0.8)
    table.to_csv(tmp_path / "own.csv", index=False)
    return table


def own(root, **welfare):
    welfare = {
        "column": ["food", "other"],
        "period": "month",
        "per": "household",
        "negative": "drop",
        **welfare,
    }
    return ingest(
        root, "own.csv", welfare=welfare, weight={"column": "w", "per": "household"}, household_size="size"
    )


@pytest.mark.parametrize(
    ("scale", "negative"), [("per_capita", "keep"), ("sqrt", "drop"), ({"column": "adults"}, "zero")]
)
def test_each_kind_of_line_on_the_offices_own_welfare(households, tmp_path, scale, negative):
    assert own(tmp_path, divide_by="prices", scale=scale, negative=negative).status == 0
    table = households.assign(total=lambda t: (t.food + t.other) / t.prices, people=lambda t: t.w * t["size"])
    below = table.total < 0
    table = {"keep": table, "drop": table[~below], "zero": table.assign(total=table.total.clip(0))}[negative]
    size = {"per_capita": table["size"], "sqrt": table["size"] ** 0.5}.get(str(scale), table.adults)
    welfare, weight = (12 * table.total / size).to_numpy(), table.people.to_numpy()
    order, mean = np.argsort(welfare), np.average(welfare, weights=weight)
    median = welfare[order][np.cumsum(weight[order]) >= weight.sum() / 2][0]
    lines = {
        ("--line-lcu", 700): 700,
        ("--line-column", "Z"): (12 * table.z / size).to_numpy(),
        ("--line-relative", 0.6): 0.6 * median,
        ("--line-relative", 0.5, "--of", "mean"): 0.5 * mean,
    }
    gini = (np.abs(welfare[:, None] - welfare) * np.outer(weight, weight)).sum() / (
        2 * mean * weight.sum() ** 2
    )
    for options, line in lines.items():
        [row] = estimates(tmp_path, *options)
        assert row["weighted_poor"] == pytest.approx(weight[welfare < line].sum())
        assert row["headcount"] == pytest.approx(np.average(welfare < line, weights=weight))
        assert row["poverty_gap"] == pytest.approx(
            np.average(np.maximum(1 - welfare / line, 0), weights=weight)
        )
        assert (row["mean_lcu"], row["gini"]) == pytest.approx((mean / 365, gini))
        assert row["negative_rows"] == below.sum() > 5
        assert row["negative_treatment"] == {"keep": "kept", "drop": "dropped", "zero": "zero"}[negative]


def test_ppp_figures_stay_per_head(households, tmp_path):
    builder = WorkspaceBuilder(tmp_path)
    builder.add_survey(SURVEY)
    builder.remove_survey(SURVEY)
    builder.set_cpi(SURVEY, 1.0)
    builder.set_ppp("XAA", 2.0)
    assert own(tmp_path, column="food", scale="sqrt").status == 0
    dollars, local = estimates(tmp_path, "--line", 1, "--line-lcu", 900)
    people, monthly = households.w * households["size"], households.food / households["size"]
    assert dollars["headcount"] == pytest.approx(np.average(monthly * 12 / 365 / 2 < 1, weights=people))
    scaled = 12 * households.food / households["size"] ** 0.5
    assert local["headcount"] == pytest.approx(np.average(scaled < 900, weights=people))

    (tmp_path / "datasets/own.yml").write_text(
        (tmp_path / "datasets/own.yml").read_text() + "in_release: true"
    )
    Workspace(tmp_path).run()
    Workspace(tmp_path).waive("plausibility", reason="Food alone is a small part of welfare", who="Ana")
    Workspace(tmp_path).freeze_release()
    [frozen] = estimates(tmp_path, "--line-lcu", 900, "--release", "20220909_2017_TEST")
    assert frozen["headcount"] == pytest.approx(local["headcount"])

    (tmp_path / "auxiliary").rename(tmp_path / "unmounted")
    lost = command(tmp_path, "run", "--workers", 0)
    assert (lost.status, "does not list this survey" in lost.out) == (3, True)


def test_a_dataset_that_the_tables_lack_still_has_its_national_rate(households, tmp_path):
    WorkspaceBuilder(tmp_path).add_survey("XAB_2018_HBS_V01_M_V01_A_GMD_GPWG")
    ran = own(tmp_path, column="food")
    assert (ran.status, "Add `framework`" in ran.out + ran.err) == (3, True)
    row = Workspace(tmp_path).estimates(countries="XAA", lines_lcu=500).iloc[0]
    poor = 12 * households.food / households["size"] < 500
    assert row.headcount == pytest.approx(np.average(poor, weights=households.w * households["size"]))
    assert pd.isna(row.mean_ppp)


def test_a_delivery_that_changed_since_the_run_is_not_mixed_with_the_stored_records(households, tmp_path):
    own(tmp_path)
    households[::-1].to_csv(tmp_path / "own.csv", index=False)
    ended = command(tmp_path, "estimates", "--line-column", "z")
    assert (ended.status, "has changed since" in ended.err) == (1, True)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--line-relative", 60], "for 60%, give 0.6"),
        (["--of", "mean"], "goes with --line-relative"),
        (["--line-relative", 0.6, "--of", "mode"], "median or mean"),
        (["--line-lcu", 500, "--by", "food"], "column of categories"),
    ],
)
def test_a_doubtful_option_is_refused(households, tmp_path, options, said):
    own(tmp_path)
    ended = command(tmp_path, "estimates", *options)
    assert (ended.status, said in ended.err) == (2, True)
