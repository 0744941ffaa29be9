"""When one of these fails, results have changed: raise the version, and only then change the expectation."""

import hashlib
import io
import json
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pip_assets.formats.hashing import content_hash
from pip_assets.formats.parquet import from_parquet, to_parquet
from pip_assets.formats.versions import READER_VERSION, WRITER_VERSION
from pip_assets_tests.formats.stata.dta_bytes import READERS, survey
from pip_assets_tests.support.stata import read_stata

STORED = pa.table(
    {
        "age": pa.array([34, None, 7], pa.int16()),
        "welfare": [1.5, float("nan"), -0.0],
        "hhid": ["é", None, "ab"],
        "head": [True, False, True],
        "area": pa.DictionaryArray.from_arrays(pa.array([1, 0, 1], pa.int8()), ["urban", "rural"]),
        "unasked": pa.nulls(3, pa.float32()),
    }
)


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("release", [113, 114, 115, 117, 118, 119])
def test_reader_version_1(release, order, reader):
    expected = {
        "urban": pa.array([0, 1, None], pa.int8()),
        "age": pa.array([34, None, -32767], pa.int16()),
        "psu": pa.array([987654, 2147483620, None], pa.int32()),
        "weight": pa.array([1.5, None, -0.25], pa.float32()),
        "welfare": pa.array([None, 987654.321, 0.0], pa.float64()),
        "hhid": ["SECRET001", "a", " Café"],
    } | ({"remark": ["SECRET remark", "", "x" * 40]} if release >= 117 else {})
    assert READER_VERSION == 1
    assert read_stata(survey(release, order), "a.dta", reader=reader) == pa.table(expected)


def test_writer_version_1_content_hash():
    second_is_null = sha256(bytes([0b101]))
    categories = ["string", None, sha256(struct.pack("<2i", 5, 5)), sha256(b"urbanrural")]
    columns = [
        ["age", ["int16", second_is_null, sha256(struct.pack("<3h", 34, 0, 7))]],
        ["welfare", ["double", None, sha256(struct.pack("<dQd", 1.5, 0x7FF8 << 48, -0.0))]],
        ["hhid", ["string", second_is_null, sha256(struct.pack("<2i", 2, 2)), sha256("éab".encode())]],
        ["head", ["bool", None, sha256(bytes([0b101]))]],
        ["area", ["dictionary", False, categories, ["int8", None, sha256(bytes([1, 0, 1]))]]],
        ["unasked", ["float", 3]],
    ]
    assert WRITER_VERSION == 1
    assert content_hash(STORED) == sha256(json.dumps([3, columns]).encode())


def test_writer_version_1_is_plain_parquet_that_states_its_version():
    data = to_parquet(STORED)
    plain = pq.read_table(io.BytesIO(data))
    assert plain.schema.metadata == {b"pip_assets.writer_version": b"1"}
    assert content_hash(plain) == content_hash(from_parquet(data)) == content_hash(STORED)
