"""A row's unit decides whether its weight is multiplied by the household's size."""

import pandas as pd
import pytest

from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets_tests.support.delivered_survey import WEIGHTS, WELFARE, harmonised, households

MANY = pd.DataFrame(
    [{"code": n, "psu": n // 6, "size": 2 + n % 3, "wt": 10, "spend": 900 + 7 * n} for n in range(24)]
)
PEOPLE = 10 * 8 * (2 + 3 + 4)


def persons():
    rows = MANY.loc[MANY.index.repeat(MANY["size"])]
    return rows.assign(line=rows.groupby("code").cumcount() + 1).sample(frac=1, random_state=0)


def people(result):
    return sum(result.table["weight"].to_pylist())


@pytest.mark.parametrize("rules", [None, {"hsize": {"max": 30}}, {"size": {"max": 30}}])
def test_a_size_that_is_deleted_converts_nothing(tmp_path, rules):
    frame = households().assign(size=[999, 3, 1, 3])
    result = harmonised(tmp_path, frame, rules={"drop_out_of_bounds": True}, column_rules=rules)
    assert result.table["welfare"].to_pylist() == [None, *WELFARE[1:]]
    assert result.table["weight"].to_pylist() == [None, *WEIGHTS[1:]]
    assert list(result.facts.dropped.values()) == [1]


@pytest.mark.parametrize(
    ("frame", "keys", "unit"),
    [
        (MANY.assign(head=1), {"columns": {"hhid": "code", "pid": "head"}}, "household"),
        (persons(), {"columns": None, "key_columns": None}, "person"),
    ],
)
def test_a_unit_that_the_sizes_contradict_is_refused_until_it_is_stated(tmp_path, frame, keys, unit):
    with pytest.raises(DeliveryError, match="`row_unit"):
        harmonised(tmp_path, frame, **keys)
    assert people(harmonised(tmp_path, frame, row_unit=unit, **keys)) == PEOPLE


def test_households_numbered_within_their_cluster_are_not_merged(tmp_path):
    frame = persons().assign(number=lambda rows: rows.code % 6)
    keys = {"household_size": None, "key_columns": None}
    columns = {"hhid": "number", "pid": "line"}
    with pytest.raises(DeliveryError, match=r"columns\.hhid"):
        harmonised(tmp_path, frame, columns=columns, **keys)
    result = harmonised(tmp_path, frame, columns=columns | {"psu": "psu"}, **keys)
    assert result.table["welfare"].to_pylist() == list(frame.spend * 12 / frame["size"])
