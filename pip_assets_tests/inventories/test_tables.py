"""What validation leaves on record, and the tables that show it."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from math import nan
from pathlib import Path

import pyarrow as pa
import pytest

from pip_assets_tests.formats.stata.dta_bytes import survey
from pip_assets_tests.support.intake import SURVEYS, A, B, C, delivered, failed, in_folder, served
from pip_assets_tests.support.workspace_builder import survey_table

site, remote = pytest.fixture(in_folder), pytest.fixture(served)
ACQUISITION = (
    "Country Year Survey_acronym Vermast Veralt Collection Module FileName Checksum Ext data_available"
)
VALIDATION = (
    "survey_id pipeline_version latest_version_id content_hash file_path Checksum status data_available "
    "date_validated country_code survey_acronym vermast veralt surveyid_year collection module tool"
)
REPORT = "table_name message type description module_type vermast veralt country_code rf_year"
MIXED_CASE = "xad_2015_Eu-Silc_v02_M_V03_A_GMD_ALL"


def not_text(table):
    return {field.name: field.type for field in table.schema if field.type != pa.string()}


def test_the_acquisition_inventory_has_its_schema_and_the_servers_own_columns(remote):
    remote.add_survey(MIXED_CASE)
    remote.server.extra_columns = {"Zone": "007", "Access": "", "data_available": "maybe"}
    result = remote.take_in().acquisition
    table = remote.copy("dlw_gmd_inv")
    extra = ["Access", "FilePath", "FileSize", "ServerAlias", "Survey", "Timestamp", "Zone"]
    assert table.column_names == [*ACQUISITION.split(), *extra]
    assert not_text(table) == {"Year": pa.int64()}
    checksum = remote.server.catalog_rows()[-1]["Checksum"]
    expected = [
        "XAD",
        2015,
        "EU-SILC",
        "V02",
        "V03",
        "GMD",
        "ALL",
        f"{MIXED_CASE}.dta",
        checksum,
        "dta",
        "Yes",
    ]
    row = table.to_pylist()[-1]
    assert (list(row.values())[:11], row["Zone"]) == (expected, "007")
    assert result.inventory.equals(table.to_pandas())
    assert remote.command("inventory", "acquisition", "--json").json == table.to_pylist()


def test_the_validation_inventory_has_its_schema(site):
    site.add_survey(MIXED_CASE)
    started = datetime.now(UTC)
    result = site.take_in()
    table = site.copy("gmd_valid_inv")
    assert table.column_names == list(result.validation.inventory) == VALIDATION.split()
    times = {"date_validated": pa.timestamp("us", "UTC")}
    assert not_text(table) == {"pipeline_version": pa.int64(), "surveyid_year": pa.int64(), **times}
    row = table.to_pylist()[-1]
    assert all(row.values()) and started <= row["date_validated"] <= datetime.now(UTC)
    assert list(row.values())[-8:] == ["XAD", "EU-SILC", "v02", "v03", 2015, "GMD", "ALL", "TB"]
    assert table["Checksum"].to_pylist() == list(result.acquisition.inventory.Checksum)
    for path in (
        site.root / "store" / row["file_path"],
        Path(result.validation.inventory.file_path.iloc[-1]),
    ):
        assert delivered(path) == site.paths[MIXED_CASE].read_bytes()


def test_the_report_has_its_schema_and_order_and_covers_every_module(site):
    for module in ("ALL", "BIN", "GROUP", "HIST", "ASPIRE", "L", "INC"):
        site.add_survey(A.replace("GPWG", module).replace("M_V01", "M_v02"), in_pfw=False)
    site.replace_survey(B, survey_table(B).assign(welfare=nan, urban=7))
    site.take_in()
    table = site.copy("validation_report")
    assert table.column_names == [*REPORT.split(), "column", "num.violations"]
    assert not_text(table) == {"num.violations": pa.int64()}
    rows = table.to_pylist()
    keys = [(row["table_name"], row["type"], row["message"], row["description"]) for row in rows]
    assert keys == sorted(set(keys))
    assert {row["type"] for row in rows} == {"success", "warning", "error"}
    assert site.validated() == {row["table_name"]: "valid" for row in rows} | {B: "invalid"}
    described = {
        tuple(row[name] for name in REPORT.split()[4:]) for row in rows if "v02" in row["table_name"]
    }
    assert described == {
        *((module, "V01", "v02", "XAA", "2018") for module in ("ALL", "BIN", "GROUP", "HIST", "ASPIRE", "L")),
        ("OTHER", "V01", "v02", None, None),
    }
    assert site.command("findings", "--json").json == rows


def test_invalid_is_a_classification_that_is_neither_a_failure_nor_retried(site):
    site.replace_survey(B, survey_table(B).assign(welfare=[nan] * 3 + [7431.0] * 17))
    result = site.take_in()
    summary = result.validation.summary
    assert (result.outcome, summary["valid"], summary["invalid"], summary["failed"]) == ("success", 2, 1, 0)
    assert site.take_in().outcome == "no_work"
    told = site.command("findings", B).out
    assert "welfare is missing in 3 of 20 rows, and the limit is 2. Fill it in" in told and "7431" not in told
    assert site.workspace.run().outcome == "success"
    assert list(site.workspace.inventory("pip").status) == ["valid", "invalid", "valid"]


@pytest.mark.parametrize("how", ["cut_off", "empty", "not_stata"])
def test_a_file_that_cannot_be_read_fails_alone_leaves_no_row_and_is_retried(site, how):
    site.corrupt_survey(B, how)
    for _ in range(2):
        ended = site.command("run", "--json")
        (failure,) = (failure for stage in ended.json["stages"].values() for failure in stage["failures"])
        assert (ended.status, failure["survey_id"], failure["error_type"]) == (3, B, "corrupt_file")
        cause = {"cut_off": "cut off", "empty": "empty", "not_stata": "not a Stata"}[how]
        assert f"{B}.dta" in failure["condition_msg"] and cause in failure["condition_msg"]
        assert list(site.validated()) == list(site.workspace.inventory("pip").survey_id) == [A, C]
        assert set(site.workspace.findings().table_name) == {A, C}
    site.mend_survey(B)
    assert site.command("run").status == 0


@pytest.mark.thorough
@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_a_header_that_claims_too_much_fails_one_survey_of_a_run_capped_at_a_gigabyte(site):
    site.paths[B].write_bytes(survey(118, claimed_rows=2**31 - 1))
    capped = ["sh", "-c", 'ulimit -v 1048576 && exec "$@"', "sh", sys.executable, "-m", "pip_assets"]
    words = [*capped, "--workspace", site.root, "run", "--workers", "2", "--json"]
    done = subprocess.run(words, capture_output=True, encoding="utf-8")
    assert done.returncode == 3, done.stderr
    (failure,) = json.loads(done.stdout)["stages"]["validate"]["failures"]
    assert failure["survey_id"] == B and "claims 2,147,483,647 rows" in failure["condition_msg"]


def test_every_reference_file_is_validated(site, shared):
    paths = sorted((shared / "data/stata").glob("*.dta"))
    for number, path in enumerate(paths):
        (site.root / "surveys" / f"XAA_2018_S{number}_V01_M_V01_A_GMD_GPWG.dta").write_bytes(
            path.read_bytes()
        )
    summary = site.take_in().validation.summary
    assert (summary["valid"], summary["invalid"], summary["failed"]) == (3, len(paths), 0) and paths


def test_a_file_whose_year_is_that_of_the_income_is_accepted(site):
    survey_id = "XAD_2022_EU-SILC_V01_M_V01_A_GMD_GPWG"
    (pip_id,) = site.add_survey(survey_id, survey_table(survey_id).assign(year=2021), survey_year=2021)
    assert (site.workspace.run().outcome, site.validated()[survey_id]) == ("success", "valid")
    table = site.workspace.load(pip_id)
    mean = (table.welfare_ppp_2017_01_02 * table.weight).sum() / table.weight.sum()
    assert mean == pytest.approx(site.expected_mean_ppp(pip_id))


def test_a_crash_of_the_checks_is_no_classification_and_quotes_no_value(site):
    def crash(*_):
        raise ValueError("household 7431")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pip_assets.quality.validation.offenders.read_numbers", crash)
        result = site.take_in().validation
    assert (result.outcome, result.inventory) == ("failed", None)
    assert failed(result) == dict.fromkeys(SURVEYS, "unexpected")
    assert "7431" not in result.failures.to_csv()
    assert site.workspace.validate().outcome == "success"
    assert site.validated("pipeline_version") == dict.fromkeys(SURVEYS, 1)


def test_pipeline_version_follows_the_history(site):
    def version_after(change):
        change(A)
        site.take_in()
        return site.validated("pipeline_version").get(A)

    changes = (
        site.touch_survey,
        site.touch_survey,
        site.replace_survey,
        site.corrupt_survey,
        site.mend_survey,
    )
    assert list(map(version_after, changes)) == [1, 1, 2, None, 3]
    assert list(map(version_after, (site.remove_survey, site.add_survey))) == [None, 4]
    assert site.validated("pipeline_version")[B] == 1


def test_a_validation_goes_with_the_file_that_it_describes(site):
    site.take_in()
    site.replace_survey(A)
    site.workspace.acquire()
    assert list(site.validated()) == site.copy("gmd_valid_inv")["survey_id"].to_pylist() == [B, C]
    assert set(site.copy("validation_report")["table_name"].to_pylist()) == {B, C}
    assert site.workspace.validate().summary["succeeded"] == 1


def test_a_new_limit_classifies_again(site):
    site.replace_survey(B, survey_table(B).assign(welfare=[nan] * 3 + [1.0] * 17))
    site.take_in()
    site.set_config("validation.max_missing_share", 0.2)
    assert site.workspace.validate().summary["valid"] == 3


def test_a_raw_file_lost_from_the_store_fails_validation_until_it_is_fetched_again(site):
    site.workspace.acquire()
    next((site.root / "store/artifacts/raw").glob(f"{B}*")).unlink()
    assert failed(site.workspace.validate()) == {B: "damaged_artifact"}
    result = site.take_in()
    assert (result.outcome, result.acquisition.summary["succeeded"]) == ("success", 1)
    assert list(site.validated()) == list(SURVEYS)
