import mmap
import string
import subprocess
import sys

import pyarrow as pa
import pytest

from pip_assets.formats.stata import columns as tuned
from pip_assets.formats.stata import long_strings, readstat
from pip_assets.formats.stata.read import open_stata
from pip_assets.model.columns import Columns
from pip_assets.model.errors import CorruptFileError, UsageError
from pip_assets_tests.formats.stata.dta_bytes import READERS, Variable, dta_bytes, survey
from pip_assets_tests.support.stata import read_stata

both_readers = pytest.mark.parametrize("reader", READERS)


def values(data, reader):
    return read_stata(data, "survey.dta", reader=reader).to_pydict()


@both_readers
@pytest.mark.parametrize("release", [113, 115, 117, 118, 119])
@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [
        ("byte", -127, 100),
        ("int", -32767, 32740),
        ("long", -2147483647, 2147483620),
        ("float", -float.fromhex("0x1.fffffep126"), float.fromhex("0x1.fffffep126")),
        ("double", -float.fromhex("0x1.fffffffffffffp1022"), float.fromhex("0x1.fffffffffffffp1022")),
    ],
)
def test_all_27_missing_codes_are_null_and_the_extremes_are_not(reader, release, kind, low, high):
    missing = ["."] + [f".{letter}" for letter in string.ascii_lowercase]
    data = dta_bytes([Variable("x", kind, [low, high, *missing])], release)
    assert values(data, reader) == {"x": [low, high] + [None] * 27}


@both_readers
def test_numbers_that_stata_does_not_have_are_null(reader):
    odd = [float("nan"), float("inf"), -float("inf"), 1.0]
    data = dta_bytes([Variable("f", "float", odd), Variable("d", "double", odd)])
    assert values(data, reader) == {"f": [None, None, None, 1.0], "d": [None, None, None, 1.0]}


@both_readers
@pytest.mark.parametrize("release", [114, 117, 118])
def test_a_windows_1252_dash_reads_in_labels_notes_and_values(reader, release):
    text = b"15\x9624 a\xf1os"
    variables = [Variable("group", "byte", [1]), Variable("name", 12, [text])]
    data = dta_bytes(variables, release, labels=[(1, text)], note=text, label=text)
    assert values(data, reader) == {"group": [1], "name": ["15\N{EN DASH}24 años"]}


@both_readers
def test_utf8_and_untranslated_values_may_share_a_column(reader):
    data = dta_bytes([Variable("región", 8, ["Bogotá".encode(), b"Bogot\xe1", "北京".encode(), b"\x81"])])
    assert values(data, reader) == {"región": ["Bogotá", "Bogotá", "北京", "\x81"]}


@both_readers
def test_names_labels_and_values_at_statas_limits_may_be_in_any_script(reader):
    name, text = "省" * 32, "ж" * 1022
    variables = [Variable(name, 2045, [text.encode(), b"a"]), Variable("id", "byte", [1, 2])]
    data = dta_bytes(variables, label=("省" * 80).encode(), note=("ж" * 20_000).encode())
    assert values(data, reader) == {name: [text, "a"], "id": [1, 2]}


@both_readers
def test_two_codes_that_share_a_label_stay_apart(reader):
    data = dta_bytes([Variable("region", "byte", [1, 2, 3])], labels=[(1, b"North"), (2, b"North")])
    assert values(data, reader) == {"region": [1, 2, 3]}


@both_readers
@pytest.mark.parametrize("release", [115, 118])
def test_a_file_without_rows_keeps_its_types(reader, release):
    data = dta_bytes([Variable("x", "int", []), Variable("s", 3, [])], release)
    assert read_stata(data, "a.dta", reader=reader) == pa.schema({"x": "int16", "s": "string"}).empty_table()


@both_readers
def test_select_sees_every_name_and_the_table_keeps_the_files_order(reader):
    seen = []
    table = read_stata(survey(), "a.dta", lambda names: seen.extend(names) or ["hhid", "age", "x"], reader)
    assert seen == ["urban", "age", "psu", "weight", "welfare", "hhid", "remark"]
    assert table.column_names == ["age", "hhid"]
    assert table["age"].to_pylist() == [34, None, -32767]


def test_selecting_nothing_still_counts_the_rows():
    assert read_stata(survey(), "a.dta", lambda names: []).shape == (3, 0)


@both_readers
def test_rows_keep_their_order_across_blocks_and_batches(reader, monkeypatch):
    monkeypatch.setattr(tuned, "MIN_BLOCK_ROWS", 3)
    monkeypatch.setattr(tuned, "BLOCK_BYTES", 70)
    monkeypatch.setattr(tuned, "BATCH_BYTES", 100)
    monkeypatch.setattr(readstat, "BATCH_VALUES", 26)
    texts = [str(row) for row in range(101)]
    encoded = [text.encode() for text in texts]
    variables = [Variable("n", "int", range(101)), Variable("s", 4, encoded), Variable("l", "strL", encoded)]
    assert values(dta_bytes(variables), reader) == {"n": list(range(101)), "s": texts, "l": texts}


@both_readers
def test_long_strings_of_format_119_as_haven_writes_them(reader):
    texts = [f"row {row}" for row in range(1, 601)]
    data = dta_bytes([Variable("remark", "strL", [text.encode() for text in texts])], 119)
    start, stop = data.index(b"<data>") + len(b"<data>"), data.index(b"</data>")
    pointers = b"".join((1).to_bytes(2, "little") + row.to_bytes(6, "little") for row in range(1, 601))
    assert values(data[:start] + pointers + data[stop:], reader) == {"remark": texts}


def test_long_strings_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(long_strings, "MAX_EXPANDED_BYTES", 50)
    with pytest.raises(CorruptFileError, match=r"a\.dta: its long strings .* shorten column remark"):
        read_stata(survey(), "a.dta")


@both_readers
def test_a_lost_long_string_is_an_error_and_not_a_blank(reader):
    with pytest.raises(CorruptFileError, match="column remark points at a long string that the file lacks"):
        values(survey().replace(b"GSO\x07", b"GSO\x06", 1), reader)


@both_readers
@pytest.mark.parametrize("data", [survey(), survey().replace(b"GSO\x07", b"GSO\x06")], ids=["whole", "bad"])
def test_an_mmap_can_be_closed_while_the_table_or_the_error_lives(reader, data, tmp_path):
    (tmp_path / "a.dta").write_bytes(data)
    with (
        (tmp_path / "a.dta").open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view,
    ):
        try:
            outcome = open_stata(memoryview(view), "a.dta", reader=reader)
        except CorruptFileError as error:
            outcome = error
    assert isinstance(outcome, Columns) == (data == survey())


def test_an_unknown_reader_is_refused():
    with pytest.raises(UsageError, match="no reader named 'haven'"):
        values(survey(), "haven")


def test_the_envelope_needs_no_numpy_and_the_tuned_path_no_pandas(tmp_path):
    (tmp_path / "a.dta").write_bytes(survey())
    script = """
import pathlib, sys
path = pathlib.Path(sys.argv[1])
from pip_assets.formats.stata.structure import check_structure
check_structure(path, "a.dta")
assert not {"numpy", "pyarrow"} & set(sys.modules)
from pip_assets.formats import hashing, parquet
from pip_assets.formats.stata.read import open_stata
table = open_stata(path.read_bytes(), "a.dta").to_table()
hashing.content_hash(parquet.from_parquet(parquet.to_parquet(table)))
assert not {"pandas", "pyreadstat"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.dta"], check=True)
