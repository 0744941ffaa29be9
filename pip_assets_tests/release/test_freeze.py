import shutil

import duckdb
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.release.frozen_workspace import (
    GROUPED_OUTPUT,
    HOUSEHOLD,
    NEW,
    OLD,
    RICHEST,
    manifest_of,
    records_file,
    three_surveys,
)
from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST_OUTPUT, SECOND_OUTPUT


def test_duckdb_and_pandas_read_the_records_as_one_table(root, tmp_path):
    folder, builder = root / "releases" / OLD, three_surveys(tmp_path / "record")
    expected = {
        name: builder.expected_mean_ppp(name) for name in (FIRST_OUTPUT, SECOND_OUTPUT, GROUPED_OUTPUT)
    }
    query = """SELECT pip_id, sum(welfare_ppp * weight) / sum(weight)
        FROM read_parquet(?, hive_partitioning = true) GROUP BY pip_id"""
    means = duckdb.execute(query, [f"{folder}/microdata/**/*.parquet"]).fetchall()
    assert dict(means) == pytest.approx(expected, rel=1e-9)

    records = pd.read_parquet(folder / "microdata")
    first = records[records.pip_id == FIRST_OUTPUT]
    assert set(zip(first.country_code, first.reporting_year, first.welfare_type, strict=True)) == {
        ("XAA", 2018, "consumption")
    }
    assert {"welfare", "welfare_lcu", "welfare_ppp", "age", "hhid"} <= set(records)
    assert "own_column" not in records


def test_the_public_folder_holds_no_record_and_no_path(root):
    for path in (root / "releases" / NEW / "public").iterdir():
        read = {".parquet": pd.read_parquet, ".dta": pd.read_stata}.get(path.suffix)
        text = read(path).to_csv() if read else path.read_text("utf-8")
        for secret in (HOUSEHOLD, f"{RICHEST:.0f}", f"{RICHEST / 365:.2f}"[:6], str(root.parents[1])):
            assert secret not in text, path.name


def test_the_same_inputs_give_the_same_checksums_in_another_workspace(root, tmp_path):
    builder = three_surveys(tmp_path / "elsewhere")
    builder.shuffle_rows()
    Workspace(builder.root).run()

    def checksums(folder):
        files = manifest_of(folder)["files"].items()
        return {
            name: file["sha256"] for name, file in files if "country_code=" in name or "estimates" in name
        }

    assert len(theirs := checksums(Workspace(builder.root).freeze_release().path)) == 7
    assert theirs == checksums(root / "releases" / OLD)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_name_is_never_used_twice(root, is_deleted):
    if is_deleted:
        shutil.rmtree(root / "releases" / NEW)
    ended = command(root, "release", "freeze", "--json")
    assert (ended.status, ended.json["error_type"]) == (1, "name_taken")
    statuses = {row["name"]: row["status"] for row in command(root, "release", "list", "--json").json}
    assert statuses == {OLD: "frozen", NEW: "deleted" if is_deleted else "frozen"}


def test_stata_files_have_labels_and_the_release_records_its_waivers(tmp_path):
    builder = three_surveys(tmp_path)
    builder.set_pfw("XAD_2019_HBS_V01_M_V01_A_GMD_GPWG")
    Workspace(tmp_path).run()
    signed = ("--reason", "=Embargoed", "--who", "Release manager")
    assert command(tmp_path, "release", "waive", "complete", "--subjects", "xad_*", *signed).status == 0
    assert command(tmp_path, "release", "freeze", "--stata").status == 0

    folder = tmp_path / "releases" / OLD
    waivers = pd.read_parquet(folder / "microdata" / "_internal" / "waivers.pq")
    assert waivers[["subject", "reason"]].to_numpy().tolist() == [["XAD_2019_HBS", "=Embargoed"]]
    stata = pd.read_stata(folder / "microdata" / "_stata" / f"{FIRST_OUTPUT}.dta")
    assert set(stata.area.cat.categories) >= {"urban", "rural"}
    assert list(stata.welfare_ppp) == list(pd.read_parquet(records_file(folder, FIRST_OUTPUT)).welfare_ppp)
    assert len(pd.read_parquet(folder / "microdata")) == 60
