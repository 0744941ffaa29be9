from datetime import date, datetime

import pyarrow as pa
import pytest

from pip_assets.formats.labels import encoded, named
from pip_assets.formats.stata.dates import as_dates


@pytest.mark.parametrize(
    ("values", "labels", "names"),
    [
        ([2, 10, 1], {1: "Zou", 10: "Atacora", 3: "Unused"}, ["Zou", "2", "Atacora"]),
        ([1.0, 2.5, float("nan")], {1: "北京"}, ["北京", "2.5"]),
        ([1, 2, 3], {1: "Centre", 2: "Centre ", 3: " "}, ["Centre (1)", "Centre (2)", "3"]),
        ([1, 2], {1: "2"}, ["2 (1)", "2 (2)"]),
        ([1, 2, 3], {1: "A", 2: "A", 3: "A (1)"}, ["A (1) (1)", "A (2)", "A (1) (3)"]),
        (["S", "N"], {"N": "Nord"}, ["Nord", "S"]),
    ],
)
def test_each_value_has_a_name_of_its_own_in_the_order_of_the_codes(values, labels, names):
    column = named(pa.array([*values, None]), labels)
    assert column.dictionary.to_pylist() == names
    by_value = dict(zip(sorted(value for value in values if value == value), names, strict=True))
    assert column.to_pylist() == [*map(by_value.get, values), None]


@pytest.mark.parametrize(
    ("format", "number", "name", "start"),
    [
        ("%tdDD/NN/CCYY", 21247, "2018-03-04", date(2018, 3, 4)),
        ("%d", -1, "1959-12-31", date(1959, 12, 31)),
        ("%tc", 86_400_000 + 60_000, "1960-01-02 00:01:00", datetime(1960, 1, 2, 0, 1)),
        ("%tw", 53, "1961w2", date(1961, 1, 8)),
        ("%-tm", -1, "1959m12", date(1959, 12, 1)),
        ("%tq", 234, "2018q3", date(2018, 7, 1)),
        ("%th", 3, "1961h2", date(1961, 7, 1)),
        ("%ty", 2018, "2018", date(2018, 1, 1)),
        ("%td", 99_999_999, "99999999", None),
        ("%tC", 5, "5", None),
    ],
)
def test_a_date_is_named_by_its_format(format, number, name, start):
    assert named(pa.array([number]), {}, format).to_pylist() == [name]
    dates = as_dates(pa.array([number, None]), format)
    assert (dates and dates.to_pylist()) == (start and [start, None])


def test_text_is_encoded_only_if_all_of_it_has_a_code():
    assert encoded(pa.array(["b", "", None, "a"]), {7: "a", 3: "b"}).to_pylist() == [3, None, None, 7]
    assert encoded(pa.array(["b", "c"]), {3: "b"}) is None
