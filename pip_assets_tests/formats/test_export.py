import csv
import errno
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from pip_assets.formats import export
from pip_assets.formats.export import write_table
from pip_assets.model.errors import UsageError

TABLE = pa.table({"hhid": ["007", 'Bogotá, "D.C."'], "welfare": [0.1 + 0.2, -1e-9]})


def csv_rows(table, folder):
    write_table(table, folder / "out.csv", "csv")
    with (folder / "out.csv").open(encoding="utf-8", newline="") as file:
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

    monkeypatch.setattr(export, "_write_csv", write_half)
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(raised):
        write_table(TABLE, tmp_path / "out.csv", "csv")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


@pytest.mark.parametrize("format", ["csv", "dta"])
def test_a_column_that_the_format_cannot_hold_is_named(format, tmp_path):
    with pytest.raises(UsageError, match=r"column members .*parquet"):
        write_table(pa.table({"members": [[1, 2]]}), tmp_path / "out", format)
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
