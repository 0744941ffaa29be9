"""Whose the amounts are, and their negative, missing and zero values."""

import numpy as np
import pytest

from pip_assets_tests.ingest.doubts.surveys import (
    PER_HOUSEHOLD,
    PER_PERSON,
    PERSONS,
    asked,
    examined,
    homes,
    per_head,
    persons,
    settled,
)
from pip_assets_tests.support.delivered_survey import ROSTER, deliver

PEOPLE = persons(homes())


def test_personal_incomes_are_added_up_without_a_scale(tmp_path):
    assert list(settled(tmp_path, PEOPLE, welfare=PER_PERSON, **PERSONS).welfare) == pytest.approx(
        per_head(PEOPLE)
    )


def test_personal_incomes_in_a_roster_are_added_up(tmp_path):
    deliver(tmp_path, "roster.csv", PEOPLE[["code", "line", "pay"]])
    table = settled(tmp_path, homes(), welfare=PER_PERSON, tables=ROSTER, columns=None)
    assert list(table.welfare) == pytest.approx(per_head(PEOPLE))
    assert table.hhid.nunique() == 300


def test_amounts_per_head_stay_though_only_adults_are_listed(tmp_path):
    adults = PEOPLE.assign(pay=per_head(PEOPLE)).query("line <= 2")
    table = settled(tmp_path, adults, welfare=PER_PERSON, columns=PERSONS["columns"])
    assert list(table.welfare) == pytest.approx(per_head(adults))


def test_amounts_per_head_that_only_adults_have_count_for_everyone(tmp_path):
    frame = PEOPLE.assign(pay=np.where(PEOPLE.line <= 2, per_head(PEOPLE), np.nan))
    assert list(settled(tmp_path, frame, welfare=PER_PERSON, **PERSONS).welfare) == pytest.approx(
        per_head(PEOPLE)
    )


@pytest.mark.parametrize("others", [0, np.nan])
def test_a_household_s_part_on_its_head_s_row_counts_whole(tmp_path, others):
    frame = PEOPLE.assign(rent=np.where(PEOPLE.line == 1, 500, others))
    keys = PER_PERSON | {"column": ["pay", "rent"], "household_parts": "rent"}
    table = settled(tmp_path, frame, welfare=keys, **PERSONS)
    assert list(table.welfare) == pytest.approx(list((frame.spend + 500) / frame["size"]))


def test_the_answer_about_one_deflator_keeps_the_others(tmp_path):
    keys = PER_HOUSEHOLD | {"divide_by": ["cpi", "space"]}
    (doubt,) = examined(tmp_path, homes().assign(cpi=125, space=1.1), welfare=keys).doubts
    assert doubt.answers[0].setting == "welfare.divide_by: [{column: cpi, base: 100}, {column: space}]"


def test_members_keep_their_own_amounts_if_that_is_stated(tmp_path):
    keys = PER_PERSON | {"pooled": False, "real_values": 0}
    assert list(settled(tmp_path, PEOPLE, welfare=keys, **PERSONS).welfare) == pytest.approx(list(PEOPLE.pay))


def test_amounts_that_differ_in_some_households_are_asked_about(tmp_path):
    frame = PEOPLE.assign(pay=np.where(PEOPLE.code % 5, per_head(PEOPLE), PEOPLE.pay + 1))
    assert asked(tmp_path, frame, welfare=PER_PERSON, **PERSONS) == ["welfare.pooled"]
    assert asked(tmp_path, frame, welfare=PER_PERSON | {"pooled": True}, **PERSONS) == []


def test_personal_incomes_called_a_household_s_are_asked_about(tmp_path):
    assert "welfare.per" in asked(tmp_path, PEOPLE, welfare=PER_PERSON | {"per": "household"}, **PERSONS)


def test_a_household_s_amount_and_size_on_its_head_s_row_count_for_everyone(tmp_path):
    frame = PEOPLE.copy()
    frame.loc[frame.line > 1, ["spend", "size"]] = np.nan
    assert list(settled(tmp_path, frame, columns=PERSONS["columns"]).welfare) == pytest.approx(
        per_head(PEOPLE)
    )


def test_blanks_for_members_who_earn_nothing_are_asked_about(tmp_path):
    frame = PEOPLE.assign(pay=PEOPLE.spend.where(PEOPLE.line == 1))
    assert asked(tmp_path, frame, welfare=PER_PERSON, **PERSONS) == ["welfare.missing_part"]
    table = settled(tmp_path, frame, welfare=PER_PERSON | {"missing_part": "zero"}, **PERSONS)
    assert list(table.welfare) == pytest.approx(per_head(PEOPLE))


def test_a_household_s_part_beside_personal_ones_counts_once(tmp_path):
    frame, keys = PEOPLE.assign(rent=100 + PEOPLE.code), PER_PERSON | {"column": ["pay", "rent"]}
    assert asked(tmp_path, frame, welfare=keys, **PERSONS) == ["welfare.household_parts"]
    table = settled(tmp_path, frame, welfare=keys | {"household_parts": "rent"}, **PERSONS)
    assert list(table.welfare) == pytest.approx(list((frame.spend + frame.rent) / frame["size"]))
    assert asked(tmp_path, frame, welfare=keys | {"household_parts": []}, **PERSONS) == []


@pytest.mark.parametrize(
    ("change", "key", "answers"),
    [
        (lambda f: f.assign(spend=f.spend.where(f.code != 7, -250)), "negative", ["keep", "zero", "drop"]),
        (lambda f: f.assign(rest=f.rest.where(f.code != 7)), "missing_part", ["zero", "drop"]),
        (lambda f: f.assign(spend=f.spend.where(f.code % 5 > 0, 0)), "real_values", [0, "all"]),
    ],
)
def test_a_stated_answer_is_not_asked_for_again(tmp_path, change, key, answers):
    frame, keys = change(homes().assign(rest=0)), PER_HOUSEHOLD | {"column": ["spend", "rest"]}
    assert asked(tmp_path, frame, welfare=keys) == [f"welfare.{key}"]
    assert [asked(tmp_path, frame, welfare=keys | {key: answer}) for answer in answers] == [[]] * len(answers)


def test_a_member_s_loss_in_a_household_with_an_income_is_no_question(tmp_path):
    frame = PEOPLE.assign(pay=PEOPLE.pay.where(PEOPLE.line != 3, -12.5))
    assert asked(tmp_path, frame, welfare=PER_PERSON, **PERSONS) == []


def test_personal_incomes_with_nothing_to_say_who_lives_together_stop(tmp_path):
    keys = {"household_size": None, "columns": None, "weight": {"column": "wt", "per": "person"}}
    assert asked(tmp_path, PEOPLE, welfare=PER_PERSON, **keys)[0] == "columns.hhid"


@pytest.mark.parametrize(("base", "factor"), [(100, 0.8), (1, 0.008)])
def test_an_index_of_100_stops_until_its_base_is_stated(tmp_path, base, factor):
    frame = homes().assign(cpi=125)
    assert asked(tmp_path, frame, welfare=PER_HOUSEHOLD | {"divide_by": "cpi"}) == ["welfare.divide_by"]
    table = settled(tmp_path, frame, welfare=PER_HOUSEHOLD | {"divide_by": {"column": "cpi", "base": base}})
    assert list(table.welfare / factor) == pytest.approx(per_head(frame))
