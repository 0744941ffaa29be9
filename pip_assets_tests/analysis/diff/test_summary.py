"""The summary, the choice of years and the CSV file."""

import pandas as pd
import pytest

from pip_assets.model.errors import UsageError
from pip_assets_tests.analysis.varied import AREAS, AREAS_ID, GROUPS, GROUPS_ID, PLAIN, PLAIN_ID
from pip_assets_tests.support.command import command


def poor(built):
    rows = built.workspace.estimates().query("reporting_level == 'national'").set_index("pip_id")
    return rows.headcount * rows.population


def revise(built):
    built.set_cpi(PLAIN, built.cpi(PLAIN) * 2)
    built.set_cpi(AREAS, built.cpi(AREAS, level="rural") / 3, level="rural")
    built.workspace.decide(GROUPS, "withhold", reason="Embargo", author="ana")
    built.run()


def test_people_are_counted_once_and_countries_ranked(built):
    before = poor(built)
    revise(built)
    moved, summary = poor(built) - before, built.workspace.diff().summary
    assert moved[PLAIN_ID] > 0 > moved[AREAS_ID]
    assert (summary.changed, summary.added, summary.removed, summary.withheld) == (3, 0, 1, 1)
    assert summary.people == pytest.approx(moved.sum()) == summary.growth + summary.redistribution
    assert summary.causes == {"cpi": pytest.approx(moved.sum())}
    assert summary.poor_removed == pytest.approx(before[GROUPS_ID])
    sizes = {"XAA": moved[PLAIN_ID], "XAB": -moved[AREAS_ID], "XAC": before[GROUPS_ID]}
    assert [each.country_code for each in summary.countries] == sorted(sizes, key=sizes.get, reverse=True)
    assert built.workspace.diff(measures="gini").summary.people is None


def test_years_and_csv(built, tmp_path):
    revise(built)
    path = tmp_path / "changes.csv"
    screen = command(built.root, "diff", "--years", "1990-1999,2018", "--csv", str(path)).out
    assert screen.splitlines()[1].startswith("1 row changed, 0 added, 1 removed.")
    rows = pd.read_csv(path).query("measure == 'mean_ppp'").set_index("pip_id")
    assert rows.change.to_dict() == {PLAIN_ID: "changed", GROUPS_ID: "removed"}
    assert rows.due_to_cpi[PLAIN_ID] == pytest.approx(-rows.old[PLAIN_ID] / 2)
    assert rows.withheld[GROUPS_ID] and "by ana" in rows.reason[GROUPS_ID]


@pytest.mark.parametrize(
    ("name", "words"), [("auxiliary/cpi.csv", "auxiliary tables"), ("a.xlsx", "end in .csv")]
)
def test_the_csv_file_overwrites_no_input(built, name, words):
    with pytest.raises(UsageError, match=words):
        built.workspace.what_if(withhold=PLAIN, csv=built.root / name)
