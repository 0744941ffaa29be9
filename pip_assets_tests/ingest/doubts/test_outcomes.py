"""What each answer is said to give."""

import re

import numpy as np
import pytest

from pip_assets_tests.ingest.doubts.surveys import examined, homes


def with_losses(households):
    frame = homes()
    frame.loc[: households - 1, "spend"] = -4321 - 17 * np.arange(households)
    return frame


def test_the_figures_are_those_of_each_answer(tmp_path):
    frame = with_losses(30)
    (doubt,) = examined(tmp_path, frame).doubts
    kept = {"keep": frame, "zero": frame.assign(spend=frame.spend.clip(0)), "drop": frame[30:]}
    for answer in doubt.answers:
        rows = kept[answer.setting.split()[1]]
        people, each = (rows.wt * rows["size"]).to_numpy(), (rows.spend / rows["size"]).to_numpy()
        mean = np.average(each, weights=people)
        gini = people @ np.abs(each[:, None] - each) @ people / people.sum() ** 2 / mean / 2
        shown = [float(text.replace(",", "")) for text in re.findall(r"\d[\d,.]*", answer.gives)]
        assert shown == pytest.approx([people.sum(), mean, gini], rel=0.005)


def test_answers_that_differ_in_a_few_households_get_no_figures(tmp_path):
    (doubt,) = examined(tmp_path, with_losses(9)).doubts
    assert [answer.gives for answer in doubt.answers] == [""] * 3 and "4321" not in str(doubt)


def test_a_mean_that_one_household_makes_is_not_shown(tmp_path):
    frame = with_losses(30)
    frame.loc[100, "spend"] = 7.3e9
    (doubt,) = examined(tmp_path, frame).doubts
    assert not any("mean" in answer.gives for answer in doubt.answers)
