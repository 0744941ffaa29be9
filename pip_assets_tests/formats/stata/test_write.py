import datetime
import io

import pyarrow as pa
import pyreadstat
import pytest

from pip_assets.formats.stata.read import read_stata
from pip_assets.formats.stata.write import stata_names, write_stata


def written(columns):
    file = io.BytesIO()
    write_stata(pa.table(columns), file)
    return file.getvalue()


def through_pyreadstat(columns):
    return pyreadstat.read_dta(io.BytesIO(written(columns)), output_format="dict")


@pytest.mark.parametrize(
    ("values", "stored"),
    [
        ([-127, 100, None], "int8"),
        ([101], "int16"),
        ([-128], "int16"),
        ([32741, None], "int32"),
        ([2147483621, None], "double"),
        ([2**53], "double"),
        ([True, None], "int8"),
        ([None, None], "int8"),
        (pa.array([0.5, None], pa.float32()), "float"),
        (pa.array([2.0**127], pa.float32()), "double"),
    ],
)
def test_a_number_never_lands_on_a_missing_code(values, stored):
    columns, metadata = through_pyreadstat({"x": values})
    assert columns["x"] == pa.array(values).to_pylist()
    assert metadata.readstat_variable_types["x"] == stored


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([2**53 + 1, None], ["9007199254740993", ""]),
        ([float("inf"), float("nan"), 1e308, -1e308, 1.0], [None, None, None, None, 1.0]),
        (["北京", None, "=1+1"], ["北京", "", "=1+1"]),
        (["é" * 3000, "a", None], ["é" * 3000, "a", ""]),
        (pa.nulls(2, pa.string()), ["", ""]),
        ([datetime.date(2019, 3, 1)], ["2019-03-01"]),
    ],
)
def test_values_that_need_care(values, expected):
    assert through_pyreadstat({"x": values})[0]["x"] == expected


def test_categories_become_value_labels():
    area = pa.chunked_array(
        [pa.array(part).dictionary_encode() for part in (["región", None], ["b", "región"])]
    )
    columns, metadata = through_pyreadstat({"area": area})
    assert columns["area"] == [1, None, 2, 1]
    assert metadata.variable_value_labels == {"area": {1: "región", 2: "b"}}


def test_too_many_categories_for_labels_become_text():
    places = [f"place {index:030}" for index in range(1000)]
    assert through_pyreadstat({"x": pa.array(places).dictionary_encode()})[0]["x"] == places


def test_names_are_made_legal_and_distinct_and_the_originals_kept_as_labels():
    originals = ["a b", "a_b", "2017", "if", "año", "x" * 33, "x" * 34, ""]
    expected = ["a_b_2", "a_b", "_2017", "if_", "año", "x" * 32, "x" * 30 + "_2", "_"]
    assert stata_names(originals) == expected
    columns, metadata = through_pyreadstat({name: [1] for name in originals})
    assert list(columns) == expected
    assert metadata.column_names_to_labels["a_b_2"] == "a b"


def test_a_table_without_rows_keeps_its_columns():
    empty = pa.schema({"n": "int8", "x": "double", "s": "string"}).empty_table()
    assert read_stata(written(empty), "a.dta") == empty


def test_the_bytes_do_not_depend_on_the_clock():
    assert b"<timestamp>\x1101 Jan 2000 00:00</timestamp>" in written({"x": [1]})
