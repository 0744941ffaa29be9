import numpy as np
import pandas as pd
import pytest

from pip_assets.model.errors import NotBuiltError, UsageError
from pip_assets.store.artifacts import Artifacts
from pip_assets_tests.analysis.varied import AREAS_ID, GROUPS, GROUPS_ID, PLAIN, PLAIN_ID


def test_a_row_for_each_level_with_the_tables_population(template):
    rows = template.workspace.estimates().set_index(["pip_id", "reporting_level"])
    assert len(rows) == 5 and rows.preferred.all() and set(rows.poverty_line) == {6.85}
    for (pip_id, level), row in rows.iterrows():
        assert row.mean_ppp == pytest.approx(template.expected_mean_ppp(pip_id, level=level))
        assert row.population == template.tables.pop[row.country_code, row.reporting_year, level]


def test_filters_and_another_ppp_year(template):
    estimates = template.workspace.estimates
    assert set(estimates(years="1990-2016").pip_id) == {AREAS_ID, GROUPS_ID}
    assert set(estimates(countries=["xaa", "XAC"], years=2018).pip_id) == {PLAIN_ID}
    [row] = estimates(PLAIN, ppp_year=2011).itertuples()
    assert (row.poverty_line, row.ppp_version) == (1.9, "ppp_2011_02_02")
    assert row.mean_ppp == pytest.approx(template.expected_mean_ppp(PLAIN_ID, ppp_year=2011))
    assert estimates(years=1800).empty


def test_a_breakdown_at_a_local_line(built):
    table = built.surveys[PLAIN].astype({"male": float})
    table.loc[:4, "male"] = np.nan
    built.replace_survey(PLAIN, table)
    built.run()
    with pytest.warns(UserWarning, match=f"lack of a column gender.*{GROUPS_ID}"):
        rows = built.workspace.estimates(countries="XAA,XAC", by="Male", lines_lcu=22_000)
    parts = {"female": table.male == 0, "male": table.male == 1, None: table.male.isna()}
    parts["Total"] = table.weight > 0
    expected = {
        k: np.average(table.welfare[at] < 22_000, weights=table.weight[at]) for k, at in parts.items()
    }
    assert dict(zip(rows.group, rows.headcount, strict=True)) == pytest.approx(expected)
    assert rows.population[~rows.is_total].sum() == pytest.approx(built.tables.pop["XAA", 2018, "national"])
    assert list(built.workspace.estimates(PLAIN, by="hsize").group) == ["4", "Total"]


def test_imputed_draws_are_measured_one_by_one(built):
    table = built.surveys[PLAIN]
    draws = [table.assign(sim=1, welfare=1000.0), table.assign(sim=2, welfare=900_000.0)]
    built.replace_survey(PLAIN, pd.concat(draws))
    built.set_pfw(PLAIN, use_imputed=1)
    built.run()
    [row] = built.workspace.estimates(PLAIN).itertuples()
    assert (row.gini, row.headcount, row.observations) == pytest.approx((0, 0.5, 60), abs=1e-12)


def test_one_module_of_a_survey_is_preferred(built):
    built.add_survey(GROUPS.replace("GROUP", "ALL"))
    built.add_survey(GROUPS.replace("GROUP", "BIN"))
    built.run()
    rows = built.workspace.estimates(countries="XAC")
    assert list(rows.pip_id.str[17:][rows.preferred]) == ["BIN"] and len(rows) == 3
    assert not built.workspace.estimates(GROUPS_ID).preferred[0]
    assert len(built.workspace.estimates(countries="XAC", preferred_only=True)) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"countries": "XAZ"}, "no output is from XAZ"),
        ({"years": "2018-2010"}, "not a year"),
        ({"surveys": PLAIN_ID[:-1]}, f"Did you mean {PLAIN_ID}"),
        ({"by": "gendr"}, "Did you mean gender"),
        ({"by": "hhid"}, "single records"),
        ({"by": "welfare"}, "single records"),
        ({"ppp_year": 2021}, "no 2021 PPP"),
        ({"ppp_year": "2017"}, "should be a year"),
    ],
)
def test_bad_options_name_their_cause(template, options, message):
    with pytest.raises(UsageError, match=message):
        template.workspace.estimates(**options)


def test_a_failed_survey_gives_no_old_figures(built):
    built.remove_cpi(PLAIN)
    built.run()
    with pytest.warns(UserWarning, match=f"left out: {PLAIN}"):
        assert PLAIN_ID not in set(built.workspace.estimates().pip_id)
    with pytest.raises(NotBuiltError, match="has no row"):
        built.workspace.estimates(PLAIN_ID)


def test_configured_lines_open_no_file_and_others_are_computed_on_request(built, monkeypatch):
    first, opened, read = built.workspace.estimates(), [], Artifacts.copy
    built.set_pop("XAA", 2018, 123)  # It changes no table of the store.
    built.run()
    monkeypatch.setattr(Artifacts, "copy", lambda self, a: opened.append(a.path) or read(self, a))
    second = built.workspace.estimates()
    assert opened == [] and second.population[0] == 123
    pd.testing.assert_frame_equal(second[1:], first[1:], check_exact=True)
    both = built.workspace.estimates(PLAIN, lines=[6.85, 10])
    assert {PLAIN_ID in path for path in opened} == {True} and both.headcount[0] == second.headcount[0]


def test_rows_are_never_older_than_the_metadata(built):
    built.set_pop("XAA", 2018, 123)
    built.workspace.run(only="metadata")
    assert built.workspace.estimates(PLAIN).population[0] == 123
