"""A run that succeeds still says what its user would want to know."""

import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT, SECOND, two_surveys
from pip_assets_tests.support.workspace_builder import survey_table


@pytest.fixture
def builder(tmp_path):
    builder = two_surveys(tmp_path)
    assert Workspace(tmp_path).run().warnings == []
    return builder


def test_a_retirement_is_told_once(builder):
    builder.remove_survey(FIRST)
    told = command(builder.root, "run").out
    assert f"Retired: {FIRST_OUTPUT}." in told and "Nothing to do" not in told
    assert "Nothing to do" in command(builder.root, "run").out


def test_an_invalid_survey_is_named(builder):
    builder.replace_survey(SECOND, survey_table(SECOND).assign(welfare=[None] * 15 + [9000.0] * 5))
    assert f"Invalid: {SECOND}." in command(builder.root, "run").out


def test_a_warning_of_cleaning_is_counted_by_the_run_and_listed_by_findings(builder):
    builder.replace_survey(FIRST, survey_table(FIRST).assign(sim=[1, 2] * 10))
    assert f"Built with warnings: {FIRST_OUTPUT}." in command(builder.root, "run").out
    assert "sim has 2 draws, which are pooled" in command(builder.root, "findings", FIRST).out


def test_the_loss_of_the_configured_years_cpi_is_told_and_blames_no_ppp(builder):
    builder.set_cpi(FIRST, None)
    nodes = Workspace(builder.root).plan().nodes
    assert [[reason.reason for reason in node.reasons] for node in nodes] == [["aux_cpi_changed"]] * 2
    assert f"Without 2017 PPP dollars: {FIRST_OUTPUT}." in command(builder.root, "run").out
