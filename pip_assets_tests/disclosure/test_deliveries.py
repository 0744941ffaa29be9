import pyarrow as pa

from pip_assets.disclosure.deliveries import ColumnValues
from pip_assets.disclosure.policy import Policy


def test_a_value_is_common_by_households_where_they_are_known():
    values = pa.array(["one family"] * 40 + ["shared"] * 10 + ["few"] * 9 + [None] * 30)
    homes = pa.array([0] * 40 + list(range(1, 50)))
    assert ColumnValues(Policy(10), homes).common(values) == {"shared": 10}
    assert ColumnValues(Policy(10), None).common(pa.array(["a"] * 29 + ["b"] * 30)) == {"b": 30}


def test_quartiles_are_rounded_and_need_many_households_beyond_them():
    amounts = pa.array(range(1001, 1202))
    assert ColumnValues(Policy(10), None).quartiles(amounts) == [1100, 1100, 1200]  # 1,051, 1,101 and 1,151.
    assert ColumnValues(Policy(10), None).quartiles(amounts[:100]) == []
    assert ColumnValues(Policy(10), pa.array([min(n, 140) for n in range(201)])).quartiles(amounts) == []


def test_a_total_that_one_household_dominates_is_not_shown():
    assert ColumnValues(Policy(10), None).total(pa.array([12.0] * 101)) == 1200
    assert ColumnValues(Policy(10), None).total(pa.array([12.0] * 100 + [5000.0])) is None
