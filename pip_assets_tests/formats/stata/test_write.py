import datetime
import io

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from pip_assets.formats.stata.variable import Variable
from pip_assets.formats.stata.write import LONG_TABLE_ROWS, stata_names, write_stata
from pip_assets_tests.support.stata import read_stata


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


def test_a_country_s_villages_all_keep_their_labels():
    places = [f"localité {index:030}" for index in range(5000)]
    columns, metadata = through_pyreadstat({"x": pa.array(places).dictionary_encode()})
    assert list(map(metadata.variable_value_labels["x"].get, columns["x"])) == places


def test_more_categories_than_stata_can_label_become_text():
    places = [f"place {index}" for index in range(65_537)]
    assert through_pyreadstat({"x": pa.array(places).dictionary_encode()})[0]["x"] == places


@pytest.mark.parametrize("rows", [1, LONG_TABLE_ROWS])
def test_dates_and_times_are_stata_s_own(rows):
    moment = datetime.datetime(2018, 3, 4, 9, 30, 15, 250_000)
    values = {"day": moment.date(), "moment": moment, "clock": moment.time(), "month": 698}
    table = pa.table({name: [value] * rows + [None] for name, value in values.items()})
    write_stata(table, file := io.BytesIO(), {"month": Variable(format="%tm")})
    numbers = read_stata(file.getvalue(), "a.dta").to_pydict()
    assert (numbers["day"][0], {each[-1] for each in numbers.values()}) == (21247, {None})
    assert pd.read_stata(io.BytesIO(file.getvalue())).iloc[0].to_dict() == {
        "day": pd.Timestamp("2018-03-04"),
        "moment": moment,
        "clock": moment.replace(1960, 1, 1),
        "month": pd.Timestamp("2018-03-01"),
    }


def test_labels_stay_within_stata_s_limits():
    codes = {-5: "北" * 20_000, 1: "a\0b", 2**31: "Beyond a long", 7: ""}
    write_stata(pa.table({"x": [1]}), file := io.BytesIO(), {"x": Variable("é" * 100, codes)})
    with pd.read_stata(io.BytesIO(file.getvalue()), iterator=True) as reader:
        assert reader.variable_labels() == {"x": "é" * 80}
        assert reader.value_labels() == {"x": {-5: "北" * 10_666, 1: "a b"}}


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
