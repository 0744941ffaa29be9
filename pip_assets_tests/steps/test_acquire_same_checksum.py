"""A Datalibweb that lists every file with one checksum, as the real one has been seen to."""

import hashlib

import pytest

from pip_assets_tests.support.intake import SURVEYS, A, B, served
from pip_assets_tests.support.workspace_builder import survey_table

server_site = pytest.fixture(served)
PIP_ID = "XAA_2018_HBS_CON_GPWG"
LISTED = {"Checksum": hashlib.md5(b"").hexdigest(), "FileSize": "3 MB", "Timestamp": "Jul 14 2026 01:12 PM"}
LATER = {"FileSize": "4 MB", "Timestamp": "Jul 15 2026 09:00 AM"}


@pytest.fixture
def site(server_site):
    server_site.server.extra_columns = LISTED
    assert run(server_site)["acquire"] == 3
    return server_site


def relist(site, **columns):
    site.server.edit_catalog = lambda rows: [rows[0] | columns, *rows[1:]]


def run(site, **options):
    """How many nodes each stage built, where it built any."""
    site.server.requests.clear()
    result = site.workspace.run(**options)
    assert result.failures == []
    return {name: count for name, stage in result.stages.items() if (count := stage.counts["succeeded"])}


def holds_the_served_file(site):
    mean = site.workspace.estimates(countries="XAA").mean_ppp.iloc[0]
    return mean == pytest.approx(site.expected_mean_ppp(PIP_ID))


@pytest.mark.parametrize("column", LATER)
def test_a_new_size_or_time_is_a_change(site, column):
    site.replace_survey(A)
    relist(site, **{column: LATER[column]})
    acquire, *later = site.workspace.plan().nodes
    [reason] = acquire.reasons
    assert (acquire.entity_id, reason.reason) == (A, "dlw_changed")
    assert (reason.old, reason.new) == (LISTED[column], LATER[column])
    assert run(site) == {node.stage: 1 for node in (acquire, *later)}
    assert site.downloads() == [A] and holds_the_served_file(site)
    assert (run(site), site.downloads()) == ({}, [])


def test_the_same_bytes_under_a_new_time_rebuild_nothing(site):
    relist(site, **LATER)
    assert (run(site), run(site)) == ({"acquire": 1}, {})
    assert site.validated("pipeline_version")[A] == 1
    assert site.command("store", "verify").status == 0


def test_a_size_or_time_that_comes_or_goes_is_no_change(site):
    relist(site, FileSize="", Timestamp="")
    assert run(site) == {}
    relist(site, **LATER)
    assert run(site) == {}


def test_a_failed_download_of_a_relisted_file_is_not_passed_off_as_current(site):
    site.replace_survey(A)
    relist(site, **LATER)
    site.server.misbehave(A, "status")
    assert (site.workspace.run().outcome, site.available()[A]) == ("partial", "No")
    site.server.mend()
    assert run(site, check_missing=False) == {}
    relist(site, FileSize="5 MB")
    assert run(site, check_missing=False)["deflate"] == 1 and holds_the_served_file(site)


def test_rehash_downloads_again_and_rebuilds_only_what_differs(site):
    site.replace_survey(A)
    assert run(site) == {}
    assert [node.entity_id for node in site.workspace.plan(rehash=True).nodes] == list(SURVEYS)
    built = run(site, rehash=True)
    assert (built.pop("acquire"), set(built.values()), site.downloads()) == (3, {1}, list(SURVEYS))
    assert holds_the_served_file(site)
    assert (run(site, rehash=True, surveys=B), site.downloads()) == ({"acquire": 1}, [B])
    assert (run(site, rehash=True, only="validate,clean"), site.downloads()) == ({}, [])


@pytest.mark.parametrize("fault", ["status", "unauthorized"])
def test_a_rehash_that_fails_keeps_the_files(site, fault):
    for survey_id in SURVEYS:
        site.server.misbehave(survey_id, fault)
    assert site.workspace.run(rehash=True).outcome == "failed"
    assert set(site.available().values()) == {"Yes"}
    assert site.command("store", "verify").status == 0
    site.server.mend()
    assert run(site).keys() <= {"acquire"} and holds_the_served_file(site)


def test_a_waiver_lapses_with_new_bytes_and_not_with_a_new_time(site):
    def is_waived():
        site.workspace.run()
        findings = site.workspace.check_release().findings
        [finding] = (each for each in findings if (each.gate, each.subject) == ("current", A))
        return finding.waiver is not None

    def deliver_another_year(seed, size):
        site.replace_survey(A, survey_table(A, seed).assign(year=1900))
        relist(site, FileSize=size)

    deliver_another_year(1, "4 MB")
    assert not is_waived()
    site.workspace.waive("current", reason="The right year comes later", who="Ana")
    relist(site, **LATER)
    assert is_waived()
    deliver_another_year(2, "5 MB")
    assert not is_waived()
