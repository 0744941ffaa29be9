"""Nothing here opens a file system, so nothing connects."""

import os
from pathlib import Path

import fsspec
import pytest

from pip_assets.model.errors import ConfigError, UsageError
from pip_assets.release.remote import Remote
from pip_assets.release.urls import place_of

AZURE = "abfss://open@account.dfs.core.windows.net/pip"
ON_WINDOWS = {
    "file://server/share/open%20data": r"\\server\share\open data",
    "file:////server/share/x": r"\\server\share\x",
    "//server/share/x": r"\\server\share\x",
    r"\\server\share\x": r"\\server\share\x",
    "file:///C:/open%20data": r"C:\open data",
    "file://C:/x": r"C:\x",
    r"C:\x": r"C:\x",
}


@pytest.fixture(autouse=True)
def _no_file_system(monkeypatch):
    monkeypatch.setattr(fsspec, "url_to_fs", lambda *_, **__: pytest.fail("It was not refused."))


def refusal(url):
    with pytest.raises(UsageError) as raised:
        Remote(url)
    assert "hunter2" not in str(raised.value)
    return raised.value.error_type


@pytest.mark.parametrize(
    "url",
    [
        "memory://pip",
        "ftp://127.0.0.1/pip",
        "sftp://127.0.0.1/pip",
        "https://127.0.0.1/pip",
        "zip://pip",
        "s3://bucket/open%20data",
    ],
)
def test_a_place_that_cannot_hold_a_release_is_refused(url):
    assert refusal(url) == "unsupported_url"


@pytest.mark.parametrize(("url", "path"), ON_WINDOWS.items())
def test_a_share_or_a_drive_is_reached_on_windows_and_refused_elsewhere(url, path):
    if os.name == "nt":
        assert place_of(url) == Path(path)
    else:
        assert refusal(url) == "unsupported_url"


def test_only_a_file_url_is_decoded(tmp_path):
    uri = (tmp_path / "me@work" / "a b#").as_uri()
    for url in (uri, uri.replace("%40", "@"), uri.replace("file://", "FILE://localhost")):
        assert place_of(url) == tmp_path / "me@work" / "a b#"
    assert place_of(str(tmp_path / "a%20b")) == tmp_path / "a%20b"


def test_an_azure_container_is_no_credential_and_its_driver_is_named(monkeypatch):
    def unknown(scheme):
        raise ValueError(f"Protocol not known: {scheme}")

    assert place_of(AZURE) == AZURE
    monkeypatch.setattr(fsspec, "get_filesystem_class", unknown)
    with pytest.raises(ConfigError, match="pip install adlfs"):
        Remote(AZURE)


@pytest.mark.parametrize(
    "url",
    [
        AZURE.replace("open", "open:hunter2"),
        f"{AZURE}?sig=hunter2",
        "abfss://hunter2@container/pip",
        "ftp://me:hunter2@127.0.0.1/pip",
        "file://me:hunter2@server/share",
    ],
)
def test_credentials_are_refused_and_not_repeated(url):
    assert refusal(url) == "credentials_in_url"
