"""The five controls, as a run counts them."""

from pathlib import Path

import pytest

from pip_assets_tests.support.datalibweb_server import CATALOG
from pip_assets_tests.support.intake import A, B, C, in_folder, served
from pip_assets_tests.support.workspace_builder import survey_table

site, remote = pytest.fixture(in_folder), pytest.fixture(served)


def controls(site):
    return {control["controlId"]: control for control in site.command("controls", "--json").json}


def counts(site):
    """Successes, failures and warnings of the active controls."""
    active = {name: c for name, c in controls(site).items() if c["state"] == "active"}
    for c in active.values():
        assert c["total"] == c["success"] + c["failure"] + c["warning"]
        assert c["success_rate"] == c["success"] / c["total"]
    return {name: (c["success"], c["failure"], c["warning"]) for name, c in active.items()}


def test_a_sound_run_passes_and_one_with_nothing_to_check_is_inactive(site):
    site.workspace.run()
    local = ("corrupt-files", "process-files", "required-inputs", "bbox-match")
    assert counts(site) == dict.fromkeys(local, (3, 0, 0))
    assert {name: c["passed"] for name, c in controls(site).items()} == {
        "third-party-outage": None,
        **dict.fromkeys(local, True),
    }
    site.workspace.run()
    assert [(c["state"], c["total"], c["success_rate"], c["passed"]) for c in controls(site).values()] == [
        ("inactive", 0, None, None)
    ] * 5


def test_each_fault_counts_against_its_own_control(site):
    site.add_survey(wrong_year := A.replace("XAA", "XAD"), survey_table(wrong_year).assign(year=1990))
    site.add_survey(misplaced := A.replace("XAA", "XAE"), survey_table(A))
    site.corrupt_survey(A)
    site.remove_cpi(B)
    site.replace_survey(C, survey_table(C).drop(columns="weight"))
    site.workspace.run()
    assert {name: set(c["concerns"]) for name, c in controls(site).items()} == {
        "third-party-outage": set(),
        "corrupt-files": {A},
        "process-files": {B, wrong_year},
        "required-inputs": {B, C},
        "bbox-match": {misplaced},
    }
    assert counts(site) == {
        "corrupt-files": (4, 1, 0),
        "process-files": (2, 2, 0),
        "required-inputs": (2, 2, 0),
        "bbox-match": (3, 1, 0),
    }


def test_a_file_that_cannot_be_opened_counts_as_corrupt(site, monkeypatch):
    real = Path.open

    def open_file(path, *arguments, **options):
        if path == site.paths[A]:
            raise PermissionError(13, "Permission denied")
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_file)
    site.workspace.run()
    assert counts(site)["corrupt-files"] == (2, 1, 0)


@pytest.mark.parametrize(("threshold", "passed"), [(0.75, True), (0.76, False)])
def test_a_threshold_decides_the_verdict_and_not_the_outcome(site, threshold, passed):
    site.add_survey(A.replace("XAA", "XAE"), survey_table(A))
    site.set_config("controls.bbox_match", threshold)
    ended = site.command("run")
    assert (ended.status, controls(site)["bbox-match"]["passed"]) == (0, passed)
    assert ("Below their thresholds: bbox-match" in ended.out) != passed


@pytest.mark.parametrize(
    ("target", "fault", "outages", "corrupt"),
    [
        (None, "drop", (4, 0, 0), (3, 0, 0)),
        (C, "drop", (3, 1, 0), (2, 0, 0)),
        (C, "error_reply", (3, 0, 1), (2, 0, 0)),
        (C, "disguised_login_page", (3, 0, 1), (2, 0, 0)),
        (B, "unauthorized", (2, 0, 2), (1, 0, 0)),
        (CATALOG, "status", (0, 1, 0), None),
        (CATALOG, "login_page", (0, 0, 1), None),
    ],
)
def test_an_outage_is_a_failure_and_a_wrong_answer_a_warning(remote, target, fault, outages, corrupt):
    remote.set_config("source.downloads", 1)
    remote.server.misbehave(target, fault)
    remote.take_in(validate=False)
    assert counts(remote) == {
        "third-party-outage": outages,
        **({"corrupt-files": corrupt} if corrupt else {}),
    }
    assert controls(remote)["third-party-outage"]["passed"] == (target is None)
