import shutil
import struct

import numpy as np
import pandas as pd
import psutil
import pytest

from pip_assets.ingest.dataset_file.checks import check_config
from pip_assets_tests.support.delivered_survey import FORMATS, ROSTER, deliver, describe, households, roster

TWO_GB = 2 * 10**9


@pytest.fixture
def root(tmp_path):
    (tmp_path / "pip-assets.yml").write_text("identity: TEST", encoding="utf-8")
    return tmp_path


def found(root):
    result = check_config(root, "lcs")
    assert result.valid and result.tier == "config+header" and result.tier2_skipped is None
    assert all(finding.severity == "warning" and finding.line for finding in result.findings)
    return {finding.key: finding.message for finding in result.findings}


@pytest.mark.parametrize("kind", FORMATS)
def test_each_name_that_the_header_lacks_is_a_warning(root, kind):
    keys = deliver(root, f"hh.{kind}", households())
    describe(root, **keys, column_rules={"urban": {"min": 0}, "hsize": {"max": 9}, "SPEND": {"min": 0}})
    assert found(root) == {}
    lacking = {
        "expected_columns": ["x", "wt"],
        "column_types": {"y": "text"},
        "column_rules": {"z": {"min": 0}},
    }
    describe(root, **keys, **lacking, key_columns=["coed"], household_size="sise")
    messages = found(root)
    assert set(messages) == {
        "key_columns.0",
        "household_size",
        "expected_columns.0",
        "column_types.y",
        "column_rules.z",
    }
    assert messages["household_size"].endswith("Did you mean size?")


def test_positional_lists_are_held_against_the_file(root):
    describe(root, **deliver(root, "hh.csv", households()), col_names=["code", "zone", "size", "wt", "spend"])
    assert found(root) == {"col_names": "col_names has 5 names, but deliveries/hh.csv has 6 columns."}
    describe(root, **deliver(root, "hh.fwf", households()) | {"fwf_widths": [12] * 5 + [10]})
    assert list(found(root).values()) == [
        "fwf_widths add up to 70, but the records of deliveries/hh.fwf have 72 characters."
    ]


def test_a_table_gives_columns_and_needs_its_joins_on_both_sides(root):
    deliver(root, "roster.csv", roster())
    describe(root, **deliver(root, "hh.csv", households()), tables=ROSTER, columns={"age": "persons.years"})
    assert found(root) == {}
    describe(root, tables={"persons": ROSTER["persons"] | {"joins": ["line"], "key": ["zone"]}})
    assert set(found(root)) == {"tables.persons.joins.0", "tables.persons.key.0"}


@pytest.mark.parametrize(
    ("current_file", "reason"),
    [
        ("deliveries/later.csv", "does not exist"),
        ("TODO", "does not name a file"),
        ("pip-assets.yml", "format"),
    ],
)
def test_a_skipped_tier_states_its_reason(root, current_file, reason):
    describe(root, current_file=current_file)
    result = check_config(root)
    assert result.tier == "config-only" and reason in result.tier2_skipped


def grow(path, kind):
    """To 2 GB, with a hole in place of further records, so that no disk is used."""
    data = path.read_bytes()
    head, tail = data, b""
    if kind == "parquet":
        cut = len(data) - 8 - struct.unpack("<I", data[-8:-4])[0]
        head, tail = data[:cut], data[cut:]
    with path.open("wb") as file:
        file.write(head)
        file.truncate(TWO_GB)
        file.seek(TWO_GB)
        file.write(tail)


def grow_stata(path, frame):
    frame.to_stata(path, write_index=False, version=114)
    size = path.stat().st_size
    frame[:-1].to_stata(path, write_index=False, version=114)
    width = size - path.stat().st_size
    with path.open("r+b") as file:
        file.seek(6)
        file.write(struct.pack("<I", len(frame) + TWO_GB // width))
        file.truncate(size + TWO_GB // width * width)


def bytes_read(root):
    if not hasattr(psutil.Process, "io_counters") or not hasattr(
        psutil.Process().io_counters(), "read_chars"
    ):
        pytest.skip("this system does not count the bytes that a process reads")
    check_config(root)  # So that no import is counted.
    before = psutil.Process().io_counters().read_chars
    result = check_config(root)
    return psutil.Process().io_counters().read_chars - before, result


@pytest.mark.parametrize("kind", ["dta", "sav", "csv", "parquet", "fwf"])
def test_a_two_gigabyte_delivery_costs_under_a_megabyte(root, kind):
    frame = pd.concat([households()] * 4000, ignore_index=True)
    describe(root, **deliver(root, f"hh.{kind}", frame), expected_columns=["absent"])
    path = root / "deliveries" / f"hh.{kind}"
    grow_stata(path, frame) if kind == "dta" else grow(path, kind)
    count, result = bytes_read(root)
    assert path.stat().st_size >= TWO_GB and count < 10**6
    assert (result.tier, [f.key for f in result.findings]) == ("config+header", ["expected_columns.0"])


def test_a_two_gigabyte_sas_file_costs_under_a_megabyte(root, shared):
    path = shutil.copyfile(shared / "data" / "sas-spss" / "sample.sas7bdat", root / "hh.sas7bdat")
    describe(root, current_file=path.name)
    grow(path, "sas7bdat")
    count, result = bytes_read(root)
    assert count < 10**6 and result.tier == "config+header"


def test_a_workbook_is_read_only_at_its_top(root):
    texts = np.random.default_rng(1).bytes(2_000_000).hex()
    frame = pd.concat([households()] * 500).assign(
        name=[texts[n : n + 2000] for n in range(0, len(texts), 2000)]
    )
    describe(root, **deliver(root, "hh.xlsx", frame))
    count, result = bytes_read(root)
    assert count < 10**6 < (root / "deliveries" / "hh.xlsx").stat().st_size / 2
    assert (result.tier, result.findings) == ("config+header", [])
