"""A dataset's design, through the command. pip_assets_tests/estimates/beside_r has the errors themselves."""

import numpy as np
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.designs import SURVEY_ID, built, described, estimated
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

LINE = ("--line-lcu", 1000)
JACKKNIFE = {"replicates": {"columns": "wt[0-9]+", "method": "jk1"}}
UNITS = {"psu": "unit", "strata": "stratum"}


def households():
    rng, unit = np.random.default_rng(3), np.arange(12).repeat(10)
    columns = {"hhid": np.arange(120), "unit": unit, "stratum": unit // 4, "size": rng.integers(1, 6, 120)}
    income = np.exp(7 + rng.normal(0, 0.3, 12)[unit] + rng.normal(0, 0.5, 120)).round(2)
    return pd.DataFrame(columns).assign(wt=rng.uniform(50, 150, 120).round(1), income=income)


def replicates(table, stem="wt", weight=None):
    weight = table.wt if weight is None else weight
    return {f"{stem}{n + 1}": weight * (table.unit != n) * 12 / 11 for n in range(12)}


def replicated(stem="wt"):
    return households().assign(**replicates(households(), stem))


def assert_is_the_jackknife(row, table=None):
    table = households() if table is None else table
    people, is_poor = table.wt * table["size"], table.income < 1000
    each = [people * (table.unit != n) * 12 / 11 for n in range(12)]
    rates = np.array([np.average(is_poor, weights=own) for own in each]) - np.average(is_poor, weights=people)
    poor = np.array([own @ is_poor for own in each]) - people @ is_poor
    expected = [(11 / 12 * (deviations**2).sum()) ** 0.5 for deviations in (rates, poor)]
    assert [row["headcount_se"], row["weighted_poor_se"]] == pytest.approx(expected)
    assert row["degrees_of_freedom"] == 11


def refusal(root, table, design, **keys):
    ended = command(described(root, table, design, **keys), "dataset", "ingest", "d")
    assert ended.status != 0
    return " ".join((ended.out + ended.err).split())


@pytest.mark.parametrize(
    ("table", "design", "key", "answer"),
    [
        (replicated(), {}, "replicates", "none"),
        (replicated("v"), UNITS, "replicates", "none"),
        (households().assign(**replicates(households(), "brr", 1)), {}, "replicates", "none"),
        (households().assign(clusters_in_frame=lambda t: 9 + t.stratum), UNITS, "fpc", "none"),
        (households().assign(FPC=0.2), UNITS, "fpc", "fpc"),
        (households().assign(stratum=lambda t: t.unit // 11), UNITS, "lone_units", "certainty"),
    ],
)
def test_what_is_unstated_stops_only_the_errors(tmp_path, table, design, key, answer):
    root = built(tmp_path, table, design)
    assert command(root, "estimates", *LINE).status == 0
    assert f"design.{key}" in command(root, "dataset", "validate", "d").out
    for arguments in (("estimates", "--se"), ("profile", "XAA_2020_HBS_CON_GPWG")):
        ended = command(root, *arguments, *LINE)
        assert ended.status != 0 and f"design.{key}" in ended.err
    assert estimated(built(root, table, design | {key: answer}), *LINE)[0]["headcount_se"] > 0


def test_columns_that_only_resemble_a_design_raise_no_question(tmp_path):
    rng, table = np.random.default_rng(0), households()
    items = {f"item{n}": rng.uniform(50, 150, 120) for n in range(1, 13)}  # On the weights' scale.
    children = {f"weight{n}": np.where(np.arange(120) % n, np.nan, 20.0) for n in range(1, 10)}
    others = {"units_in_sample": 4, "frame_of_roof": rng.integers(4, 9, 120), "region": 100 + table.stratum}
    root = built(tmp_path, table.assign(**items, **children, **others), UNITS)
    assert estimated(root, *LINE)[0]["design"] == "12 sampling units in 3 strata."


def test_a_lone_unit_that_is_its_whole_frame_raises_no_question(tmp_path):
    table = households().assign(stratum=lambda t: t.unit // 11, listed=lambda t: 30 - 29 * t.stratum)
    assert (
        "1 unit taken with certainty"
        in estimated(built(tmp_path, table, UNITS | {"fpc": "listed"}), *LINE)[0]["design"]
    )


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        (replicates(households(), weight=1), {}),
        (replicates(households(), weight=households().wt * 100), {}),
        (replicates(households()), {"columns": "WT[0-9]*"}),
        (replicates(households()) | {"wt0": households().wt}, {}),
        ({n: own.replace(0, np.nan) for n, own in replicates(households()).items()}, {"missing": "zero"}),
        (
            replicates(households(), "mm", 1) | {f"wt{n}": households().wt for n in range(1, 13)},
            {"times": "mm[0-9]+"},
        ),
    ],
    ids=["multipliers", "implied decimals", "the weight too", "a copy of the weight", "blanks", "counts"],
)
def test_replicates_as_offices_publish_them(tmp_path, columns, keys):
    design = {"replicates": JACKKNIFE["replicates"] | keys}
    assert_is_the_jackknife(*estimated(built(tmp_path, households().assign(**columns), design), *LINE))


@pytest.mark.parametrize("pattern", ["wt[0-9]+", "extra.wt[0-9]+"])
def test_replicates_in_a_table_of_their_own_beside_a_roster(tmp_path, pattern):
    table = households()
    table[["hhid"]].assign(**replicates(table))[::-1].to_csv(tmp_path / "extra.csv", index=False)
    roster = table.loc[table.index.repeat(table["size"]), ["hhid"]]
    roster.assign(pid=roster.groupby("hhid").cumcount()).to_csv(tmp_path / "roster.csv", index=False)
    tables = {
        "extra": {"file": "extra.csv", "joins": ["hhid"]},
        "persons": {"file": "roster.csv", "key": ["hhid", "pid"], "joins": ["hhid"]},
    }
    design = {"replicates": {"columns": pattern, "method": "jk1"}}
    assert_is_the_jackknife(*estimated(built(tmp_path, table, design, tables=tables), *LINE))


def test_stacked_files_share_their_replicates_as_they_share_their_weights(tmp_path):
    table = replicated()
    table.assign(hhid=table.hhid + 500).to_csv(tmp_path / "second.csv", index=False)
    keys = {
        "current_file": ["data.csv", "second.csv"],
        "weight": {"column": "wt", "per": "household", "stacked": "average"},
    }
    assert_is_the_jackknife(*estimated(built(tmp_path, table, JACKKNIFE, **keys), *LINE))
    table.drop(columns="wt12").assign(hhid=table.hhid + 500).to_csv(tmp_path / "second.csv", index=False)
    assert "different columns in each" in refusal(tmp_path, table, JACKKNIFE, **keys)


def test_rows_that_are_filtered_or_dropped_need_no_replicates(tmp_path):
    table = replicated().assign(kind=1)
    table.loc[5, ["income", "wt3"]], table.loc[17, ["kind", "wt3"]] = np.nan, (2, np.nan)
    root = built(tmp_path, table, JACKKNIFE, keep_rows={"kind": [1]})
    assert_is_the_jackknife(*estimated(root, *LINE), table.drop([5, 17]))


def test_a_group_in_one_unit_has_no_error_and_others_their_own_degrees(tmp_path):
    table = replicated().assign(
        place=lambda t: np.select([t.unit < 1, t.unit < 4], ["isle", "coast"], "rest")
    )
    for name, design in (("replicates", JACKKNIFE), ("units", {"psu": "unit", "replicates": "none"})):
        rows = {
            r["group"]: r for r in estimated(built(tmp_path / name, table, design), *LINE, "--by", "place")
        }
        assert [rows[group]["degrees_of_freedom"] for group in ("isle", "coast", "rest")] == [0, 2, 7]
        assert (rows["isle"]["headcount_se"], rows["isle"]["mean_lcu_low"]) == (None, None)
        assert "no interval" in rows["isle"]["note"]


def test_replicates_with_very_many_values_lose_nothing_that_shows(tmp_path):
    rng, rows = np.random.default_rng(1), 30_000
    table = households().sample(rows, replace=True, random_state=1).reset_index(drop=True)
    table = table.assign(
        hhid=np.arange(rows), wt=rng.uniform(50, 150, rows), income=rng.lognormal(7, 0.6, rows)
    )
    assert_is_the_jackknife(
        *estimated(built(tmp_path, table.assign(**replicates(table)), JACKKNIFE), *LINE), table
    )


def test_an_office_may_give_the_degrees_of_freedom(tmp_path):
    design = {"replicates": JACKKNIFE["replicates"] | {"degrees_of_freedom": 5}}
    (row,) = estimated(built(tmp_path, replicated(), design), *LINE)
    assert row["mean_lcu_high"] - row["mean_lcu"] == pytest.approx(2.570582 * row["mean_lcu_se"])


def _with_persons_replicates():
    return replicated().assign(pwt=lambda t: t.wt * 1.01, **replicates(households(), "pwt"))


@pytest.mark.parametrize(
    ("table", "keys", "words"),
    [
        (replicated(), {"columns": "wt*"}, "gives 0 replicates"),
        (replicated(), {"columns": "rep[0-9]+"}, "matches no column. Did you mean wt[0-9]+?"),
        (replicated(), {"columns": "wt[0-9]"}, "matches only 9 of wt1 to wt12"),
        (_with_persons_replicates(), {"columns": "p?wt[0-9]+"}, "matches both"),
        (_with_persons_replicates(), {"columns": "pwt[0-9]+"}, "replicates of pwt, but the weight is wt"),
        (
            households().assign(**replicates(households(), weight=households().income ** 2)),
            {},
            "do not average",
        ),
        (
            households().assign(**replicates(households(), weight=households().wt[::-1].to_numpy())),
            {},
            "do not average",
        ),
        (replicated().assign(wt4=0), {}, "wt4 gives no weight to anyone"),
        (replicated().assign(wt4=lambda t: t.wt4.where(t.hhid != 7)), {}, "wt4 is missing in 1 row"),
        (replicated(), {"method": "fay"}, "needs rho"),
        (replicated(), {"method": None}, "needs a method"),
        (replicated(), {"method": "jackknife"}, "design.replicates.method should be"),
        (replicated(), {"method": "jkn", "factors": [0.5, 0.5]}, "gives 2 for 12 replicates"),
    ],
)
def test_replicates_that_would_give_wrong_errors_are_refused(tmp_path, table, keys, words):
    assert words in refusal(tmp_path, table, {"replicates": JACKKNIFE["replicates"] | keys})


@pytest.mark.parametrize(
    ("key", "values", "words"),
    [
        ("fpc", 3, "less than the number of sampled units in 3"),
        ("fpc", 10 + households().unit, "differs within 3"),
        ("fpc", np.where(households().stratum, 9, np.nan), "missing or negative in 40"),
        ("certainty", households().hhid % 2, "1 in every row of a certain unit"),
    ],
)
def test_a_frame_that_does_not_fit_the_sample_is_refused(tmp_path, key, values, words):
    assert words in refusal(tmp_path, households().assign(x=values), UNITS | {key: "x"})


def imputed(table):
    return pd.concat(table.assign(sim=n, income=table.income * (0.9 + n / 20)) for n in (1, 2, 3))


@pytest.mark.parametrize("columns", [{"hhid": "hhid"}, {}])
def test_draws_multiply_neither_the_poor_nor_the_households(tmp_path, columns):
    table = imputed(households())
    root = built(
        tmp_path, table if columns else table.drop(columns="hhid"), columns=columns | {"imputation_id": "sim"}
    )
    (row,) = command(root, "estimates", *LINE, "--json").json
    assert row["weighted_poor"] == pytest.approx((table.wt * table["size"])[table.income < 1000].sum() / 3)
    assert row["households"] == 120


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (imputed(households()).assign(hhid=np.arange(360)), "different households"),
        (imputed(households()).assign(sim=lambda t: t.sim.where(t.hhid > 0)), "missing in 3 of the rows"),
        (pd.concat([households().assign(sim=0)[2:], imputed(households())]), "draw 0"),
    ],
)
def test_draws_that_are_not_copies_of_one_sample_are_refused(tmp_path, table, words):
    assert words in refusal(tmp_path, table, None)


def test_a_release_keeps_the_design_when_the_dataset_has_gone(tmp_path):
    WorkspaceBuilder(tmp_path).add_survey(SURVEY_ID, urban_rural=True)
    next((tmp_path / "surveys").rglob("*.dta")).unlink()
    table = imputed(replicated().assign(urban=lambda t: t.hhid % 2, income=lambda t: t.income * 30))
    columns = {"hhid": "hhid", "imputation_id": "sim", "urban": "urban"}
    root = built(tmp_path, table, JACKKNIFE, columns=columns, in_release=True)
    current = estimated(root, "--line", 10)
    assert [row["reporting_level"] for row in current] == ["national", "rural", "urban"]
    rates, within = [], []
    for _, draw in Workspace(root).load(current[0]["pip_id"]).groupby("imputation_id"):
        # Each replicate takes the factor that brought the full sample to its area's population.
        is_poor, base = draw[f"welfare_{current[0]['ppp_version']}"] < 10, draw.replicate_base * draw.pop_fact
        rates.append(np.average(is_poor, weights=draw.weight))
        each = np.array([np.average(is_poor, weights=draw[f"replicate_{n}"] * base) for n in range(1, 13)])
        within.append(11 / 12 * ((each - rates[-1]) ** 2).sum())
    assert 0.2 < current[0]["headcount"] < 0.8
    assert current[0]["headcount_se"] ** 2 == pytest.approx(np.mean(within) + 4 / 3 * np.var(rates, ddof=1))

    name = Workspace(root).freeze_release().name
    (root / "datasets/d.yml").unlink()
    (root / "data.csv").unlink()
    frozen = estimated(root, "--line", 10, "--release", name)
    assert [row["headcount_se"] for row in frozen] == pytest.approx([row["headcount_se"] for row in current])


def test_a_revision_is_set_against_the_margin_of_its_replicates(tmp_path):
    WorkspaceBuilder(tmp_path).add_survey(SURVEY_ID)
    next((tmp_path / "surveys").rglob("*.dta")).unlink()
    table = replicated().assign(income=lambda t: t.income * 30)
    name = Workspace(built(tmp_path, table, JACKKNIFE, in_release=True)).freeze_release().name
    (row,) = estimated(built(tmp_path, table.assign(income=table.income * 1.1), JACKKNIFE, in_release=True))
    (mean,) = (c for c in Workspace(tmp_path).diff(name, "current").sampling if c.measure == "mean_ppp")
    assert mean.margin == pytest.approx(2.200985 * row["mean_ppp_se"])  # With 11 degrees of freedom.
    assert "12 replicate weights" in mean.design


@pytest.mark.parametrize("name", ["V1028{:03}", "WHM01{:02}", "repwt1{:02}"])
def test_replicates_are_seen_however_they_are_numbered(tmp_path, name):
    table = replicated().rename(columns={f"wt{n}": name.format(n) for n in range(1, 13)})
    ended = command(built(tmp_path, table, {}), "estimates", "--se", *LINE)
    pattern = ended.err.split("{columns: '")[1].partition("'")[0]
    design = {"replicates": {"columns": pattern, "method": "jk1"}}
    assert_is_the_jackknife(estimated(built(tmp_path, table, design), *LINE)[0])


def test_the_family_of_the_weight_is_offered_and_another_refused(tmp_path):
    table = households()
    other = table.wt * np.random.default_rng(1).uniform(0.7, 1.3, 120)
    table = table.assign(**replicates(table, "repwt", other), **replicates(table, "repwtp"))
    assert "repwtp[0-9]+" in command(built(tmp_path, table, {}), "estimates", "--se", *LINE).err
    assert "Use repwtp[0-9]+" in refusal(
        tmp_path, table, {"replicates": {"columns": "repwt[0-9]+", "method": "jk1"}}
    )


def test_replicates_that_lack_their_counts_are_refused(tmp_path):
    table = households().assign(**replicates(households(), weight=households().wt * 0.632))
    assert "design.replicates.times" in refusal(tmp_path, table, JACKKNIFE)


def test_columns_that_are_only_called_weights_raise_no_question(tmp_path):
    rng = np.random.default_rng(0)
    table = households().assign(**{f"weight{n}": rng.uniform(5, 25, 120) for n in range(1, 9)})
    assert estimated(built(tmp_path, table, UNITS), *LINE)[0]["headcount_se"] > 0


@pytest.mark.parametrize(("design", "method"), [({"psu": "unit"}, "bootstrap"), ({}, "jk1")])
def test_one_unit_has_no_error_though_each_replicate_is_calibrated(tmp_path, design, method):
    table, rng = households().assign(isle=lambda t: t.unit == 0), np.random.default_rng(0)
    table = table.assign(**{k: v * rng.uniform(0.95, 1.05, 120) for k, v in replicates(table).items()})
    root = built(tmp_path, table, design | {"replicates": {"columns": "wt[0-9]+", "method": method}})
    rows = estimated(root, *LINE, "--by", "isle")
    assert [row["headcount_se"] is None for row in rows] == [False, True, False]


@pytest.mark.parametrize(("kept", "frame"), [(2, 6), (3, 4), (1, None)])
def test_filtered_units_stay_in_the_design_where_their_number_counts(tmp_path, kept, frame):
    table = households().assign(place=lambda t: t.unit % 4, n=frame or 0)
    design = UNITS | ({"fpc": "n"} if frame else {})
    (row,) = estimated(built(tmp_path, table, design, keep_rows={"place": {"max": kept - 1}}), *LINE)
    people, is_poor = table.wt * table["size"] * (table.place < kept), table.income < 1000
    totals = (
        (people * (is_poor - np.average(is_poor, weights=people)) / people.sum()).groupby(table.unit).sum()
    )
    variance = (4 * totals.groupby(totals.index // 4).var()).sum() * (1 - 4 / (frame or np.inf))
    assert row["headcount_se"] == pytest.approx(variance**0.5, abs=1e-12)


def test_certain_units_may_have_a_fraction_of_their_own(tmp_path):
    table = households().assign(sure=lambda t: 1 * (t.unit % 4 == 0), share=0.25)
    design = UNITS | {"fpc": "share", "certainty": "sure"}
    plain = estimated(built(tmp_path, table, design), *LINE)[0]["headcount_se"]
    coded = table.assign(share=np.where(table.sure, 1, 0.25))
    assert estimated(built(tmp_path, coded, design), *LINE)[0]["headcount_se"] == plain > 0


def test_units_whose_numbers_restart_in_each_file_stop_the_errors(tmp_path):
    table = households()
    whole = estimated(built(tmp_path, table, {"psu": "unit"}), *LINE)[0]["headcount_se"]
    for name, half in (("a.csv", table[:60]), ("b.csv", table[60:])):
        half.assign(unit=half.unit % 6).to_csv(tmp_path / name, index=False)
    keys = {
        "current_file": ["a.csv", "b.csv"],
        "weight": {"column": "wt", "per": "household", "stacked": "add"},
    }
    ended = command(built(tmp_path, table, {"psu": "unit"}, **keys), "estimates", "--se", *LINE)
    assert ended.status and "`design.psu: [stacked_file, unit]`" in ended.err
    root = built(tmp_path, table, {"psu": ["stacked_file", "unit"]}, **keys)
    assert estimated(root, *LINE)[0]["headcount_se"] == pytest.approx(whole)
