"""The units of a column of lines, in `dataset validate` and `estimates` alike."""

import numpy as np
import pytest

from pip_assets_tests.ingest.doubts.surveys import PER_HOUSEHOLD, examined, homes
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import OwnSurvey

HOMES, LINE = homes(), 1560.12
RATE = np.average(HOMES.spend / HOMES["size"] < LINE, weights=HOMES.wt * HOMES["size"])


def tried(root, line, **keys):
    OwnSurvey(root)
    doubts = examined(root, HOMES.assign(pline=line), cpi=None, **keys).doubts
    assert command(root, "run").status == 0
    return doubts, command(root, "estimates", "--line-column", "pline", "--json")


@pytest.mark.parametrize("line", [LINE, LINE * HOMES["size"]])
def test_the_data_settle_a_line_of_welfare_s_period(tmp_path, line):
    doubts, ended = tried(tmp_path, line)
    assert doubts == [] and ended.json[0]["headcount"] == pytest.approx(RATE)


@pytest.mark.parametrize(("period", "times"), [("day", 365), ("week", 365 / 7), ("month", 12)])
@pytest.mark.parametrize("per", ["person", "household"])
def test_a_line_of_another_period_stops_only_its_own_figures(tmp_path, period, times, per):
    line = LINE / times * (HOMES["size"] if per == "household" else 1)
    doubts, ended = tried(tmp_path, line)
    answer = f"`poverty_line: {{column: pline, period: {period}, per: {per}}}` makes {RATE:.0%} poor"
    assert ended.status and answer in ended.err and answer in str(doubts[0])
    doubts, ended = tried(tmp_path, line, poverty_line={"column": "PLINE", "period": period, "per": per})
    assert doubts == [] and ended.json[0]["headcount"] == pytest.approx(RATE)


def test_a_yearly_line_beside_monthly_welfare_stops(tmp_path):
    doubts, ended = tried(tmp_path, LINE * 12, welfare=PER_HOUSEHOLD | {"period": "month"})
    assert ended.status and [doubt.key for doubt in doubts] == ["poverty_line"]


def test_a_size_that_cleaning_blanks_does_not_hinder_a_line_per_person(tmp_path):
    OwnSurvey(tmp_path)
    frame = HOMES.assign(pline=LINE, each=HOMES.spend / HOMES["size"], size=HOMES["size"] * 0.9)
    examined(tmp_path, frame, cpi=None, welfare={"column": "each", "period": "year", "per": "person"})
    command(tmp_path, "run")
    (row,) = command(tmp_path, "estimates", "--line-column", "pline", "--json").json
    assert row["headcount"] == pytest.approx(RATE)


def test_stating_the_units_of_a_line_rebuilds_nothing(tmp_path):
    tried(tmp_path, LINE / 12)
    with (tmp_path / "datasets/lcs.yml").open("a") as file:
        file.write("poverty_line: [{column: [zext, pline], period: month, per: person}]\n")
    assert command(tmp_path, "estimates", "--line-column", "pline", "--json").json[0][
        "headcount"
    ] == pytest.approx(RATE)
