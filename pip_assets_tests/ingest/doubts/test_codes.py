"""Codes that no label explains."""

import numpy as np
import pytest

from pip_assets_tests.ingest.doubts.surveys import (
    PER_HOUSEHOLD,
    PERSONS,
    asked,
    examined,
    homes,
    persons,
    settled,
)


def coded(column, code, households):
    frame = homes(2000).astype({column: float})
    frame.loc[: households - 1, column] = code
    return frame


@pytest.mark.parametrize(
    ("code", "households"),
    [
        (999999999, 1),
        (1000000000, 1),
        (9999998, 40),
        (999999.99, 2),
        (888888, 3),
        (9999, 12),
        (-9, 5),
        (-999, 1),
        (2147483647, 10),
    ],
)
def test_a_code_stops_until_it_is_missing_or_real(tmp_path, code, households):
    frame, keys = coded("spend", code, households), PER_HOUSEHOLD | {"negative": "keep"}
    (doubt,) = examined(tmp_path, frame, welfare=keys).doubts
    assert f"`welfare.missing_values: [{code}]`" in str(doubt)
    assert (
        settled(tmp_path, frame, welfare=keys | {"missing_values": code}).welfare.isna().sum() == households
    )
    assert settled(tmp_path, frame, welfare=keys | {"real_values": code}).welfare.notna().all()


@pytest.mark.parametrize(
    ("column", "code", "key"), [("size", 99, "household_size"), ("wt", 99999, "weight"), ("wt", -1, "weight")]
)
def test_a_code_in_a_size_or_weight_stops(tmp_path, column, code, key):
    assert f"{key}.missing_values" in asked(tmp_path, coded(column, code, 1))


@pytest.mark.parametrize(
    ("value", "households"), [(9999, 1), (999, 8), (10000, 200), (150000, 30), (5e7, 1), (1e5, 1)]
)
def test_round_heaps_top_codes_and_one_rich_household_are_amounts(tmp_path, value, households):
    assert asked(tmp_path, coded("spend", value, households)) == []


def test_one_large_family_is_no_heap(tmp_path):
    frame = homes(2000)
    frame.loc[0, ["spend", "size"]] = 9999, 9
    assert asked(tmp_path, persons(frame), **PERSONS) == []


def test_a_transfer_of_one_fixed_amount_is_no_code(tmp_path):
    frame = homes().assign(grant=np.arange(300) % 2 * 9999)
    assert asked(tmp_path, frame, welfare=PER_HOUSEHOLD | {"column": ["spend", "grant"]}) == []


def test_a_far_value_of_a_few_households_is_not_quoted(tmp_path):
    (doubt,) = examined(tmp_path, coded("spend", 73412345, 3)).doubts
    assert "`column_rules: {spend: {max: 10000000}}`" in str(doubt) and "734" not in str(doubt)


def test_codes_that_were_deflated_stop_until_a_bound_deletes_them(tmp_path):
    frame = homes(2000)
    frame.loc[:199, "spend"] = 9999993 / np.linspace(1.01, 1.2, 200)
    assert asked(tmp_path, frame) == ["welfare.real_values"]
    keys = {"column_rules": {"spend": {"max": 1000000}}, "rules": {"drop_out_of_bounds": True}}
    assert settled(tmp_path, frame, **keys).welfare.isna().sum() == 200


def test_two_codes_do_not_hide_each_other_and_an_answer_keeps_those_listed(tmp_path):
    frame = homes(2000)
    frame.loc[:299, "spend"] = [9999993, 9999994, -9] * 100
    (doubt,) = examined(tmp_path, frame, welfare=PER_HOUSEHOLD | {"missing_values": -9}).doubts
    assert doubt.answers[0].setting == "welfare.missing_values: [-9, 9999993, 9999994]"


def test_what_follows_from_a_code_is_asked_with_it(tmp_path):
    frame = persons(homes())
    frame.loc[frame.line == 3, "pay"] = -9
    welfare = {"column": "pay", "period": "year", "per": "person"}
    assert asked(tmp_path, frame, welfare=welfare, **PERSONS) == [
        "welfare.missing_values",
        "welfare.missing_part",
    ]
