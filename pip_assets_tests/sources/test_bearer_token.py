import logging
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from pip_assets.model.errors import DownloadError, PipAssetsError, TokenError
from pip_assets.sources.datalibweb import DatalibwebSource
from pip_assets_tests.sources.conftest import SERVED
from pip_assets_tests.support.datalibweb_server import EVERYTHING, TOKEN, DatalibwebServer

FIRST, SECOND, THIRD = SERVED
DOWNLOAD = "/v1/FileInformation/GetFileInfo"


@pytest.fixture
def other_host(server):
    with DatalibwebServer(server.folder, token=None) as other:
        yield other


@pytest.mark.parametrize("pasted", [f" {TOKEN}\r\n", f'"{TOKEN}"', f"Bearer {TOKEN}"])
def test_a_token_is_taken_as_people_paste_it(server, pasted):
    assert tuple(DatalibwebSource(server.url, pasted).discover({}).entries) == SERVED


@pytest.mark.parametrize("token", [None, "", " ", "secret\r\nX-Other: 1", "secret\u2026"])
def test_an_absent_or_malformed_token_is_never_sent(server, token):
    with pytest.raises(TokenError, match="DATALIBWEB_TOKEN") as raised:
        DatalibwebSource(server.url, token).discover({})
    assert "secret" not in str(raised.value)
    assert server.requests == []


def test_a_401_stops_at_once_and_says_how_to_renew(server, connect, new_sink):
    source = connect(retries=4, timeout_seconds=3600)
    entries = source.discover({}).entries
    server.misbehave(FIRST, "stall")
    server.token = "renewed"
    with ThreadPoolExecutor(1) as pool:
        stalled = pool.submit(source.fetch, entries[FIRST], new_sink())
        for survey_id in (SECOND, THIRD):
            with pytest.raises(TokenError, match=r"Renew the token.*DATALIBWEB_TOKEN"):
                source.fetch(entries[survey_id], new_sink())
        assert isinstance(stalled.exception(), TokenError)
    assert [name for name in server.downloads() if name != FIRST] == [SECOND]
    with pytest.raises(TokenError):
        source.discover({})


@pytest.mark.parametrize(
    ("fault", "options"),
    [
        *((fault, {}) for fault in ("error_reply", "unauthorized", "drop", "cut_off", "status")),
        ("reply", {"content_type": f"text/{TOKEN}", "body": f"{TOKEN}\r\n".encode()}),
        ("reply", {"content_type": "text/csv", "body": f"error\r\n{'x' * 280}{TOKEN}".encode()}),
        ("reply", {"headers": {"Content-Encoding": "gzip"}, "body": TOKEN.encode()}),
        ("reply", {"status": TOKEN}),
        ("redirect", {"location": f"{TOKEN}://127.0.0.1/"}),
    ],
)
def test_no_error_or_log_holds_the_token(server, connect, new_sink, caplog, fault, options):
    source = connect(retries=1)
    entry = source.discover({}).entries[FIRST]
    server.misbehave(EVERYTHING, fault, **options)
    for call in (lambda: source.fetch(entry, new_sink()), lambda: source.discover({})):
        with caplog.at_level(logging.DEBUG), pytest.raises(PipAssetsError) as raised:
            call()
        error = raised.value
        assert (error.__cause__, error.__context__) == (None, None)
        own_frames = error.__traceback__.tb_next
        shown = traceback.TracebackException(type(error), error, own_frames, capture_locals=True).format()
        assert TOKEN[:12] not in "".join(shown) + caplog.text


def test_a_token_echoed_in_the_catalog_is_not_kept(server, connect):
    server.extra_columns = {"Link": f"/files?token={TOKEN}"}
    assert connect().discover({}).entries[FIRST].columns["Link"] == "/files?token=[token]"


def test_a_redirect_to_another_host_is_followed_without_the_token(
    server, other_host, connect, builder, new_sink
):
    source, sink = connect(), new_sink()
    server.misbehave(FIRST, "redirect", location=other_host.url + DOWNLOAD)
    source.fetch(source.discover({}).entries[FIRST], sink)
    assert sink.path.read_bytes() == builder.paths[FIRST].read_bytes()
    assert other_host.downloads() == [FIRST]
    assert TOKEN not in repr(other_host.requests)


def test_a_401_from_another_host_says_nothing_of_the_token(server, other_host, connect, new_sink):
    source, other_host.token = connect(), "its own"
    entries = source.discover({}).entries
    server.misbehave(FIRST, "redirect", location=other_host.url + DOWNLOAD)
    with pytest.raises(DownloadError, match="another host"):
        source.fetch(entries[FIRST], new_sink())
    assert source.fetch(entries[SECOND], new_sink()) == entries[SECOND]


def test_a_redirect_that_carries_the_token_to_another_host_is_refused(server, other_host, connect, new_sink):
    source = connect()
    server.misbehave(FIRST, "redirect", location=f"{other_host.url}{DOWNLOAD}?token={TOKEN}")
    with pytest.raises(DownloadError, match="pass the token on"):
        source.fetch(source.discover({}).entries[FIRST], new_sink())
    assert other_host.requests == []


def test_the_token_survives_a_netrc_file_and_a_redirect_within_the_host(
    server, connect, new_sink, tmp_path, monkeypatch
):
    (tmp_path / "netrc").write_text("default login me password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    source = connect()
    server.misbehave(FIRST, "redirect", location=server.url + DOWNLOAD, times=1)
    source.fetch(source.discover({}).entries[FIRST], new_sink())
    assert [request.headers["Authorization"] for request in server.requests] == [f"Bearer {TOKEN}"] * 3
