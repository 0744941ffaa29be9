from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pip_assets.formats.hashing import content_hash
from pip_assets.model.errors import UsageError
from pip_assets_tests.formats.tables import split, tables


def column_hash(column):
    return content_hash(pa.table({"x": column}))


@settings(max_examples=150)
@given(tables(), st.integers(0, 20))
def test_chunks_slices_and_metadata_do_not_count(table, row):
    sliced = pa.concat_tables([table, table]).combine_chunks().slice(len(table))
    described = table.replace_schema_metadata({"by": "someone"})
    assert len({content_hash(same) for same in (table, split(table, row), sliced, described)}) == 1


def test_what_lies_under_a_null_and_the_bits_of_a_nan_do_not_count():
    mask = np.array([False, True])
    assert column_hash(pa.array(np.array([1, 5]), mask=mask)) == column_hash([1, None])
    other_nan = np.array([0xFFF8000000000001], np.uint64).view(np.float64)
    assert column_hash(pa.array(other_nan)) == column_hash([float("nan")])


def test_any_difference_in_a_value_or_type_counts():
    columns = [
        *([1, 2], [2, 1], [1, None], [None, 1], [1, 0], [1], pa.array([1, 2], pa.int8()), [1.0, 2.0]),
        *([1.0, np.nextafter(2, 3)], [1.0, float("nan")], [1.0, None], [True, None], [True, False]),
        *(["ab", "c"], ["a", "bc"], ["a", ""], ["a", None], [None, "a"], [[1], [2]], [[1, 2], []]),
        *([[1, 2], None], [{"a": 1}], [{"b": 1}], pa.nulls(2), pa.nulls(2, pa.int8())),
        pa.DictionaryArray.from_arrays([0, 1], ["a", "b"]),
        pa.DictionaryArray.from_arrays([1, 0], ["b", "a"]),
        pa.DictionaryArray.from_arrays([0, 1], ["a", "b", "c"]),
    ]
    assert len(set(map(column_hash, columns))) == len(columns)


def test_names_and_the_order_of_columns_count():
    assert len({content_hash(pa.table([[1], [1]], list(names))) for names in ("ab", "ba", "aB")}) == 3


def test_the_last_row_of_a_long_column_counts_and_its_chunks_do_not():
    values = np.arange(200_003)
    table = pa.table({"x": pa.array(values, mask=values % 7 == 0)})
    assert content_hash(split(table, 70_001)) == content_hash(table)
    assert column_hash(values) != column_hash(np.append(values[:-1], 0))


def test_a_type_that_cannot_be_hashed_is_named():
    with pytest.raises(UsageError, match="decimal128"):
        column_hash([Decimal("1.5")])
