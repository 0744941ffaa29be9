"""Both readers must give back the values that went into a generated file."""

import io

import pandas as pd
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from pip_assets_tests.formats.stata.dta_bytes import READERS, Variable, dta_bytes, survey
from pip_assets_tests.support.stata import read_stata

MISSING = st.sampled_from([".", ".a", ".m", ".z"])
NUMBERS = {
    "byte": (pa.int8(), st.integers(-127, 100)),
    "int": (pa.int16(), st.integers(-32767, 32740)),
    "long": (pa.int32(), st.integers(-2147483647, 2147483620)),
    "float": (pa.float32(), st.floats(-(2.0**126), 2.0**126, width=32)),
    "double": (pa.float64(), st.floats(-(2.0**1022), 2.0**1022)),
}


@st.composite
def columns(draw, name, release, rows):
    """A variable, and the array that it should read to."""
    kind = draw(st.sampled_from([*NUMBERS, "str", "str", *(["strL"] if release >= 117 else [])]))
    if kind in NUMBERS:
        arrow_type, numbers = NUMBERS[kind]
        values = draw(st.lists(numbers | MISSING, min_size=rows, max_size=rows))
        expected = [None if isinstance(value, str) else value for value in values]
        return Variable(name, kind, values), pa.array(expected, arrow_type)
    codec = "utf-8" if release >= 118 else "cp1252"
    letters = st.characters(codec=codec, exclude_characters="\0") | st.sampled_from("a 0\t")
    texts = draw(st.lists(st.text(letters, max_size=12), min_size=rows, max_size=rows))
    values = [text.encode(codec) for text in texts]
    if kind == "str":
        kind = max(map(len, [b" ", *values])) + draw(st.integers(0, 5))
        stale = draw(st.binary(max_size=6))
        values = [(value + b"\0" + stale)[:kind] for value in values]
    return Variable(name, kind, values), pa.array([text.rstrip(" ") for text in texts], pa.string())


@settings(max_examples=200)
@given(st.data(), st.sampled_from([113, 114, 115, 117, 118, 119]), st.sampled_from("<>"), st.integers(0, 10))
def test_both_readers_return_what_was_written(data, release, order, rows):
    drawn = [data.draw(columns(f"v{index}", release, rows)) for index in range(data.draw(st.integers(1, 5)))]
    content = dta_bytes([variable for variable, _ in drawn], release, order)
    expected = pa.table({variable.name: array for variable, array in drawn})
    for reader in READERS:
        table = read_stata(content, "generated.dta", reader=reader)
        table.validate(full=True)
        assert table == expected, reader


def test_pandas_agrees_that_the_generated_files_are_stata_files():
    for release in (113, 114, 115, 117, 118, 119):
        data = survey(release).replace(b"\xe9", b"e")
        frame = pd.read_stata(io.BytesIO(data), convert_missing=True, convert_categoricals=False)
        assert list(map(str, frame["age"])) == ["34", ".a", "-32767"]
        assert list(map(str, frame["weight"])) == ["1.5", ".b", "-0.25"]
        assert release < 117 or frame["remark"][0] == "SECRET remark"
