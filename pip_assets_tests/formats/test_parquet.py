import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pip_assets.formats.hashing import content_hash
from pip_assets.formats.parquet import from_parquet, to_parquet
from pip_assets.model.errors import CorruptFileError, NewerFormatError, UsageError
from pip_assets_tests.formats.tables import split, tables

TABLE = pa.table({"hhid": ["a", "b"], "welfare": [1.5, None], "age": pa.array([3, 4], pa.int8())})


@settings(max_examples=200)
@given(tables(), st.integers(0, 20))
def test_a_table_comes_back_the_same_and_chunks_do_not_change_the_bytes(table, row):
    data = to_parquet(table)
    restored = from_parquet(data)
    assert restored.schema == table.schema
    assert repr(restored.to_pydict()) == repr(table.to_pydict())  # Tells -0.0 from 0.0; NaN equals NaN.
    assert content_hash(restored) == content_hash(table)
    assert to_parquet(split(table, row)) == data


def test_a_table_of_many_pages_comes_back_the_same():
    generator = np.random.default_rng(0)
    rows = 150_000
    codes = generator.integers(0, 60_000, rows, np.int32)
    table = pa.table(
        {
            "age": pa.array(codes.astype(np.int8), mask=codes % 9 == 0),
            "code": generator.choice([0.0, -0.0, 1.0, np.nan], rows),
            "welfare": generator.lognormal(size=rows),
            "place": pa.DictionaryArray.from_arrays(codes, [f"place {code:020}" for code in range(60_001)]),
        }
    )
    assert content_hash(from_parquet(to_parquet(table))) == content_hash(table)


def test_columns_come_in_the_order_asked_for():
    data = to_parquet(TABLE)
    assert from_parquet(data, ["age", "hhid"]) == TABLE.select(["age", "hhid"])
    assert from_parquet(data, []).shape == (2, 0)
    with pytest.raises(UsageError, match="no column weight"):
        from_parquet(data, ["weight"])


def test_a_wide_table_keeps_every_column_in_its_place():
    wide = pa.table({name: [index] for index, name in enumerate(["a", "a.b", "A", *"zyxwvuts"])})
    assert from_parquet(to_parquet(wide)) == wide


def test_the_callers_metadata_is_kept_and_ours_is_hidden():
    restored = from_parquet(to_parquet(TABLE.replace_schema_metadata({"unit": "day"})))
    assert restored.schema.metadata == {b"unit": b"day"}


def test_the_footer_holds_no_minimum_or_maximum():
    group = pq.read_metadata(io.BytesIO(to_parquet(TABLE))).row_group(0)
    assert [group.column(index).is_stats_set for index in range(3)] == [False] * 3


@pytest.mark.parametrize("data", [b"", b"<html></html>", bytes(to_parquet(TABLE))[:-5]], ids=len)
def test_a_damaged_file_is_a_clear_error(data):
    with pytest.raises(CorruptFileError, match="cut off or damaged"):
        from_parquet(data)


def test_a_file_from_a_later_release_is_refused():
    file = io.BytesIO()
    pq.write_table(TABLE.replace_schema_metadata({"pip_assets.writer_version": "99"}), file)
    with pytest.raises(NewerFormatError, match=r"writer version 99.*Upgrade"):
        from_parquet(file.getvalue())


@pytest.mark.parametrize(("members", "codec"), [(1, "UNCOMPRESSED"), (4, "ZSTD")])
def test_amounts_are_compressed_only_where_a_households_members_share_them(members, codec):
    table = pa.table({"welfare": np.random.default_rng(0).lognormal(size=5000).repeat(members)})
    data = to_parquet(table)
    assert pq.ParquetFile(pa.BufferReader(data)).metadata.row_group(0).column(0).compression == codec
    assert from_parquet(data).equals(table)
