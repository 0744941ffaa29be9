import pandas as pd
import pyarrow.parquet as pq
import pytest
from pandera.errors import SchemaErrors

from pip_assets import UsageError, release_schema
from pip_assets_tests.release.frozen_workspace import NEW, OLD, records_file, reseal, rewrite
from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST_OUTPUT


def records(folder):
    return records_file(folder, FIRST_OUTPUT)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def frozen_with(table, change):
    def freeze(folder):
        rewrite(records(folder) if table == "records" else folder / "public" / f"{table}.parquet", change)
        reseal(folder)

    return freeze


def without_a_column(folder):
    pd.read_parquet(records(folder)).drop(columns="age").to_parquet(records(folder))
    reseal(folder)


def recast(change):
    def freeze(folder):
        pq.write_table(change(pq.ParquetFile(records(folder)).read()), records(folder))
        reseal(folder)

    return freeze


BREACHES = [
    ("manifest", lambda folder: (folder / "public" / "manifest.json").unlink()),
    ("manifest", lambda folder: flip_a_byte(folder / "public" / "manifest.json")),
    ("checksums", lambda folder: records(folder).unlink()),
    ("checksums", lambda folder: flip_a_byte(records(folder))),
    ("checksums", lambda folder: flip_a_byte(folder / "public" / "report.html")),
    ("checksums", lambda folder: (folder / "public" / "notes.txt").write_text("Added later")),
    ("schemas", without_a_column),
    ("schemas", recast(lambda table: table.append_column("name", table["hhid"]))),
    ("schemas", recast(lambda table: table.drop_columns("age").append_column("age", table["hhid"]))),
    ("schemas", recast(lambda table: table.append_column("age", table["age"]))),
    ("keys", frozen_with("estimates", lambda rows: rows.assign(reporting_level="national"))),
    ("keys", frozen_with("field_coverage", lambda rows: rows.replace({"field": {"age": "years"}}))),
    ("missing_values", frozen_with("records", lambda rows: rows.assign(hhid="NA"))),
    ("estimates", frozen_with("estimates", lambda rows: rows.assign(gini=rows.gini + 1e-6))),
    ("estimates", frozen_with("records", lambda rows: rows.assign(weight=1.0))),
    ("estimates", frozen_with("auxiliary_values", lambda rows: rows.assign(value=rows.value * 1.001))),
]


@pytest.mark.parametrize(("clause", "breach"), BREACHES)
def test_a_release_that_breaks_a_clause_is_not_promoted(root, clause, breach):
    breach(root / "releases" / NEW)
    tested = command(root, "release", "test", "--json")
    assert tested.status == 1
    assert clause in [found["code"] for found in tested.json["findings"] if found["severity"] == "error"]
    assert command(root, "release", "promote").status == 1
    assert (root / "releases" / "latest.txt").read_text() == f"{OLD}\n"


def test_a_folder_is_tested_without_a_workspace(root, tmp_path):
    moved = (root / "releases" / NEW).rename(tmp_path / "delivered")
    ended = command(tmp_path, "release", "test", moved, "--json")
    assert (ended.status, {found["severity"] for found in ended.json["findings"]}) == (0, {"success"})


def test_a_later_format_is_refused(root):
    reseal(root / "releases" / NEW, format_version=4)
    ended = command(root, "release", "test")
    assert ended.status != 0 and "format version 4" in ended.err and "Upgrade" in ended.err


def test_a_reader_can_hold_each_table_to_its_schema(root):
    folder = root / "releases" / NEW
    files = {path.stem: path for path in (folder / "public").glob("*.parquet")} | {
        "microdata": records(folder)
    }
    assert len(files) > 10
    for name, path in files.items():
        release_schema(folder, name).validate(pd.read_parquet(path), lazy=True)
    with pytest.raises(SchemaErrors, match="hhid has text or NaN in place of a null"):
        release_schema(folder, "microdata").validate(
            pd.read_parquet(records(folder)).assign(hhid="NA"), lazy=True
        )
    with pytest.raises(UsageError, match="has no table estimate"):
        release_schema(folder, "estimate")
