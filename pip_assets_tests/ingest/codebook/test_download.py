import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pip_assets.ingest.codebook import download
from pip_assets.model.errors import DownloadError
from pip_assets_tests.support.own_survey import files_in

CSV = b"hhid,income\n1,20\n2,30\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.replies[self.path.partition("?")[0]]
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_url_is_fetched_and_its_key_is_written_nowhere(own, server):
    server.replies = {
        "/get": (302, {"Location": "/files/Wave%201.csv"}, b""),
        "/files/Wave%201.csv": (200, {}, CSV),
    }
    profile = own.workspace.explore_dataset(f"{server.url}/get?token=s3cret").profile
    assert (profile.dataset, profile.tables[0].path) == ("wave_1", "deliveries/wave_1.csv")
    assert (own.root / "deliveries" / "wave_1.csv").read_bytes() == CSV
    assert not any(b"s3cret" in data for data in files_in(own.root).values())


def test_the_servers_name_for_a_file_stays_within_the_folder(own, server):
    server.replies = {"/get": (200, {"Content-Disposition": 'attachment; filename="../../con.csv"'}, CSV)}
    assert download.download(own.root, f"{server.url}/get") == own.root / "deliveries" / "con_.csv"


def test_no_delivery_is_overwritten(own, server):
    before = files_in(own.root)
    server.replies = {"/budget.csv": (200, {}, CSV)}
    first, again = (download.download(own.root, f"{server.url}/budget.csv") for _ in range(2))
    assert first == again
    assert files_in(own.root) == {**before, first: CSV} != before


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((403, {}, b""), "answered with status 403"),
        ((200, {"Content-Type": "text/html"}, b"<p>Sign in"), "is a web page"),
        ((200, {"Content-Length": 90}, CSV), "cut its reply off"),
        ((302, {"Location": "/a.csv"}, b""), "redirected more than 5 times"),
        ((200, {"Content-Length": 101}, b""), "more than the limit"),
        ((200, {"Content-Length": None}, CSV * 9), "more than the limit"),
    ],
)
def test_a_failed_download_is_explained_and_leaves_nothing(own, server, monkeypatch, reply, words):
    monkeypatch.setattr(download, "MAX_BYTES", 100)
    server.replies = {"/a.csv": reply}
    with pytest.raises(DownloadError, match=words) as caught:
        download.download(own.root, f"{server.url}/a.csv?token=s3cret".replace("//", "//me:s3cret@"))
    assert "s3cret" not in str(caught.value)
    assert [path.name for path in (own.root / "deliveries").iterdir()] == ["budget.csv"]
