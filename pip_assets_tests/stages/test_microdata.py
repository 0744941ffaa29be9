from math import inf, nan

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pip_assets_tests.stages.surveys import cleaned, column, findings, households, refusal


@pytest.mark.parametrize("module", ["GPWG", "ALL", "HIST", "BIN"])
def test_welfare_becomes_daily_and_sorted_and_household_size_leaves_weights_alone(module):
    output = cleaned(households(welfare=[730, 0, 365], weight=[1, 2, 3], hsize=[4, 5, 6]), module)
    assert column(output, "welfare") == [0, 1, 2]
    assert column(output, "weight") == [2, 3, 1]
    assert column(output, "hsize") == [5, 6, 4]
    assert output.facts.distribution_type == "micro"


def test_each_dropped_row_is_counted_once_with_its_share_of_the_weight():
    table = households(welfare=[365, None, nan, -1, 5, 5, 5, None], weight=[4, 1, 2, 3, None, 0, -2, None])
    facts = cleaned(table).facts
    assert (facts.rows_read, facts.rows) == (8, 1)
    assert [(drop.reason, drop.rows, drop.weight_share) for drop in facts.dropped] == [
        ("missing welfare", 3, 3 / 10),
        ("negative welfare", 1, 3 / 10),
        ("missing weight", 1, 0),
        ("zero weight", 1, 0),
        ("negative weight", 1, 0),
    ]


@given(st.lists(st.tuples(st.sampled_from([None, -1, 0, 1, 2, 2.5, 900]), st.sampled_from([None, 0, 1, 7]))))
def test_records_stay_whole_and_ties_keep_the_files_order(records):
    records = [(welfare, weight, str(row)) for row, (welfare, weight) in enumerate([*records, (2, 1)])]
    whole = pa.table(dict(zip(("welfare", "weight", "hhid"), zip(*records, strict=True), strict=True)))
    output = cleaned(pa.concat_tables([whole.slice(0, 1), whole.slice(1)]))
    kept = sorted((r for r in records if r[0] is not None and r[0] >= 0 and r[1]), key=lambda r: r[0])
    found = zip(*(column(output, name) for name in ("welfare", "weight", "hhid")), strict=True)
    assert list(found) == [(welfare / 365, weight, hhid) for welfare, weight, hhid in kept]


@pytest.mark.parametrize(
    ("columns", "source", "weights"),
    [
        ({"weight": None, "weight_p": [2, 3], "weight_h": [8, 9]}, "weight_p", [2, 3]),
        ({"weight": None, "weight_h": [8, 9]}, "weight_h", [8, 9]),
        ({"weight": [nan, None], "weight_p": [".", ""], "weight_h": [8, 9]}, "weight_h", [8, 9]),
        ({"weight": None}, "1/rows", [0.5, 0.5]),
    ],
)
def test_a_substitute_weight_is_recorded(columns, source, weights):
    output = cleaned(households(**columns))
    assert (output.facts.weight_source, column(output, "weight")) == (source, weights)
    assert [finding.code for finding in output.facts.findings] == ["weight_fallback"]


def test_numbers_stored_as_text_are_read():
    output = cleaned(households(welfare=[" 365 ", "+7.3E2", "1095.", ".", ".a", "NA", "", None]))
    assert column(output, "welfare") == [1, 2, 3]
    assert findings(output) == [("text_as_number", "welfare", None)]


@pytest.mark.parametrize("kind", [pa.int16(), pa.int32(), pa.float32(), pa.large_string()])
def test_the_storage_type_does_not_matter(kind):
    table = households(welfare=pa.array([1000, None]).cast(kind), weight=pa.array([3, 4]).cast(kind))
    assert cleaned(table).table.select([0, 1]).to_pylist() == [{"welfare": 1000 / 365, "weight": 3}]


@pytest.mark.parametrize(
    ("columns", "error_type", "cause"),
    [
        ({"welfare": ["7,431", "5"]}, "not_numeric", "welfare is text, and 1 row cannot be read"),
        ({"weight": ["7431 kg", "5"]}, "not_numeric", "weight is text, and 1 row cannot be read"),
        ({"welfare": [inf, 7431]}, "not_finite", "welfare is infinite in 1 row"),
        ({"welfare": ["1e999", "7431"]}, "not_finite", "welfare is infinite in 1 row"),
        ({"weight": [inf, inf]}, "not_finite", "weight is infinite in 2 rows"),
        ({"weight": [1e308, 1e308]}, "not_finite", "weight is too large"),
        ({"welfare": [None, None]}, "no_rows", "missing welfare in 2 rows"),
        ({"weight": [nan, nan]}, "no_rows", "missing weight in 2 rows"),
    ],
)
def test_unusable_amounts_are_refused_without_showing_one(columns, error_type, cause):
    message = refusal(error_type, cleaned, households(**columns))
    assert cause in message
    assert "431" not in message


def test_subnational_levels_move_down_only_below_a_plain_one():
    output = cleaned(households(subnatid=["top"], subnatid1=["middle"], subnatid2=["low"]))
    assert [column(output, f"subnatid{level}") for level in (1, 2, 3)] == [["top"], ["middle"], ["low"]]
    assert column(cleaned(households(subnatid1=["top"])), "subnatid1") == ["top"]


def test_columns_have_one_order_whatever_the_files():
    table = households(pid=[1], male=[1], hhid=[1], educy=[3], welfarenom=[9], other=[0])
    expected = ("welfare", "weight", "area", "educy", "gender", "hhid", "pid", "welfarenom", "wquintile")
    assert cleaned(table).facts.columns == expected
    assert cleaned(table.select(table.column_names[::-1])).table == cleaned(table).table


@pytest.mark.parametrize("name", ["sim", "imputation_id"])
def test_an_imputed_survey_keeps_its_draws(name):
    output = cleaned(households(**{name: [1, 2]}), imputed=True)
    assert (output.facts.distribution_type, column(output, "imputation_id")) == ("imputed", [1, 2])
    assert findings(output) == []


def test_draws_that_disagree_with_the_framework_are_reported():
    assert findings(cleaned(households(sim=[1, 2]))) == [("pooled_draws", "sim", None)]
    assert findings(cleaned(households(), imputed=True)) == [("no_imputation_id", "imputation_id", None)]
    assert "1 row" in refusal("missing_imputation_id", cleaned, households(sim=[1, None]), imputed=True)
