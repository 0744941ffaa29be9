import pandas as pd
import pytest

from pip_assets_tests.api.asking import NAME, frame, refusal


def rates(catalog, query):
    return frame(catalog, f"pip-grp?year=2010&{query}").set_index("region_code").headcount.to_dict()


def test_published_lines_give_the_public_totals(catalog):
    stored = pd.read_parquet(catalog.root / NAME / "public" / "totals.parquet")
    stored = stored.sort_values(["group", "reporting_year", "poverty_line"])
    rows = frame(catalog, "pip-grp?povline=2,0.2&group_by=wb")
    assert rows.shape == (4 * 7 * 2, 14)
    names = {
        "region_code": "group",
        "pop_in_poverty": "poor",
        "reporting_pop": "population",
        "mean": "mean_ppp",
    }
    names |= {"spr": "societal_headcount", "pg": "prosperity_gap"}
    for name in rows.columns.drop("region_name"):
        assert rows[name].tolist() == pytest.approx(stored[names.get(name, name)].tolist(), abs=1e-11), name


def test_a_new_line_is_added_up_by_population(catalog):
    north, south, east = (3 / 4 + 3 * 0.3) / 4, 0.15, (0.15 + 3 * 0.6) / 4
    expected = {"EST": east, "NTH": north, "STH": south, "WLD": (5 * north + 2 * south + 4 * east) / 11}
    assert rates(catalog, "povline=3") == pytest.approx(expected, abs=0.003)
    assert rates(catalog, "povline=3&country=sth,wld").keys() == {"STH", "WLD"}
    assert frame(catalog, "pip?group_by=wb").equals(frame(catalog, "pip-grp"))


@pytest.mark.parametrize("query", ["group_by=early&country=true", "aggregate=early", "country=True"])
def test_another_column_of_the_country_list_makes_groups(catalog, query):
    rows = frame(catalog, f"pip-grp?year=2010&povline=2&{query}").astype({"region_code": str})
    [row] = rows[rows.region_code == "True"].itertuples()
    assert (row.reporting_pop, row.pop_in_poverty) == (4e6, 500_000 + 600_000)


def test_listed_countries_are_one_group_that_gives_no_blank_back(catalog):
    assert rates(catalog, "country=XAA,XAD&povline=2") == pytest.approx({"CUSTOM": (0.5 + 2 * 0.1) / 3})
    rows = frame(catalog, "pip-grp?country=XAA&year=2010&povline=0.2,2")
    assert rows.headcount.tolist() == [0.05, 0.5] and rows.poverty_gap.isna().tolist() == [True, False]
    refused = refusal(catalog, "pip-grp?country=XAA&group_by=wb")
    assert (refused.status, refused.key, refused.valid) == (
        400,
        "region",
        ["ALL", "EST", "NTH", "STH", "WLD"],
    )


def test_the_most_recent_year_is_no_nowcast(catalog):
    assert frame(catalog, "pip-grp?year=MRV").reporting_year.tolist() == [2015] * 4
    assert set(frame(catalog, "pip-grp?year=2016").estimate_type) == {"nowcast"}


def test_a_welfare_type_that_nobody_has_gives_no_rows(catalog):
    assert frame(catalog, "pip-grp?welfare_type=income&additional_ind=true").shape == (0, 17)


def test_a_welfare_type_counts_only_the_people_of_its_countries(catalog):
    """XAC has no survey, so neither its million people nor the poor among them are of any type."""
    rows = frame(catalog, "pip-grp?year=2010&povline=2&welfare_type=consumption").set_index("region_code")
    assert rows.reporting_pop.to_dict() == {"EST": 4e6, "NTH": 4e6, "STH": 2e6, "WLD": 10e6}
    assert rows.pop_in_poverty.tolist() == [1_300_000, 1_100_000, 200_000, 2_600_000]


@pytest.mark.parametrize("query", ["popshare=0.5", "reporting_level=urban", "group_by=country_name"])
def test_what_groups_do_not_take_is_refused(catalog, query):
    assert refusal(catalog, f"pip-grp?{query}").key == query.partition("=")[0]
