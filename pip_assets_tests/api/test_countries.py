import json

import pandas as pd
import pytest

from pip_assets_tests.api.asking import NAME, body, frame, refusal

POVERTY = ["headcount", "poverty_gap", "poverty_severity", "watts"]
ROW = ["country_code", "reporting_year", "reporting_level", "poverty_line"]


@pytest.mark.parametrize(("table", "fills"), [("estimates", "false"), ("lineup", "true")])
def test_published_lines_give_the_public_tables_with_their_blanks(catalog, table, fills):
    stored = pd.read_parquet(catalog.root / NAME / "public" / f"{table}.parquet").sort_values(ROW)
    rows = frame(catalog, f"pip?povline=2,0.2&fill_gaps={fills}")
    assert rows[ROW].values.tolist() == stored[ROW].values.tolist()
    names = {"mean": "mean_ppp", "median": "median_ppp", "spr": "societal_headcount", "pg": "prosperity_gap"}
    for ours, theirs in (dict(zip(POVERTY, POVERTY, strict=True)) | names).items():
        assert rows[ours].tolist() == pytest.approx(stored[theirs].tolist(), abs=1e-11, nan_ok=True), ours
    assert (rows.poverty_gap.isna() & rows.headcount.notna()).any()


def test_a_new_line_has_the_poverty_of_an_even_spread(catalog):
    [row] = frame(catalog, "pip?country=XAB&povline=4.3").itertuples()
    expected = [0.43, 0.43 / 2, 0.43 / 3, 0.43]
    assert [getattr(row, name) for name in POVERTY] == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("fills", ["false", "true"])
def test_a_nation_pools_its_areas_by_population(catalog, fills):
    rows = frame(catalog, f"pip?country=XAE&year=2012&povline=3&fill_gaps={fills}").set_index(
        "reporting_level"
    )
    expected = {"national": (0.15 + 3 * 0.6) / 4, "rural": 0.6, "urban": 0.15}
    assert rows.headcount.to_dict() == pytest.approx(expected, abs=0.003)
    assert rows.ppp.isna().tolist() == [True, False, False]


def test_a_year_between_two_surveys_is_their_mixture(catalog):
    [row] = frame(catalog, "pip?country=XAA&year=2013&povline=3&fill_gaps=true").itertuples()
    assert (row.is_interpolated, row.estimation_type, row.estimate_type) == (
        True,
        "interpolation",
        "projection",
    )
    assert row.headcount == pytest.approx((3 / 4 + 3 / 8) / 2, abs=0.003)
    assert row.reporting_gdp == 1000 and pd.isna(row.gini) and pd.isna(row.survey_acronym)


@pytest.mark.parametrize("asked", ["povline=2", "povline=3.1", "popshare=0.5", "povline=2&ppp=3"])
def test_a_survey_of_too_few_households_has_no_figure_however_it_is_asked(catalog, asked):
    rows = frame(catalog, f"pip?country=XAD&year=2016&{asked}")
    assert len(rows) == 1 and rows[[*POVERTY, "mean", "median", "gini", "spr"]].isna().all(axis=None)
    assert rows.poverty_line.isna().all() == ("popshare" in asked)


def test_a_share_gives_its_line(catalog):
    rows = frame(catalog, "pip?country=XAB,XAE&reporting_level=national&popshare=0.35,0.7&povline=9")
    # In XAE, (z / 20 + 3 z / 5) / 4 of the people are below z.
    assert rows.poverty_line.tolist() == pytest.approx([3.5, 7, 0.35 / 0.1625, 0.7 / 0.1625], rel=0.01)
    assert rows.headcount.tolist() == pytest.approx([0.35, 0.7] * 2, abs=0.002)


@pytest.mark.parametrize("fills", ["false", "true"])
def test_twice_the_ppp_halves_welfare(catalog, fills):
    asked = f"pip?country=XAB&year=2014&ppp=2&fill_gaps={fills}"
    [row] = frame(catalog, f"{asked}&povline=2").itertuples()
    assert (row.ppp, row.mean, row.median, row.headcount) == pytest.approx((2, 2.5, 2.5, 0.4), rel=0.01)
    assert pd.isna(row.spr)
    [row] = frame(catalog, f"{asked}&popshare=0.4").itertuples()
    assert (row.poverty_line, row.headcount) == pytest.approx((2, 0.4), rel=0.01)


def test_additional_indicators(catalog):
    rows = frame(catalog, "pip?country=XAB&povline=2&additional_ind=true")
    assert rows.iloc[0, 44:].to_dict() == pytest.approx(
        {
            "bottom40": 0.16,
            "pop_in_poverty": 600_000,
            "average_shortfall": 1,
            "total_shortfall": 600_000,
            "income_gap_ratio": 0.5,
            "palma_ratio": 0.19 / 0.16,
            "p90p10_ratio": 17,
        },
        rel=0.01,
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("country=nth", ["XAA 2010", "XAA 2016", "XAB 2014"]),
        ("COUNTRY=xab%2C XAA&year=2014&year=2010&nowcast=TRUE&api_version=v1", ["XAA 2010", "XAB 2014"]),
        ("country=WLD&year=mrv&reporting_level=NATIONAL", ["XAA 2016", "XAB 2014", "XAD 2016", "XAE 2012"]),
        ("country=XAB&year=MRV&fill_gaps=TRUE", ["XAB 2015"]),  # 2016 is a nowcast.
        ("reporting_level=urban", ["XAE 2012"]),
        ("welfare_type=income", []),
        ("country=XAC", []),
        ("year=2013&popshare=0.5&ppp=2&additional_ind=true", []),
    ],
)
def test_selection(catalog, query, expected):
    rows = json.loads(body(catalog, f"pip?{query}"))
    assert [f"{row['country_code']} {row['reporting_year']}" for row in rows] == expected


def test_lines_are_rounded_and_reach_both_ends(catalog):
    rows = frame(catalog, "pip?country=XAB&povline=2700,0,2.0004")
    assert rows[["poverty_line", "headcount"]].values.tolist() == [[0, 0], [2, 0.2], [2700, 1]]
    assert frame(catalog, "pip?country=XAB").poverty_line.tolist() == [2.15]


@pytest.mark.parametrize(
    "query",
    [
        *("country=ZZZ", "year=1999", "povline=-1", "povline=nan", "povline=2701", "povline=two"),
        *("popshare=40", "ppp=0", "ppp=1,2", "fill_gaps=yes", "format=xml", "format=csv,json", "group_by=x"),
        *("version=../microdata", "identity=PROD", "ppp_version=2011", "povline=1,2,3,4,5,6,7,8,9,10,11"),
    ],
)
def test_a_bad_value_is_refused_under_its_name(catalog, query):
    refused = refusal(catalog, f"pip?{query}")
    assert (refused.status, list(refused.body()["details"])) == (404, [query.partition("=")[0]])


@pytest.mark.parametrize("route", ["pip?fill_gaps=true&", "pip-grp?"])
def test_too_many_rows_are_refused_before_any_is_measured(catalog, monkeypatch, route):
    monkeypatch.setattr("pip_assets.api.parameters.MOST_ROWS", 50)
    assert len(frame(catalog, f"{route}povline=3")) <= 50
    monkeypatch.delattr("pip_assets.disclosure.bins.Binned.below")
    monkeypatch.delattr("pip_assets.lineup.distributions.Quantiles.below")
    assert "may have 50" in str(refusal(catalog, f"{route}povline=3,4"))


def test_a_release_without_a_line_up_answers_for_its_surveys(without_lineup):
    stored = frame(without_lineup, "pip?country=XAC&povline=2.15")
    assert stored.distribution_type.tolist() == ["synthetic", "group", "group"]
    beside = frame(without_lineup, "pip?country=XAC&povline=2.151")
    assert stored.headcount.min() > 0
    assert beside.headcount.tolist() == pytest.approx(stored.headcount.tolist(), abs=0.001)
    for request in ("pip?fill_gaps=true", "pip-grp"):
        assert "no line-up" in str(refusal(without_lineup, request))
