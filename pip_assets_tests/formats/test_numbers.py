import pytest
from hypothesis import given
from hypothesis import strategies as st

from pip_assets.formats.numbers import NumberParser


def read(cell, others=(), usual_mark=None):
    return NumberParser(lambda: [cell, *others], usual_mark).read(cell)


@pytest.mark.parametrize(
    ("cell", "others", "value"),
    [
        (1.234, ["1,5"], 1.234),
        (" .5 ", [], 0.5),
        ("0,125", [], 0.125),
        ("1419,374", [], 1419.374),
        ("1,5E-12", [], 1.5e-12),
        ("\u22122", [], -2),
        ("1,234,567.5", [], 1234567.5),
        ("1.234.567,5", [], 1234567.5),
        ("12,34,567", [], 1234567),
        ("1 234,5", [], 1234.5),
        ("1.234", ["2.5"], 1.234),
        ("1.234", ["2.5", "3.5", "4,5"], 1.234),
        ("1.234", ["1.000.000"], 1234),
        ("1,234", ["2,5"], 1.234),
        ("1,234", ["1,000.5"], 1234),
        ("NA", [], None),
        ("..", [], None),
    ],
)
def test_numbers(cell, others, value):
    assert read(cell, others) == value


@pytest.mark.parametrize(("cell", "others"), [("1.234", []), ("1,234", ["2.5"]), ("1.234", ["2,5"])])
def test_a_mark_that_the_table_does_not_explain(cell, others):
    with pytest.raises(ValueError, match=r"could be 1234 or 1\.2340"):
        read(cell, others)


def test_the_usual_mark_holds_only_without_evidence():
    assert read("1.234", usual_mark=".") == 1.234
    with pytest.raises(ValueError, match="could be"):
        read("1.234", ["2,5"], usual_mark=".")


@pytest.mark.parametrize("cell", ["inf", "1_000", "5%", "1.2.3", "1 2", "$5", "1e999", "9" * 400, True])
def test_not_numbers(cell):
    with pytest.raises(ValueError, match=r"not a number|too large"):
        read(cell)


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(".,"))
def test_any_float_reads_back(value, mark):
    assert read(repr(value).replace(".", mark), [f"0{mark}5"]) == value
