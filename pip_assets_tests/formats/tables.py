"""Generated tables of the types that the store holds."""

import pyarrow as pa
from hypothesis import strategies as st

CATEGORIES = ["urban", "rural", "", "never used"]
VALUES = {
    pa.int8(): st.integers(-128, 127),
    pa.int16(): st.integers(-(2**15), 2**15 - 1),
    pa.int32(): st.integers(-(2**31), 2**31 - 1),
    pa.int64(): st.integers(-(2**63), 2**63 - 1),
    pa.float32(): st.floats(width=32),
    pa.float64(): st.floats() | st.sampled_from([0.0, -0.0]),
    pa.bool_(): st.booleans(),
    pa.string(): st.text(max_size=4),
    pa.large_string(): st.text(max_size=4),
    pa.date32(): st.dates(),
    pa.list_(pa.string()): st.lists(st.text(max_size=2), max_size=2),
    pa.null(): st.none(),
    "labels": st.integers(0, 2),
}


@st.composite
def tables(draw):
    rows = draw(st.integers(0, 20))
    columns = {}
    for index, kind in enumerate(draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=4))):
        values = draw(st.lists(VALUES[kind] | st.none(), min_size=rows, max_size=rows))
        if isinstance(kind, str):
            codes = pa.array(values, draw(st.sampled_from([pa.int8(), pa.int32()])))
            array = pa.DictionaryArray.from_arrays(codes, CATEGORIES, ordered=draw(st.booleans()))
        else:
            array = pa.array(values, kind)
        columns[f"c{index}"] = array
    return pa.table(columns)


def split(table, row):
    return pa.concat_tables([table.slice(0, row), table.slice(row)])
