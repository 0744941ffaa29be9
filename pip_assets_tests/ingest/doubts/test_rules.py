"""The list as a whole: quiet on clean files, and everything at once on others."""

import numpy as np
import pytest
import yaml

from pip_assets_tests.ingest.doubts.surveys import PER_PERSON, PERSONS, asked, homes, persons
from pip_assets_tests.support.command import command
from pip_assets_tests.support.delivered_survey import SURVEY_ID, deliver
from pip_assets_tests.support.own_survey import OwnSurvey

KEYS = ["same_households", "welfare.missing_values", "welfare.negative", "weight.column", "weight.stacked"]


@pytest.mark.parametrize("seed", range(12))
def test_a_clean_survey_raises_no_question(tmp_path, seed):
    random = np.random.default_rng(seed)
    frame = homes(int(random.choice([60, 500, 4000])), seed)
    step = random.choice([0.01, 1, 50])
    frame["spend"] = (frame.spend * 10.0 ** random.integers(-1, 4) / step).round() * step
    frame["spend"] = frame.spend.mask(random.random(len(frame)) < 0.02, 0)
    assert asked(tmp_path, frame, design={"psu": "ea"}) == []
    assert asked(tmp_path, frame, columns=None) == []
    assert asked(tmp_path, persons(frame), **PERSONS) == []
    assert asked(tmp_path, persons(frame), welfare=PER_PERSON, **PERSONS) == []


@pytest.fixture
def troubled(tmp_path):
    """Two quarters of one panel, with a code, losses and households that did not answer."""
    own, frame = OwnSurvey(tmp_path), homes().rename(columns={"code": "hhid", "spend": "income"})
    frame = frame.drop(columns=["ea", "number"]).assign(pondih=frame.wt.mask(frame.hhid > 280, 0))
    frame["income"] = np.select(
        [frame.hhid > 280, frame.hhid <= 12, frame.hhid <= 24], [0, 9999999, -100 - frame.hhid], frame.income
    )
    for name in ("q1.csv", "q2.csv"):
        deliver(tmp_path, name, frame.assign(wt=frame.wt + (name == "q2.csv")))
    own.explore("q1.csv", "q2.csv")
    return own


def described(own, answered):
    welfare, weight = (
        {"column": "income", "period": "year", "per": "household"},
        {"column": "wt", "per": "household"},
    )
    if answered:
        welfare |= {"missing_values": [9999999], "negative": "zero"}
        weight |= {"column": "pondih", "stacked": "average"}
    files = ["deliveries/q1.csv", "deliveries/q2.csv"]
    own.describe(
        survey_id=SURVEY_ID,
        current_file=files,
        welfare=welfare,
        weight=weight,
        household_size="size",
        columns={"hhid": "hhid"},
        same_households=answered or None,
    )


def test_validate_the_scaffold_and_run_ask_everything_in_one_pass(troubled):
    described(troubled, answered=False)
    checked = troubled.workspace.validate_dataset("budget")
    found = [each for each in checked.findings if each.code == "open_question"]
    assert [each.key for each in found] == KEYS and not checked.valid
    assert troubled.workspace.scaffold_dataset("budget").questions == [each.message for each in found]
    ended = command(troubled.root, "run")
    assert ended.status == 1 and all(f"`{key}: " in ended.out + ended.err for key in KEYS)

    described(troubled, answered=True)
    assert troubled.workspace.validate_dataset("budget").valid
    assert not [
        row
        for row in troubled.workspace.questions()
        if row["context"].startswith("`") and row["status"] == "open"
    ]
    assert command(troubled.root, "run").status == 0


def test_a_first_draft_has_a_todo_for_each_question_and_takes_the_answers(troubled):
    result = troubled.workspace.scaffold_dataset("budget", survey_id=SURVEY_ID)
    assert set(KEYS) <= set(result.todo)
    assert "Gini" not in troubled.file.read_text("utf-8")  # The period and unit are not known yet.
    assert troubled.workspace.scaffold_dataset("budget").outcome == "unchanged"
    troubled.edit_question("How are losses", answer="Keep", status="answered")
    troubled.edit_question("the same households", answer="yes", status="answered")
    troubled.workspace.scaffold_dataset("budget")
    values = yaml.safe_load(troubled.file.read_text("utf-8"))
    assert (values["welfare"]["negative"], values["same_households"]) == ("keep", True)


def test_wontfix_settles_no_question(troubled):
    described(troubled, answered=False)
    troubled.workspace.validate_dataset("budget")
    troubled.edit_question("How are losses", status="wontfix")
    findings = troubled.workspace.validate_dataset("budget").findings
    assert ("error", "welfare.negative") in [(each.severity, each.key) for each in findings]
