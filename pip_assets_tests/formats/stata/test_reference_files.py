"""Files saved by Stata and other programs, against readers that share no code with ours."""

import pandas as pd
import pyreadstat
import pytest

from pip_assets.formats.stata.structure import check_structure
from pip_assets_tests.formats.stata.dta_bytes import READERS
from pip_assets_tests.support.stata import read_stata

# pandas 2 does not read formats 104 and 110, or big-endian long strings.
BEYOND_PANDAS = {"stata-compat-104.dta", "stata-compat-110.dta", "stata12_be_118.dta"}

pytestmark = [
    pytest.mark.parametrize("reader", READERS),
    pytest.mark.filterwarnings("ignore::UnicodeWarning"),
]


def oracle(path):
    if path.name in BEYOND_PANDAS:
        frame, _ = pyreadstat.read_dta(str(path), disable_datetime_conversion=True)
    else:
        frame = pd.read_stata(path, convert_dates=False, convert_categoricals=False)
    return [(name, [None if pd.isna(value) else value for value in frame[name]]) for name in frame]


def test_every_file_has_the_oracles_values_and_storage_types(shared, reader):
    paths = [*(shared / "data/stata").glob("*.dta"), *(shared / "data/surveys").glob("*.dta")]
    assert len(paths) >= 25
    for path in paths:
        check_structure(path, path.name)
        table = read_stata(path.read_bytes(), path.name, reader=reader)
        assert list(table.to_pydict().items()) == oracle(path), path.name
        _, stored = pyreadstat.read_dta(str(path), metadataonly=True, encoding="ISO-8859-1")
        assert list(map(str, table.schema.types)) == list(stored.readstat_variable_types.values()), path.name


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("haven_tagged-na-double.dta", "x", [1, 2, 3, 4, 5, None, None, None]),
        ("stata12_be_118.dta", "z", ["abcdefghi", "qwertywertyqwerty", "strl"]),
        ("stata1_encoding_118.dta", "kreis1849", ["Düsseldorf"] * 151),
    ],
)
def test_known_values(shared, reader, name, column, expected):
    table = read_stata((shared / "data/stata" / name).read_bytes(), name, reader=reader)
    assert table[column].to_pylist() == expected
