import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pip_assets.model.errors import CatalogError, ConfigError, StoreError, SurveyError
from pip_assets.sources import datalibweb
from pip_assets.sources.datalibweb import DatalibwebSource
from pip_assets_tests.sources.conftest import SERVED
from pip_assets_tests.support.datalibweb_server import CATALOG, EVERYTHING, DatalibwebServer

FIRST, SECOND, THIRD = SERVED
# Fault: the error type for a download, and words of the message.
FAULTS = {
    "error_reply": ("error_reply", "ErrorCode: 17; ErrorMessage: No access"),
    "login_page": ("login_page", "sign in"),
    "disguised_login_page": ("login_page", "web page"),
    "status": ("outage", "503"),
    "drop": ("outage", "dropped the connection"),
    "cut_off": ("outage", "cut its reply off"),
    "cut_off_chunked": ("outage", "cut its reply off"),
    "cut_off_unframed": ("outage", "cut its reply off"),
    "stall": ("outage", "timed out"),
    "stall_body": ("outage", "timed out"),
    "trickle": ("outage", "timed out"),
    "trickle_headers": ("outage", "timed out"),
}


def timeout_for(fault):
    return 0.5 if fault.startswith(("stall", "trickle")) else 60


def test_the_requests_are_those_of_the_protocol(server, connect, builder, new_sink):
    source, sink = connect(), new_sink()
    entry = source.discover({}).entries[SECOND]
    assert source.fetch(entry, sink) == entry
    assert sink.path.read_bytes() == builder.paths[SECOND].read_bytes()
    listing, download = server.requests
    assert (listing.method, listing.path) == ("GET", "/dlw/api/v1/ServerCatalog")
    assert (download.method, download.path) == ("POST", "/dlw/api/v1/FileInformation/GetFileInfo")
    assert download.fields == {
        "Country": "XAB", "Server": "GMD", "filename": f"{SECOND}.dta", "year": "2015",
        "survey": "EU-SILC", "module": "ALL", "collection": "GMD",
    }  # fmt: skip
    assert download.headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert {request.headers["Authorization"] for request in server.requests} == {f"Bearer {server.token}"}


def test_only_the_five_welfare_modules_are_delivered(connect):
    modules = ["ALL", "GROUP", "HIST", "GPWG", "BIN", "ASPIRE", "L"]
    assert list(filter(connect().delivers, modules)) == modules[:5]


@pytest.mark.parametrize("ending", ["/", "/v1", "/v1/ "])
def test_the_address_may_end_as_people_copy_it(server, ending):
    assert tuple(DatalibwebSource(server.url + ending, server.token).discover({}).entries) == SERVED


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1/api",
        "http://",
        "http://me:hunter2@127.0.0.1",
        "http://127.0.0.1?t=hunter2",
        "http://127.0.0.1:x",
    ],
)
def test_a_bad_address_is_refused_unquoted(url):
    with pytest.raises(ConfigError, match=r"source\.url") as raised:
        DatalibwebSource(url, "token")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("form", ["unframed", "chunked", "gzip"])
def test_every_framing_gives_the_same_bytes(server, connect, builder, new_sink, form):
    source, sink = connect(), new_sink()
    plain = source.discover({})
    server.misbehave(EVERYTHING, form)
    assert source.discover({}) == plain
    source.fetch(plain.entries[FIRST], sink)
    assert sink.path.read_bytes() == builder.paths[FIRST].read_bytes()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_fails_one_download_until_it_is_mended(server, connect, builder, new_sink, fault):
    healthy, sink = connect(), new_sink()
    entries = healthy.discover({}).entries
    server.misbehave(FIRST, fault)
    with pytest.raises(SurveyError, match=f"{FIRST}.*{FAULTS[fault][1]}") as raised:
        connect(timeout_seconds=timeout_for(fault)).fetch(entries[FIRST], sink)
    assert raised.value.error_type == FAULTS[fault][0]
    assert healthy.fetch(entries[SECOND], new_sink()) == entries[SECOND]
    server.mend()
    healthy.fetch(entries[FIRST], sink)
    assert sink.path.read_bytes() == builder.paths[FIRST].read_bytes()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_never_passes_for_a_catalog(server, connect, fault):
    server.misbehave(CATALOG, fault)
    with pytest.raises(CatalogError, match="no survey was retired") as raised:
        connect(timeout_seconds=timeout_for(fault)).discover({})
    assert raised.value.error_type == ("login_page" if "login" in fault else FAULTS[fault][0])


@pytest.mark.parametrize("how", ["cut_off", "empty", "not_stata"])
def test_a_file_that_is_damaged_on_the_server_is_corrupt_and_asked_for_once(
    server, connect, builder, new_sink, how
):
    builder.corrupt_survey(FIRST, how)
    if how == "not_stata":  # A page would be taken for one to sign in.
        builder.paths[FIRST].write_bytes(b"PK\x03\x04" + bytes(100))
    source = connect(retries=3)
    with pytest.raises(SurveyError) as raised:
        source.fetch(source.discover({}).entries[FIRST], new_sink())
    assert (raised.value.error_type, server.downloads()) == ("corrupt_file", [FIRST])


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/csv", b"hhid,welfare\r\n1,98765\r\n"),
        ("text/csv", b"hhid,welfare,std_error\r\n" + b"1,98765,2\r\n" * 10),
        ("text/csv", b"hhid,welfare,std_error\r\n" + b"1,98765,2\r\n" * 10_000),
        ("application/json", b'{"welfare": 98765}'),
    ],
    ids=["records", "error column", "long", "json"],
)
def test_records_in_another_format_are_refused_and_not_quoted(server, connect, new_sink, content_type, body):
    server.misbehave(FIRST, "reply", body=body, content_type=content_type)
    source = connect()
    with pytest.raises(SurveyError, match="where dta was expected") as raised:
        source.fetch(source.discover({}).entries[FIRST], new_sink())
    assert "98765" not in str(raised.value)


def test_a_slow_download_that_keeps_its_pace_outlasts_the_time_out(server, connect, new_sink):
    entry = connect().discover({}).entries[FIRST]
    server.misbehave(FIRST, "slow", seconds=1.5)
    writes = []
    connect(timeout_seconds=1).fetch(entry, new_sink(on_write=lambda: writes.append(1)))
    assert len(writes) > 1, "the file reaches the sink as it arrives"


@pytest.mark.parametrize("form", ["reply", "chunked", "gzip"])
def test_sizes_past_the_limits_are_refused(server, connect, new_sink, monkeypatch, form):
    source, sink = connect(retries=3), new_sink()
    entry = source.discover({}).entries[FIRST]
    server.misbehave(EVERYTHING, form)
    monkeypatch.setattr(datalibweb, "MAX_FILE_BYTES", 5000)
    monkeypatch.setattr(datalibweb, "MAX_CATALOG_BYTES", 400)
    with pytest.raises(SurveyError, match="more than the limit"):
        source.fetch(entry, sink)
    assert sink.path.stat().st_size <= 5000
    assert server.downloads() == [FIRST]
    with pytest.raises(CatalogError, match="more than the limit"):
        source.discover({})


def test_downloads_run_side_by_side(server, connect, builder, new_sink):
    source, sinks = connect(), [new_sink() for _ in SERVED]
    entries = source.discover({}).entries
    server.misbehave(EVERYTHING, "slow", seconds=0.6)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(source.fetch, entries.values(), sinks)) == list(entries.values())
    assert server.most_at_once > 1
    assert [sink.path.read_bytes() for sink in sinks] == [builder.paths[name].read_bytes() for name in SERVED]


def test_stop_ends_a_stalled_download_and_the_next_run_starts_afresh(server, connect, new_sink):
    source = connect(timeout_seconds=3600)
    entry = source.discover({}).entries[FIRST]
    server.misbehave(FIRST, "stall", times=1)
    threading.Timer(0.2, source.stop).start()
    with pytest.raises(SurveyError, match="stopped"):
        source.fetch(entry, new_sink())
    server.mend()
    assert source.fetch(source.discover({}).entries[FIRST], new_sink()) == entry


def test_a_failing_store_is_not_blamed_on_the_server(server, connect, new_sink):
    def fill_disk():
        raise StoreError("The disk is full.")

    source = connect(retries=3)
    with pytest.raises(StoreError, match="disk is full"):
        source.fetch(source.discover({}).entries[FIRST], new_sink(on_write=fill_disk))
    assert server.downloads() == [FIRST]


def test_a_server_that_has_shut_down_is_an_outage(tmp_path):
    with DatalibwebServer(tmp_path) as server:
        source = DatalibwebSource(server.url, server.token, retries=0)
    with pytest.raises(CatalogError, match="could not be reached") as raised:
        source.discover({})
    assert raised.value.error_type == "outage"
