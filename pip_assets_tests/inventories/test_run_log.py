import gc
import json
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from pip_assets.model.errors import NewerFormatError
from pip_assets_tests.support.intake import A, B, C, break_writes, in_folder, served
from pip_assets_tests.support.workspace_builder import survey_table

site, remote = pytest.fixture(in_folder), pytest.fixture(served)
FIELDS = (
    "runId jobId stage provider dataset variable country asAt controlId checkType dimension value message"
)


def latest_log(site):
    return max((site.root / "store/logs").iterdir())


def entries(site, kind):
    lines = map(json.loads, latest_log(site).read_text(encoding="utf-8").splitlines())
    return [line for line in lines if line["entry"] == kind]


def attempts(site):
    return {attempt["stage"]: attempt for attempt in site.command("log", "--json").json}


def test_only_each_stages_latest_attempt_is_reported(remote):
    remote.add_survey(other_year := A.replace("2018", "2019"))
    remote.replace_survey(C, survey_table(C).drop(columns="weight"))
    for survey_id, fault in {A: "drop", other_year: "login_page", B: "drop"}.items():
        remote.server.misbehave(survey_id, fault)
    remote.take_in()
    first = attempts(remote)
    assert list(first) == ["acquire", "validate"]
    assert first["acquire"]["by_error_type"] == {"outage": 2, "login_page": 1}
    assert first["acquire"]["by_country"] == {"XAA": 2, "XAB": 1}
    assert (first["validate"]["classified"], first["validate"]["failures"]) == (
        {"valid": 0, "invalid": 1},
        [],
    )
    assert "By error type: 2 outage, 1 login_page" in remote.command("log").out

    remote.server.mend()
    remote.workspace.acquire()
    second = attempts(remote)
    assert (second["acquire"]["outcome"], second["acquire"]["by_country"]) == ("success", {})
    assert second["validate"] == first["validate"]


def test_valid_invalid_and_failed_are_counted_apart(site):
    site.replace_survey(B, survey_table(B).drop(columns="weight"))
    site.corrupt_survey(C)
    site.take_in()
    (started,), (_, done) = entries(site, "attempt"), entries(site, "completion")
    assert (started["stages"], started["release"]) == (["acquire", "validate"], "20220909_TEST")
    assert (done["classified"], done["counts"]["failed"]) == ({"valid": 1, "invalid": 1}, 1)
    assert [entry["failure"]["survey_id"] for entry in entries(site, "failure")] == [C]


def test_each_control_logs_a_line_per_dimension(site):
    site.corrupt_survey(C)
    started = datetime.now(UTC)
    result = site.workspace.run()
    lines = entries(site, "control")
    for line in lines:
        assert all(line[field] not in (None, "") for field in FIELDS.split())
        assert line["runId"] == result.run_id and datetime.fromisoformat(line["asAt"]) >= started

    def values(control_id, country="all"):
        own = [line for line in lines if (line["controlId"], line["country"]) == (control_id, country)]
        return [(line["dimension"], line["value"]) for line in own]

    assert values("corrupt-files") == [("success", 2), ("failure", 1), ("warning", 0), ("total", 3)]
    assert values("corrupt-files", "XAC") == [("success", 0), ("failure", 1), ("warning", 0), ("total", 1)]
    assert {(line["controlId"], line["stage"], line["checkType"], line["state"]) for line in lines} == {
        ("corrupt-files", "load", "file-count", "active"),
        ("process-files", "process", "valid-conversion", "active"),
        ("required-inputs", "process", "variable-exists", "active"),
        ("bbox-match", "process", "bbox-match", "active"),
        ("third-party-outage", "download", "third-party-error", "inactive"),
        *(("variable-checks", "process", kind, "active") for kind in KINDS_OF_CHECK),
    }


KINDS_OF_CHECK = ("row-count", "variable-exists", "missing-values", "out-of-range")


def test_the_log_names_each_variable_that_failed_and_how(site):
    site.replace_survey(A, site.surveys[A].assign(welfare=float("nan"), weight=-1.0))
    site.replace_survey(B, site.surveys[B].drop(columns="weight"))
    site.replace_survey(C, site.surveys[C][:0])
    site.take_in()
    wrong = {
        (line["country"], line["controlId"], line["checkType"], line["variable"])
        for line in entries(site, "control")
        if line["dimension"] in ("failure", "warning") and line["value"]
    }
    assert wrong >= {
        ("XAA", "variable-checks", "missing-values", "welfare"),
        ("XAA", "variable-checks", "out-of-range", "weight"),
        ("XAB", "variable-checks", "variable-exists", "weight"),
        ("XAB", "required-inputs", "variable-exists", "weight"),
        ("XAC", "variable-checks", "row-count", "all"),
    }
    assert {country for country, _, kind, _ in wrong if kind == "row-count"} == {"all", "XAC"}


def test_a_log_that_cannot_be_written_does_not_change_the_outcome(site, monkeypatch):
    break_writes(monkeypatch, "logs/")
    result = site.take_in()
    assert (result.outcome, len(result.failures), result.checkpoint.success) == ("success", 0, False)
    assert "the share went away" in result.checkpoint.message
    ended = site.command("run")
    assert ended.status == 0 and "log was not written" in ended.out


def test_an_interrupt_escapes_and_leaves_an_unfinished_attempt(site, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    site.corrupt_survey(A)
    site.take_in()
    monkeypatch.setattr("pip_assets.formats.stata.read.open_stata", interrupt)
    with pytest.raises(KeyboardInterrupt):
        site.workspace.validate()
    latest = attempts(site)
    assert (latest["validate"]["outcome"], latest["validate"]["failures"]) == ("unfinished", [])
    assert latest["acquire"]["outcome"] == "success"


def test_an_older_attempt_does_not_stand_in_for_a_damaged_log(site):
    site.corrupt_survey(A)
    site.take_in()
    site.mend_survey(A)
    site.take_in()
    path = latest_log(site)
    path.write_bytes(path.read_bytes()[:200])
    (path.parent / "archive").mkdir()
    assert [(a["outcome"], a["failures"]) for a in attempts(site).values()] == [("unfinished", [])] * 2


def test_neither_the_result_nor_the_log_keeps_a_table(site):
    rows = 40_000
    site.replace_survey(A, survey_table(A, rows=rows))
    site.replace_survey(B, survey_table(B, rows=rows).assign(year=1990))
    gc.collect()
    before = pa.total_allocated_bytes()
    result = site.workspace.run()
    gc.collect()
    assert [failure.error_type for failure in result.failures] == ["yr_wrng"]
    assert pa.total_allocated_bytes() - before < rows
    assert latest_log(site).stat().st_size < rows


def test_a_newer_log_is_refused(site):
    site.take_in()
    path = latest_log(site)
    path.write_bytes(path.read_bytes().replace(b'"format_version":3', b'"format_version":99'))
    with pytest.raises(NewerFormatError, match="Upgrade"):
        site.workspace.log()
