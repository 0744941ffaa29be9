"""The sensors against a Datalibweb on loopback that fails and recovers."""

import pytest

from pip_assets.defs import sensors
from pip_assets.defs.sensors import catalog_sensor, stale_sensor, watch_sensor
from pip_assets_tests.defs.site import LIST, NOT_SELECTED, A, B, C, rebuilt
from pip_assets_tests.defs.test_sensors import Ticker
from pip_assets_tests.support.datalibweb_server import CATALOG, EVERYTHING, DatalibwebServer

EVERY = {A, B, C}
OUTAGE = "acquisition_inventory", "third_party_outage"


@pytest.fixture
def server(site, monkeypatch):
    with DatalibwebServer(site.builder.root / "surveys") as server:
        site.builder.set_config("source", {"type": "datalibweb", "url": server.url, "retries": 0})
        monkeypatch.setenv("DATALIBWEB_TOKEN", server.token)
        yield server


def test_the_catalog_sensor_waits_out_each_failure_and_fetches_only_what_it_lacks(site, server, monkeypatch):
    ticker = Ticker(site, catalog_sensor)
    for fault, words in (("status", "503"), ("unauthorized", "token"), ("cut_off", ""), ("login_page", "")):
        server.misbehave(CATALOG, fault)
        assert (ticker.tick(), server.token in ticker.reason, words in ticker.reason) == (None, False, True)
        assert ticker.reason != "There is nothing to launch."

    server.mend()
    server.misbehave(B, "status")
    monkeypatch.setattr(sensors, "time", lambda: 0)
    assert (ticker.launch(), ticker.result.success) == ([A, B, C, NOT_SELECTED], False)
    assert (ticker.launch(), ticker.result.success) == ([B], False)  # Its work is now a retry.
    assert B in site.check(LIST, "no_failures").description
    assert site.green("estimates") == {A, C}
    assert not site.check(*OUTAGE).passed

    server.mend()
    asked = len(server.downloads())
    assert ticker.launch() == []  # Not before its minute is up.
    monkeypatch.setattr(sensors, "time", lambda: 60)
    assert (ticker.launch(), ticker.result.success, server.downloads()[asked:]) == ([B], True, [B])
    assert (site.green("estimates"), site.all_red(), site.stale()) == (EVERY, set(), set())
    assert site.check(*OUTAGE).passed
    assert server.token not in str([site.instance.all_logs(run.run_id) for run in site.instance.get_runs()])


def test_a_new_size_under_the_same_checksum_is_shown_and_fetched(site, server):
    server.extra_columns = {"Checksum": "same", "FileSize": "3 MB"}
    site.run()
    site.builder.replace_survey(A)
    server.edit_catalog = lambda rows: [rows[0] | {"FileSize": "4 MB"}, *rows[1:]]
    ticker = Ticker(site, catalog_sensor)
    assert site.materialize(["catalog"]).success
    Ticker(site, watch_sensor).tick()
    assert (site.stale(), [row["name"] for row in site.listed()]) == ({("acquired", A)}, [A])
    assert site.observe() == 0
    assert (ticker.launch(), site.stale()) == ([A], set())


def test_an_outage_retires_nothing_and_holds_up_no_revision(site, server):
    site.run()
    before = site.versions()
    site.builder.replace_survey(C)
    assert Ticker(site, catalog_sensor).tick()  # The server goes down before that run starts.
    server.misbehave(EVERYTHING, "drop")
    assert site.run().outcome == "failed"
    assert not site.check(*OUTAGE).passed

    asked = len(server.requests)
    site.builder.set_cpi(A, 1.9)
    ticker = Ticker(site, stale_sensor)
    assert (ticker.launch(), ticker.result.success, Ticker(site, watch_sensor).tick()) == ([A], True, None)
    assert len(server.requests) == asked
    assert rebuilt(before, site.versions()) == {("metadata", "XAA"), ("deflate", "XAA")}
    assert (site.stale(), site.all_red()) == ({("acquired", C)}, set())
    assert not site.check(*OUTAGE).passed

    server.mend()
    assert site.materialize([LIST]).success
    assert (site.stale(), site.planned(), site.check(*OUTAGE).passed) == (set(), set(), True)
