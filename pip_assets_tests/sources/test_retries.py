import time
from email.utils import formatdate

import pytest

from pip_assets.model.errors import DownloadError
from pip_assets.sources import datalibweb
from pip_assets_tests.sources.conftest import SERVED
from pip_assets_tests.support.datalibweb_server import CATALOG, EVERYTHING, PROFILE

FIRST, SECOND, THIRD = SERVED


@pytest.fixture
def entries(server, connect):
    entries = connect().discover({}).entries
    server.requests.clear()
    return entries


@pytest.mark.parametrize("fault", ["status", "drop", "cut_off", "cut_off_unframed"])
def test_a_passing_outage_leaves_no_trace(server, connect, builder, new_sink, fault):
    source, sink = connect(retries=2), new_sink()
    server.misbehave(CATALOG, fault, times=2)
    server.misbehave(FIRST, fault, times=2)
    entries = source.discover({}).entries
    source.fetch(entries[FIRST], sink)
    assert tuple(entries) == SERVED
    assert sink.path.read_bytes() == builder.paths[FIRST].read_bytes()


@pytest.mark.parametrize(
    ("status", "attempts"),
    [(408, 3), (429, 3), (500, 3), (504, 3), (204, 1), (206, 1), (400, 1), (403, 1), (404, 1)],
)
def test_only_outages_are_retried_and_only_so_often(server, connect, entries, new_sink, status, attempts):
    server.misbehave(FIRST, "status", status=status, retry_after="soon")
    with pytest.raises(DownloadError, match=f"answered {status}") as raised:
        connect(retries=2).fetch(entries[FIRST], new_sink())
    assert len(server.downloads()) == attempts
    assert raised.value.error_type == ("outage" if attempts > 1 else "download")


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_respected(server, connect, entries, new_sink, as_date):
    source, started = connect(retries=1), time.monotonic()
    retry_after = formatdate(time.time() + 2, usegmt=True) if as_date else 1
    server.misbehave(FIRST, "status", status=429, retry_after=retry_after, times=1)
    source.fetch(entries[FIRST], new_sink())
    assert server.requests[1].time - started > 0.95


def test_retry_after_holds_back_the_other_downloads_too(server, connect, entries, new_sink):
    source = connect()
    server.misbehave(FIRST, "status", status=429, retry_after=1)
    with pytest.raises(DownloadError):
        source.fetch(entries[FIRST], new_sink())
    source.fetch(entries[SECOND], new_sink())
    assert server.requests[1].time - server.requests[0].time > 0.95


def test_a_long_retry_after_is_neither_waited_out_nor_ignored(server, connect, entries, new_sink):
    server.misbehave(FIRST, "status", retry_after=3600)
    with pytest.raises(DownloadError, match="pause of 3,600 seconds") as raised:
        connect(retries=4).fetch(entries[FIRST], new_sink())
    assert (raised.value.error_type, server.downloads()) == ("outage", [FIRST])


@pytest.mark.parametrize(("broken", "downloads"), [(EVERYTHING, 2), (FIRST, 5)])
def test_only_a_server_that_is_down_is_left_alone(
    server, connect, entries, new_sink, monkeypatch, broken, downloads
):
    monkeypatch.setattr(datalibweb, "OUTAGES_BEFORE_PROBE", 2)
    source = connect()
    server.misbehave(broken, "status")
    for _ in range(5):
        with pytest.raises(DownloadError) as raised:
            source.fetch(entries[FIRST], new_sink())
        assert raised.value.error_type == "outage"
    assert len(server.downloads()) == downloads
    assert server.requests[2].target == PROFILE
    server.mend()
    assert source.fetch(source.discover({}).entries[FIRST], new_sink()) == entries[FIRST]
