import math

import numpy as np
import pytest

from pip_assets import Workspace
from pip_assets.analysis.diff.sampling import compared
from pip_assets.estimates.query import EstimateWithErrors
from pip_assets_tests.support.command import command
from pip_assets_tests.support.sampling import clustered, standard_error
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

OLD, NEW = (f"XAA_{year}_HBS_V01_M_V01_A_GMD_GPWG" for year in (2015, 2018))


def build(root, level):
    builder, tables = WorkspaceBuilder(root), [clustered(OLD, 1), clustered(NEW, 2, level)]
    builder.set_config("estimates.lines", [20_000 / 365])
    for survey_id, table in zip((OLD, NEW), tables, strict=True):
        builder.add_survey(survey_id, table)
        builder.set_cpi(survey_id, 1.0)
        builder.set_ppp("XAA", 1.0)
        Workspace(root).run()
    return builder, tables


@pytest.mark.parametrize(("level", "exceeds"), [(1.0, False), (1.7, True)])
def test_a_new_survey_is_judged_against_the_one_before(tmp_path, level, exceeds):
    _, tables = build(tmp_path, level)
    change = next(each for each in Workspace(tmp_path).diff().sampling if each.measure == "headcount")
    poor = [(table.welfare < 20_000).astype(float) for table in tables]
    rates = [np.average(own, weights=table.weight) for own, table in zip(poor, tables, strict=True)]
    assert [change.old, change.new] == pytest.approx(rates)
    assert change.se == pytest.approx(math.hypot(*map(standard_error, tables, poor)))
    assert change.margin == pytest.approx(1.993464 * change.se)  # Student's t with 72 degrees of freedom.
    assert change.exceeds_sampling_error is exceeds
    assert f"{100 * change.margin:.2f}{'yes' if exceeds else 'no'}" in command(tmp_path, "diff").out.replace(
        " ", ""
    )
    said = f"{'beyond' if exceeds else 'within'} its sampling error (±{100 * change.margin:.2f})"
    assert said in Workspace(tmp_path).report().read_text("utf-8")


def test_a_revised_file_is_set_against_its_own_error_and_a_new_price_is_not(tmp_path):
    builder, (_, table) = build(tmp_path, 1.0)
    builder.replace_survey(NEW, revised := table.assign(welfare=table.welfare * 1.01))
    workspace = Workspace(tmp_path)
    workspace.run()
    change = next(each for each in workspace.diff().sampling if each.measure == "mean_ppp")
    assert (change.is_revision, change.exceeds_sampling_error) == (True, False)
    assert change.se == pytest.approx(standard_error(revised, revised.welfare / 365))
    builder.set_cpi(NEW, 1.5)
    workspace.run()
    assert workspace.diff().sampling == []


def test_surveys_that_cannot_be_compared_are_not(tmp_path):
    builder, _ = build(tmp_path, 1.7)
    builder.set_pfw(OLD, comparability=1)
    builder.set_pfw(NEW, comparability=2)
    assert Workspace(tmp_path).diff().sampling == []


@pytest.mark.parametrize(("degrees", "t"), [((2.5, 500), 3.574655), ((0, 500), None)])
def test_a_margin_rests_on_the_degrees_of_the_survey_that_makes_its_error(degrees, t):
    known = {"reporting_level": "national", "observations": 1, "poverty_line": 1, "line_unit": "ppp_per_day"}
    old, new = (
        EstimateWithErrors(**known, headcount=0.4, headcount_se=error, headcount_df=own)
        for error, own in zip((0.1, 1e-6), degrees, strict=True)
    )
    assert [change.margin for change in compared(old, new)] == ([pytest.approx(t / 10)] if t else [])
