import csv
import errno
import os
import shutil
import subprocess
from datetime import UTC, datetime

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from pip_assets.formats import export
from pip_assets.formats.export import write_table
from pip_assets.formats.stata.write import LONG_TABLE_ROWS
from pip_assets.model.columns import Columns
from pip_assets.model.errors import UsageError

TABLE = pa.table({"hhid": ["007", 'Bogotá, "D.C."'], "welfare": [0.1 + 0.2, -1e-9]})


def csv_rows(table, folder):
    write_table(table, folder / "out.csv", "csv")
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_each_format_opens_in_another_reader_with_every_digit(tmp_path):
    write_table(TABLE, tmp_path / "out.parquet", "parquet")
    write_table(TABLE, tmp_path / "out.dta", "dta")
    assert pq.read_table(tmp_path / "out.parquet") == TABLE
    assert pyreadstat.read_dta(str(tmp_path / "out.dta"))[0].to_dict("list") == TABLE.to_pydict()
    header, *rows = csv_rows(TABLE, tmp_path)
    assert [dict(zip(header, (hhid, float(x)), strict=True)) for hhid, x in rows] == TABLE.to_pylist()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "out.dta", "out.parquet"]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())])
def test_csv_text_that_starts_as_a_formula_stays_text(kind, tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1", "\t1", "\r1"]
    harmless = ["-99", "+1.5", "a=b", ""]
    rows = csv_rows(pa.table({"=name": pa.array(formulas + harmless, kind)}), tmp_path)
    assert [cell for (cell,) in rows] == ["'=name", *(f"'{text}" for text in formulas), *harmless]


def test_csv_gives_a_float32_its_exact_value_and_a_null_an_empty_cell(tmp_path):
    table = pa.table({"x": pa.array([0.1, None], pa.float32()), "y": [1, 2]})
    assert csv_rows(table, tmp_path)[1:] == [["0.10000000149011612", "1"], ["", "2"]]


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), UsageError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_write_that_stops_halfway_leaves_the_old_file_alone(failure, raised, tmp_path, monkeypatch):
    def write_half(table, file):
        file.write(b"half")
        raise failure

    monkeypatch.setattr(export, "write_csv", write_half)
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(raised):
        write_table(TABLE, tmp_path / "out.csv", "csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


@pytest.mark.parametrize("format", ["csv", "dta"])
@pytest.mark.parametrize("given", [pa.table, Columns.of])
def test_a_column_that_the_format_cannot_hold_is_named(format, given, tmp_path):
    with pytest.raises(UsageError, match=r"column members .*parquet"):
        write_table(given(pa.table({"members": [[1, 2]]})), tmp_path / "out", format)
    assert not list(tmp_path.iterdir())


def test_a_bad_place_or_format_is_a_clear_error(tmp_path):
    with pytest.raises(UsageError, match=r"out\.csv: its folder does not exist"):
        write_table(TABLE, tmp_path / "absent" / "out.csv", "csv")
    with pytest.raises(UsageError, match="it is a folder"):
        write_table(TABLE, tmp_path, "csv")
    with pytest.raises(UsageError, match="no format named 'xlsx'"):
        write_table(TABLE, tmp_path / "out.xlsx", "xlsx")


@pytest.mark.parametrize("format", ["csv", "dta", "parquet"])
def test_a_time_with_a_zone_is_written_without_a_time_zone_database(tmp_path, format):
    noon = datetime(2026, 4, 1, 12, 30, tzinfo=UTC)
    table = pa.table({"n": [1, 2], "at": pa.array([noon, None], pa.timestamp("us", "UTC"))})
    write_table(table, path := tmp_path / f"a.{format}", format)
    read = {"csv": pd.read_csv, "dta": pd.read_stata, "parquet": pd.read_parquet}[format](path)
    times = pd.to_datetime(read["at"], utc=True)
    assert times[0] == noon and pd.isna(times[1])
    assert format != "csv" or read["at"][0] == "2026-04-01 12:30:00.000000Z"


def test_a_long_stata_file_has_its_zoned_times_in_utc_too(tmp_path):
    times = pa.array([3600] * (LONG_TABLE_ROWS - 1) + [None], pa.timestamp("s", "Asia/Kathmandu"))
    write_table(pa.table({"at": times}), tmp_path / "a.dta", "dta")
    assert list(map(str, pd.read_stata(tmp_path / "a.dta")["at"][-2:])) == ["1970-01-01 01:00:00", "NaT"]


@pytest.fixture
def flagged(tmp_path):
    table = pa.table({"name": ["Côte", "Chad", "Togo"], "withheld": [False, True, None]})
    write_table(table, path := tmp_path / "flagged.csv", "csv")
    return path


def test_csv_starts_with_one_byte_order_mark_and_has_flags_as_numbers(flagged, monkeypatch):
    assert flagged.read_bytes() == b'\xef\xbb\xbf"name","withheld"\n"C\xc3\xb4te",0\n"Chad",1\n"Togo",\n'
    monkeypatch.setattr("pip_assets.formats.spill.SLICE_BYTES", 1)
    write_table(pa.table({"flag": [True] * 3000}), flagged, "csv")
    assert flagged.read_text("utf-8") == '\ufeff"flag"\n' + "1\n" * 3000


def test_pandas_and_duckdb_find_the_first_column_and_filter_on_a_flag(flagged):
    assert list(pd.read_csv(flagged).query("withheld == 0")["name"]) == ["Côte"]
    kept = duckdb.execute("SELECT name FROM read_csv(?) WHERE NOT withheld", [str(flagged)])
    assert kept.fetchall() == [("Côte",)]


@pytest.mark.skipif(os.name == "nt" or not shutil.which("Rscript"), reason="It needs R, in a UTF-8 locale.")
def test_r_finds_the_first_column_and_filters_on_a_flag(flagged):
    script = (
        "d <- read.csv(commandArgs(TRUE)); cat(names(d), subset(d, !withheld)$name, "
        "subset(d, withheld != TRUE)$name, subset(d, withheld == 1)$name)"
    )
    words, environment = ["Rscript", "-e", script, flagged], os.environ | {"LC_ALL": "C.UTF-8"}
    read = subprocess.run(words, env=environment, capture_output=True, encoding="utf-8", check=True)
    assert read.stdout == "name withheld Côte Côte Chad"
