import pyarrow as pa
import pyreadstat
import pytest

from pip_assets.formats.export import write_table
from pip_assets_tests.support.stata import read_stata


@pytest.mark.parametrize(
    "text", ["é" * 1023, "a" * 2044 + "é", "a" * 2043 + "é", "调查" * 400, "é" * 5000], ids=len
)
def test_text_is_written_whole_however_many_bytes_it_has(tmp_path, text):
    table = pa.table({"n": [1, 2, 3, 4], "a note": [text, None, "ñ", text], "more": ["x", text, "y", "z"]})
    write_table(table, path := tmp_path / "a.dta", "dta")
    expected = {"n": [1, 2, 3, 4], "a_note": [text, "", "ñ", text], "more": ["x", text, "y", "z"]}
    assert pyreadstat.read_dta(path, output_format="dict")[0] == expected
    assert read_stata(path.read_bytes(), "a.dta")["more"].to_pylist() == expected["more"]
