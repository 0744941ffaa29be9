"""Each outcome of a stage, as the API returns it and as the command exits."""

import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.datalibweb_server import CATALOG, EVERYTHING
from pip_assets_tests.support.intake import SURVEYS, A, break_writes, in_folder, served
from pip_assets_tests.support.two_surveys import FIRST, SECOND, two_surveys

site, remote = pytest.fixture(in_folder), pytest.fixture(served)
STATUS = {"success": 0, "no_work": 0, "failed": 1, "partial": 3}


def outcome_of(site, stage, way, *flags):
    if way == "api":
        return getattr(site.workspace, stage)(**{"create_inventory": True} if flags else {}).outcome
    ended = site.command(stage, *flags, "--json")
    assert ended.json["stages"][stage]["outcome"] == ended.json["outcome"]
    assert ended.status == STATUS[ended.json["outcome"]]
    return ended.json["outcome"]


@pytest.mark.parametrize("way", ["api", "command"])
def test_the_outcomes_of_acquisition(remote, monkeypatch, way):
    def outcome(target=None):
        remote.server.mend()
        remote.server.misbehave(target, "status")
        return outcome_of(remote, "acquire", way, "--create-inventory")

    assert outcome(CATALOG) == "failed"
    assert outcome(A) == "partial"
    assert outcome(A) == "failed"  # No worker completed.
    assert outcome() == "success"
    assert outcome() == "no_work"
    remote.replace_survey(A)
    break_writes(monkeypatch, "dlw_gmd_inv")
    assert outcome() == "failed"  # A worker completed, but a required commit did not.


@pytest.mark.parametrize("way", ["api", "command"])
def test_the_outcomes_of_validation(site, monkeypatch, way):
    def outcome(change):
        change(A)
        site.workspace.acquire()
        return outcome_of(site, "validate", way)

    assert outcome_of(site, "validate", way) == "failed"
    assert outcome(site.corrupt_survey) == "partial"
    assert outcome(site.touch_survey) == "failed"
    assert outcome(site.mend_survey) == "success"
    assert outcome(site.touch_survey) == "no_work"
    break_writes(monkeypatch, "gmd_valid_inv")
    assert outcome(site.replace_survey) == "failed"


@pytest.mark.parametrize("target", [CATALOG, EVERYTHING])
def test_validation_does_not_run_when_nothing_could_be_acquired(remote, target):
    for each in [CATALOG] if target == CATALOG else SURVEYS:
        remote.server.misbehave(each, "login_page")
    result = remote.take_in()
    assert (result.outcome, result.acquisition.outcome) == ("failed", "failed")
    assert (result.validation.outcome, result.validation.summary["reason"]) == (
        "not_run",
        "dependency_failed",
    )
    assert result.validation.inventory is None and result.validation.failures.empty
    assert (result.acquisition.inventory is None) == (target == CATALOG)


def test_held_files_are_validated_while_the_catalog_is_down(remote):
    remote.take_in(validate=False)
    remote.server.misbehave(CATALOG, "status")
    result = remote.take_in()
    assert (result.outcome, result.acquisition.outcome, result.validation.outcome) == (
        "partial",
        "failed",
        "success",
    )


@pytest.mark.parametrize("fault", ["file", "cpi", "later version"])
def test_a_failed_survey_that_a_decision_leaves_out_does_not_fail_the_run(tmp_path, fault):
    builder, failing = two_surveys(tmp_path), FIRST
    command(tmp_path, "run")
    if fault == "later version":
        builder.add_survey(failing := FIRST.replace("V01_A", "V02_A"))
    builder.remove_cpi(failing) if fault == "cpi" else builder.corrupt_survey(failing)
    assert command(tmp_path, "run").status == 3

    decision = "use" if fault == "later version" else "withhold"
    assert command(tmp_path, "decide", FIRST, decision, "--reason", "Its file is unsound").status == 0
    ran = command(tmp_path, "run", "--json")
    assert ran.status == 0
    assert any(w["code"] == "failed_but_left_out" and failing in w["message"] for w in ran.json["warnings"])
    assert all(control["passed"] is not False for control in ran.json["controls"])

    builder.corrupt_survey(SECOND)
    ran = command(tmp_path, "run", "--json")
    assert ran.status != 0
    assert {f["survey_id"] for stage in ran.json["stages"].values() for f in stage["failures"]} == {SECOND}
    builder.mend_survey(SECOND)
    command(tmp_path, "decide", FIRST, "--undo")
    assert command(tmp_path, "run").status == 3
