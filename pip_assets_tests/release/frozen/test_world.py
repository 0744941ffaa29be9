"""A release's line-up and totals. The small world's rates are known by hand: see `small_world`."""

import re
import shutil

import duckdb
import numpy as np
import pandas as pd
import pytest

from pip_assets import Workspace, table_schema
from pip_assets.model.errors import DamagedArtifactError
from pip_assets.release.contents.guide import RECIPE
from pip_assets.release.frozen.contract import run_contract
from pip_assets_tests.release.frozen_workspace import OLD, manifest_of, reseal, rewrite
from pip_assets_tests.support.command import command
from pip_assets_tests.support.manual import DOCS
from pip_assets_tests.support.world_builder import even_records, small_world

SMALL_TOP = 7.654321


def by_hand(line):
    """The world in 2010. XAC takes the rate of NTH, whose people are 5 of the world's 7 million."""
    xaa, xab, xad = (min(line / top, 1) for top in (4, 10, 20))
    return (5 * (xaa + 3 * xab) / 4 + 2 * xad) / 7


@pytest.fixture(scope="module")
def _frozen(tmp_path_factory):
    builder = small_world(tmp_path_factory.mktemp("world"))
    builder.set_config("estimates.min_households", 10)
    builder.add_even_survey("XAD", 2016, SMALL_TOP, rows=5)
    workspace = Workspace(builder.root)
    workspace.run(workers=0)
    workspace.freeze_release()
    workspace.promote_release()
    return builder.root


@pytest.fixture
def root(_frozen, tmp_path):
    return shutil.copytree(_frozen, tmp_path / "workspace")


@pytest.fixture
def folder(root):
    return root / "releases" / OLD


def world_rate(root, line):
    return Workspace(root).totals(release=OLD, years=2010, lines=line).set_index("group").headcount["WLD"]


@pytest.mark.parametrize("name", ["lineup", "totals", "lineup_surveys", "populations"])
def test_each_format_holds_the_same_figures(_frozen, name):
    path = _frozen / "releases" / OLD / "public" / f"{name}.parquet"
    numbers = pd.read_parquet(path).select_dtypes("number")
    for copy in (pd.read_csv(path.with_suffix(".csv")), pd.read_stata(path.with_suffix(".dta"))):
        np.testing.assert_allclose(copy[numbers.columns].astype(float), numbers)
    assert f"`public/{name}.parquet`" in path.with_name("README.md").read_text()


@pytest.mark.filterwarnings("ignore:XAD")
def test_a_release_answers_any_line_without_the_store(root, folder):
    shutil.rmtree(root / "store" / "artifacts")
    published = pd.read_parquet(folder / "public" / "totals.parquet").set_index(["group", "reporting_year"])
    assert published.poor["WLD", 2010] == round(by_hand(2) * 7e6)
    assert world_rate(root, 3) == pytest.approx(by_hand(3))
    lineup = Workspace(root).lineup("XAB", years=2010, lines=3, release=OLD)
    assert lineup.headcount.tolist() == pytest.approx([0.3])
    assert command(root, "explain", "WLD", "--release", OLD, "--line", "3").status == 0


def test_a_survey_has_the_same_further_measures_as_its_lined_up_year(folder):
    names = ["watts", "societal_headcount", "prosperity_gap"]
    for part in ("public/{}.parquet", "microdata/_internal/{}.pq"):
        estimates, lineup = (
            pd.read_parquet(folder / part.format(name)).query(
                "country_code == 'XAB' and reporting_year == 2014"
            )
            for name in ("estimates", "lineup")
        )
        np.testing.assert_allclose(estimates[names], lineup[names], rtol=1e-12)


def test_the_indicators_have_the_regions_and_the_world(folder):
    tables = (pd.read_parquet(folder / "public" / f"{name}.parquet") for name in ("indicators", "totals"))
    indicators, totals = tables
    found = indicators[indicators.pip_id.isna() & (indicators.indicator_code == "SI.POV.SOPO")]
    assert set(found.country_code) == {"NTH", "STH", "WLD"}
    both = found.merge(
        totals,
        left_on=["country_code", "reporting_year", "estimate_type"],
        right_on=["group", "reporting_year", "estimate_type"],
    )
    assert both.value.tolist() == pytest.approx((100 * both.societal_headcount).tolist())
    assert len(both) == len(totals)


def test_a_copy_without_records_answers_from_its_bins_and_says_so(root, folder):
    shutil.rmtree(folder / "microdata")
    with pytest.warns(UserWarning, match="public bins"):
        assert world_rate(root, 3) == pytest.approx(by_hand(3), abs=5e-4)
    assert run_contract(folder, public_only=True).passed


def test_a_damaged_distribution_is_not_replaced_by_its_bins(root, folder):
    (folder / "microdata" / "_lineup" / "XAB.pq").write_bytes(b"")
    with pytest.raises(DamagedArtifactError, match=r"XAB\.pq does not match its checksum"):
        world_rate(root, 3)


@pytest.mark.parametrize("line", [1.0, 2.0, 2.6, 3.0, 5.0, 7.0, 15.0, 40.0])
def test_the_recipe_gives_the_world_from_the_public_folder(_frozen, monkeypatch, line):
    monkeypatch.chdir(_frozen / "releases" / OLD / "public")
    exec(RECIPE.replace("3.00, 2019", f"{line}, 2010"), names := {})
    assert names["world"] == pytest.approx(by_hand(line), abs=5e-4)


def test_the_manual_and_the_guide_give_that_recipe(_frozen):
    assert RECIPE in (DOCS / "how-to" / "read-a-release.md").read_text("utf-8")
    guide = (_frozen / "releases" / OLD / "public" / "README.md").read_text("utf-8")
    assert RECIPE.splitlines()[-1] in guide
    assert float(re.search(r"within ([\d.]+) percentage points", guide)[1]) < 0.05


def test_nothing_public_tells_of_too_few_households(_frozen):
    public = _frozen / "releases" / OLD / "public"
    bins = pd.read_parquet(public / "distributions.parquet")
    assert bins.households.tolist() == [10] * 40
    assert not [path.name for path in public.iterdir() if b"3.82716" in path.read_bytes()]
    assert b"3.82716" in (public.parent / "microdata" / "_internal" / "world.json").read_bytes()


def test_the_distributions_stay_out_of_a_search_for_records(_frozen):
    records = _frozen / "releases" / OLD / "microdata"
    assert duckdb.sql(f"SELECT count(*) FROM read_parquet('{records}/**/*.parquet')").fetchall() == [(405,)]
    assert len(pd.read_parquet(records)) == 405


def test_a_diff_of_releases_gives_the_causes_of_the_totals(root):
    workspace = Workspace(root)
    assert workspace.diff(OLD, "current").totals == []
    name = "XAB_2014_HBS_V01_M_V01_A_GMD_GPWG"
    even_records(name, 5).to_stata(root / "surveys" / f"{name}.dta", write_index=False)
    settings = root / "pip-assets.yml"
    settings.write_text(settings.read_text().replace(OLD[:8], "20230101"))
    workspace.run(workers=0)
    workspace.waive("continuity", reason="Corrected", who="Release manager")
    new = workspace.freeze_release().name
    for other in ("current", new):
        changes = workspace.diff(OLD, other, lines=3).totals
        change = next(each for each in changes if (each.group, each.reporting_year) == ("WLD", 2010))
        # XAB goes from 30% to 60%, and is three quarters of the rate of five million people.
        assert (change.countries, list(change.causes.values())) == ({"XAB": 1_125_000}, [1_125_000])
        assert "code" not in change.causes


def changed(column, change, where="reporting_year == 2010"):
    return lambda table: table.assign(**{column: table[column].mask(table.eval(where), change)})


@pytest.mark.parametrize(
    ("table", "change", "told"),
    [
        ("totals", changed("poor", 1), "poor is 1, its rate gives"),
        ("totals", changed("poverty_gap", 0.5, "group == 'WLD'"), "WLD 2010: poverty_gap is 0.5"),
        ("totals", changed("coverage", 99.0, "group == 'NTH'"), "NTH 2010: coverage is 99.0"),
        ("totals", changed("withheld", False), "withheld is False"),
        ("lineup", changed("watts", 0.9, "country_code == 'XAD'"), "STH 2010: watts"),
        ("lineup_surveys", changed("scale", 3.0), "XAA national 2010: headcount is"),
        ("lineup_surveys", changed("weight", 0.5), "weights of its surveys"),
        ("lineup_surveys", changed("people", 5.0), "do not stand for its population"),
        ("populations", changed("population", 5.0, "country_code == 'XAC'"), "NTH 2010: population"),
        ("distributions", changed("households", 9, "bin == 1"), "fewer than 10 households"),
        ("distributions", changed("share", 0.2, "bin == 1"), "do not add up to 1"),
        ("distributions", changed("mean_ppp", 99.0, "bin == 10"), "the mean of its estimates"),
    ],
)
def test_the_contract_finds_figures_that_do_not_add_up(folder, table, change, told):
    rewrite(folder / "public" / f"{table}.parquet", change)
    reseal(folder)
    errors = [each for each in run_contract(folder, public_only=True).findings if each.severity == "error"]
    assert [each.code for each in errors] == ["totals"]
    assert told in errors[0].message


@pytest.mark.parametrize(
    ("path", "change", "clause", "told"),
    [
        ("public/estimates.parquet", changed("gini", 0.4), "estimates", "gini is not its exact value"),
        (
            "public/estimates.parquet",
            changed("poverty_gap", 0.0),
            "estimates",
            "poverty_gap is not its exact",
        ),
        ("public/estimates.parquet", changed("headcount", None), "estimates", "headcount is not its exact"),
        ("public/lineup.parquet", changed("societal_line", 9.0), "totals", "societal_line is not its exact"),
        ("public/estimates.parquet", changed("headcount", 0.5), "estimates", "headcount is not its exact"),
        ("microdata/_internal/estimates.pq", changed("mean_ppp", 2.00001), "estimates", "its records give"),
        ("microdata/_internal/totals.pq", changed("watts", 0.3), "totals", "watts is 0.3, its parts give"),
    ],
)
def test_the_contract_holds_the_public_figures_to_the_exact_ones(folder, path, change, clause, told):
    rewrite(folder / path, change)
    reseal(folder)
    errors = {each.code: each.message for each in run_contract(folder).findings if each.severity == "error"}
    assert told in errors[clause]


def test_a_diff_does_not_take_a_public_copys_rounding_for_a_change(root, folder):
    shutil.rmtree(folder / "microdata")
    workspace = Workspace(root)
    diff = workspace.diff(OLD, "current")
    assert (diff.changed, diff.totals) == ([], [])
    assert "only rounded figures" in diff.findings[0].message
    public = pd.read_parquet(folder / "public" / "estimates.parquet")
    pd.testing.assert_series_equal(workspace.estimates(release=OLD).gini, public.gini)


def test_the_contract_needs_the_tables_of_a_lineup(folder):
    tables = manifest_of(folder)["tables"]
    reseal(folder, tables={name: layout for name, layout in tables.items() if name != "populations"})
    findings = {each.code: each for each in run_contract(folder).findings}
    assert "it has no table populations" in findings["schemas"].message
    assert findings["totals"].severity == "note"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["lineup", "totals"])
def test_the_figures_fit_their_schema_as_the_workspace_gives_them(root, name):
    frame = getattr(Workspace(root), name)()
    assert len(table_schema(name).validate(frame)) == len(frame) > 0
