"""Long tables take our own encoders, which are set here against other programs' readers and writers."""

import io
import os
import subprocess

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from pip_assets.formats import spill
from pip_assets.formats.export import write_table
from pip_assets.formats.hashing import content_hash
from pip_assets.formats.local_file import LocalFile
from pip_assets.formats.parquet import codes, from_parquet, open_parquet, to_parquet
from pip_assets.formats.stata import read, write
from pip_assets.model.columns import Columns, coded, held

ROWS = 25_003  # No multiple of eight.


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)

    def some_null(values, kind=None):
        return pa.array(values, kind, mask=rng.random(ROWS) < 0.3)

    widths = {
        f"of_{n}": some_null(rng.integers(-40, n - 40, ROWS), pa.int16())
        for n in (1, 2, 3, 7, 9, 31, 33, 100, 256, 257)
    }
    return pa.table(
        {
            **widths,
            "byte": pa.array(rng.integers(-127, 101, ROWS), pa.int8()),
            "late": pa.array([None] * (ROWS - 1) + [5], pa.int8()),
            "never": pa.nulls(ROWS, pa.int8()),
            "long": some_null(rng.integers(0, 2**31 - 100, ROWS)),
            "amount": some_null(rng.lognormal(size=ROWS)),
            "price": pa.array(rng.choice([1.5, 2.25], ROWS)),
            "region": some_null(rng.choice(["Nord", "Côte", "南"], ROWS)),
            "hhid": pa.array([f"h{n // 4}" for n in range(ROWS)]),
        }
    )


def with_codes(table):
    encoded = {name: table[name].combine_chunks().dictionary_encode() for name in ("price", "region", "hhid")}
    return Columns.of(table).adding({n: held(coded(e.indices, e.dictionary)) for n, e in encoded.items()})


@pytest.mark.parametrize("page_rows", [codes.PAGE_ROWS, 1000])
def test_arrow_duckdb_and_polars_read_what_was_written(table, tmp_path, monkeypatch, page_rows):
    monkeypatch.setattr(codes, "PAGE_ROWS", page_rows)
    (path := tmp_path / "t.parquet").write_bytes(to_parquet(with_codes(table)))
    assert pq.read_table(path).equals(table)
    assert pl.read_parquet(path).to_dict(as_series=False) == table.to_pydict()
    assert duckdb.read_parquet(str(path)).fetchall() == list(zip(*table.to_pydict().values(), strict=True))


@pytest.mark.skipif("NANOPARQUET_RSCRIPT" not in os.environ, reason="NANOPARQUET_RSCRIPT names no R with it")
@pytest.mark.parametrize("rows", [0, ROWS])
def test_nanoparquet_reads_what_was_written(table, tmp_path, rows):
    (tmp_path / "t.parquet").write_bytes(to_parquet(with_codes(table[:rows])))
    script = 'data <- nanoparquet::read_parquet("t.parquet"); cat(nrow(data), sum(data$of_33, na.rm = TRUE))'
    shown = subprocess.check_output(
        [os.environ["NANOPARQUET_RSCRIPT"], "-e", script], cwd=tmp_path, text=True
    )
    assert list(map(float, shown.split())) == [rows, sum(filter(None, table[:rows]["of_33"].to_pylist()))]


def test_an_empty_table_has_no_row_group_and_keeps_its_columns(table):
    data = to_parquet(table[:0])
    assert pq.read_metadata(pa.BufferReader(data)).num_row_groups == 0
    assert from_parquet(data).equals(table[:0])


def test_a_long_tables_footer_holds_no_minimum_or_maximum(table):
    group = pq.read_metadata(pa.BufferReader(to_parquet(with_codes(table)))).row_group(0)
    assert [group.column(at).is_stats_set for at in range(group.num_columns)] == [False] * table.num_columns


def test_labels_keep_their_order_and_those_that_no_row_has():
    labels = pa.DictionaryArray.from_arrays(pa.array([2, None, 0] * ROWS, pa.int8()), ["z", "unused", "a"])
    read_back = from_parquet(to_parquet(pa.table({"label": labels})))["label"].combine_chunks()
    assert (read_back.dictionary.to_pylist(), read_back.to_pylist()) == (
        ["z", "unused", "a"],
        labels.to_pylist(),
    )


def test_codes_change_neither_the_hash_nor_what_is_read(table, monkeypatch):
    monkeypatch.setattr("pip_assets.formats.parquet.read._SHORT_TABLE_CELLS", 0)
    opened = open_parquet(LocalFile.of([memoryview(to_parquet(table))]))
    assert opened.to_table().equals(table)
    assert content_hash(opened) == content_hash(with_codes(table)) == content_hash(table)


@pytest.mark.parametrize("format", ["dta", "csv"])
def test_a_table_written_in_slices_has_the_bytes_of_one_written_whole(table, tmp_path, monkeypatch, format):
    with monkeypatch.context() as whole:
        whole.setattr(write, "LONG_TABLE_ROWS", 10 * ROWS)
        write_table(table, tmp_path / f"whole.{format}", format)
    for module in (write, spill):
        monkeypatch.setattr(module, "SLICE_BYTES", 1 << 20)
    write_table(with_codes(table), tmp_path / f"sliced.{format}", format)
    assert (tmp_path / f"sliced.{format}").read_bytes() == (tmp_path / f"whole.{format}").read_bytes()


@pytest.mark.parametrize("most_bytes", [0, 10**9])
def test_a_stata_file_read_in_slices_is_what_pyreadstat_reads(table, tmp_path, monkeypatch, most_bytes):
    monkeypatch.setattr(read, "_SLICE_BYTES", 1 << 18)
    write.write_stata(table, file := io.BytesIO())
    (tmp_path / "t.dta").write_bytes(file.getvalue())
    ours = read.open_stata(LocalFile.of([file.getvalue()]), "t.dta", most_bytes=most_bytes).to_table()
    assert ours.equals(read.open_stata(file.getvalue(), "t.dta", reader="pyreadstat").to_table())
    theirs = pyreadstat.read_dta(str(tmp_path / "t.dta"))[0]
    pd.testing.assert_series_equal(ours["amount"].to_pandas(), theirs["amount"], check_names=False)
