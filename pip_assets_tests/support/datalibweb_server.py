"""A loopback Datalibweb over a folder of .dta files, which misbehaves on request.

    with DatalibwebServer(builder.root / "surveys") as server:
        builder.set_config("source", {"type": "datalibweb", "url": server.url, "retries": 0})
        monkeypatch.setenv("DATALIBWEB_TOKEN", server.token)
        server.misbehave(survey_id, "cut_off")              # any of FAULTS; the catalog is CATALOG
        server.misbehave(other_id, "status", status=429, retry_after=1, times=2)
        server.change_checksum(survey_id)
        server.mend()                                       # every fault, or one target's
        server.downloads()                                  # the survey ids asked for, in order

The folder is listed anew for each request. Set `token` to another value to make the client's expire.
`extra_columns` and `edit_catalog`, a function from a list of rows to a list of rows, shape the catalog.
"""

import csv
import gzip
import hashlib
import io
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

CATALOG, PROFILE, EVERYTHING = "catalog", "profile", "*"
TOKEN = "loopback-token-5f1c9a7e"
COLUMNS = ("ServerAlias", "Country", "Year", "Survey", "FilePath", "Ext", "FileSize", "Timestamp", "Checksum")
LOGIN_PAGE = b"<!DOCTYPE html>\r\n<html><body><form>Sign in</form></body></html>"
FAULTS = {
    "error_reply": "status 200 and a CSV with an error column, which echoes the token",
    "login_page": "status 200 and HTML",
    "disguised_login_page": "HTML under the expected content type",
    "status": "`status` (503), with `retry_after` if given",
    "unauthorized": "401",
    "drop": "closes the connection without a reply",
    "cut_off": "half of the body that Content-Length promises",
    "cut_off_chunked": "half of the body, and no last chunk",
    "cut_off_unframed": "half of the body and no length; a catalog ends between two rows",
    "stall": "no reply",
    "stall_body": "half of the body, then nothing",
    "trickle": "the body a byte at a time",
    "trickle_headers": "the headers a byte at a time",
    "redirect": "`status` (307) to `location`",
    "reply": "`body`, `content_type`, `status` and `headers` as given",
    # These deliver the right bytes.
    "slow": "the whole body, spread over `seconds`",
    "unframed": "the whole body and no length",
    "chunked": "the whole body in chunks",
    "gzip": "the whole body, compressed",
}


@dataclass(frozen=True)
class Received:
    method: str
    path: str
    target: str  # A survey id, CATALOG or PROFILE; empty for an unknown path.
    fields: dict  # The query or the form.
    headers: dict
    time: float


class DatalibwebServer:
    """With `token=None` it asks for none."""

    def __init__(self, folder, token=TOKEN):
        self.folder, self.token = Path(folder), token
        self.requests = []
        self.extra_columns = {}
        self.edit_catalog = lambda rows: rows
        self.most_at_once = 0
        self._active = 0
        self._faults = {}
        self._revisions = Counter()
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/dlw/api"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def misbehave(self, target, fault, *, times=None, **options):
        """For the next `times` requests, or until mended."""
        assert fault in FAULTS, f"choose from {list(FAULTS)}"
        self._faults[target] = {"fault": fault, "times": times, "options": options}

    def mend(self, target=None):
        self._faults = {name: fault for name, fault in self._faults.items() if target not in (None, name)}

    def change_checksum(self, survey_id):
        """The file's bytes stay as they are."""
        self._revisions[survey_id] += 1

    def downloads(self):
        return [request.target for request in self.requests if request.method == "POST"]

    def catalog_rows(self):
        return self.edit_catalog([self._row(path) | self.extra_columns for path in self._files().values()])

    def _files(self):
        return {path.name: path for path in sorted(self.folder.rglob("*")) if path.suffix.lower() == ".dta"}

    def _row(self, path):
        country, year, survey, *_ = [*path.stem.upper().split("_"), "", ""]
        content = path.read_bytes()
        # Not the file's own hash, which a client must not rely on.
        checksum = hashlib.sha256(b"%d " % self._revisions[path.stem] + content).hexdigest()[:16]
        place = f"{country}/{country}_{year}_{survey}/{path.name}"
        values = ("GMD", country, year, survey, place, path.suffix[1:], len(content), "2024-03-01T10:15:00")
        return dict(zip(COLUMNS, (*values, checksum), strict=True))

    def _right_reply(self, request):
        """Status, content type and body."""
        if self.token is not None and request.headers.get("Authorization") != f"Bearer {self.token}":
            return 401, "text/plain", b"Unauthorized"
        if request.target == PROFILE:
            return 200, "application/json", b"{}"
        if request.target == CATALOG and request.fields == {"Server": "GMD"}:
            rows = self.catalog_rows()
            names = list(rows[0]) if rows else COLUMNS
            return 200, "text/csv; charset=utf-8", as_csv([names, *([row[n] for n in names] for row in rows)])
        if request.target in ("", CATALOG):
            return 404, "text/plain", b"Not found"
        path = self._files().get(request.fields.get("filename"))
        if path is None or request.fields != _expected_form(path.name):
            return 200, "text/csv", as_csv([["ErrorCode", "ErrorMessage"], [404, "File not found"]])
        return 200, "application/dta", path.read_bytes()

    def _take_fault(self, target):
        with self._lock:
            plan = self._faults.get(target) or self._faults.get(EVERYTHING)
            if plan is None or plan["times"] == 0:
                return None, {}
            if plan["times"] is not None:
                plan["times"] -= 1
            return plan["fault"], plan["options"]

    def _count_active(self, change):
        with self._lock:
            self._active += change
            self.most_at_once = max(self.most_at_once, self._active)


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\r\n").writerows(rows)
    return text.getvalue().encode()


def _expected_form(file_name):
    country, year, survey, *_, collection, module = file_name[:-4].upper().split("_")
    place = {"Country": country, "Server": "GMD", "filename": file_name, "year": year, "survey": survey}
    return place | {"module": module, "collection": collection}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        owner, url = self.server.owner, urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = dict(parse_qsl(form if self.command == "POST" else url.query))
        target = {
            ("GET", "/dlw/api/v1/ServerCatalog"): CATALOG,
            ("GET", "/dlw/api/v1/Token/profile"): PROFILE,
            ("POST", "/dlw/api/v1/FileInformation/GetFileInfo"): fields.get("filename", "")[:-4],
        }.get((self.command, url.path), "")
        request = Received(self.command, url.path, target, fields, dict(self.headers), time.monotonic())
        owner.requests.append(request)
        self.close_connection = True
        status, content_type, body = owner._right_reply(request)
        fault, options = owner._take_fault(target)
        owner._count_active(1)
        with suppress(OSError):  # A client that gives up is no news here.
            if fault is None:
                self._reply(body, content_type, status)
            else:
                self._misbehave(fault, body, content_type, options)
        owner._count_active(-1)

    do_POST = do_GET

    def _misbehave(self, fault, body, content_type, options):
        closing, half = self.server.owner._closing, body[: len(body) // 2]
        match fault:
            case "error_reply":
                message = f"No access for {self.headers.get('Authorization')}"
                self._reply(as_csv([["ErrorCode", "ErrorMessage", "Hint"], [17, message, ""]]), "text/csv")
            case "login_page":
                self._reply(LOGIN_PAGE, "text/html; charset=utf-8")
            case "disguised_login_page":
                self._reply(LOGIN_PAGE, content_type)
            case "status":
                headers = {"Retry-After": options["retry_after"]} if "retry_after" in options else {}
                self._reply(b"Not now", "text/plain", options.get("status", 503), headers)
            case "unauthorized":
                self._reply(b"Unauthorized", "text/plain", 401)
            case "redirect":
                self._reply(
                    b"Moved", "text/plain", options.get("status", 307), {"Location": options["location"]}
                )
            case "reply":
                self._reply(**{"body": body, "content_type": content_type} | options)
            case "gzip":
                self._reply(gzip.compress(body), content_type, headers={"Content-Encoding": "gzip"})
            case "cut_off" | "stall_body":
                self._reply(half, content_type, headers={"Content-Length": len(body)})
                closing.wait(600 if fault == "stall_body" else 0)
            case "chunked" | "cut_off_chunked":
                parts = [half, body[len(half) :], b""] if fault == "chunked" else [half]
                head = _head(200, content_type, {"Transfer-Encoding": "chunked"})
                self.wfile.write(head + b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in parts))
            case "unframed":
                self.wfile.write(_head(200, content_type, {}) + body)
            case "cut_off_unframed":
                self.wfile.write(_head(200, content_type, {}) + self._cut_anew(body, content_type))
            case "stall":
                closing.wait(600)
            case "trickle" | "slow":
                self._reply(b"", content_type, headers={"Content-Length": len(body)})
                self._drip(
                    body,
                    *((1, 0.02) if fault == "trickle" else (len(body) // 10 + 1, options["seconds"] / 10)),
                )
            case "trickle_headers":
                self._drip(_head(200, content_type, {"X-Padding": "x" * 60_000}), 1, 0.02)

    def _cut_anew(self, body, content_type):
        if "csv" not in content_type:
            return body[: len(body) // 2]
        # A connection does not drop at the same place each time.
        lines = body.splitlines(keepends=True)
        return b"".join(lines[: len(lines) - 1 - len(self.server.owner.requests) % 2])

    def _reply(self, body, content_type, status=200, headers=None):
        self.wfile.write(_head(status, content_type, {"Content-Length": len(body)} | (headers or {})))
        self.wfile.write(body)

    def _drip(self, content, size, pause):
        for start in range(0, len(content), size):
            if self.server.owner._closing.wait(pause):
                return
            self.wfile.write(content[start : start + size])


def _head(status, content_type, headers):
    fields = {"Content-Type": content_type, "Connection": "close"} | headers
    lines = [f"HTTP/1.1 {status} Reply", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
    return "\r\n".join(lines).encode()
