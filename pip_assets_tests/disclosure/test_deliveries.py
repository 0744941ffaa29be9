import pyarrow as pa

from pip_assets.disclosure.deliveries import ColumnValues
from pip_assets.disclosure.policy import Policy
from pip_assets_tests.support.own_survey import households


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


def test_identifying_columns_show_nothing_even_when_values_are_common(own):
    own.deliver(
        [row | {"HeadName": "Same Surname", "gps_lat": 12.25, "villageid": 4321} for row in households()]
    )
    page = own.explore().page.read_text("utf-8")
    assert (page.count("identifier, not shown"), page.count("personal, not shown")) == (2, 2)
    assert not any(value in page for value in ("Surname", "12.25", "4321"))


def test_a_name_or_telephone_number_is_never_proposed_as_a_key(own):
    own.deliver(
        [{"head_name": f"P{n}", "phone": 7000000 + n, "q1": f"Person {n}", "q2": f"A-{n}"} for n in range(70)]
    )
    assert own.explore().profile.tables[0].keys == [["q2"]]


def test_labels_stay_text_on_the_page(own):
    own.deliver([row | {"a|b": "<b>[x](http://127.0.0.1)"} for row in households()])
    page = own.explore().page.read_text("utf-8")
    assert r"| a\|b |" in page
    assert r"\<b\>\[x\](http\://127.0.0.1) (120)" in page
