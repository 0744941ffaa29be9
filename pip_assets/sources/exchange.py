"""One HTTP request, whose reply can be given up at any moment.

A socket's time-out starts again with every byte, so it never ends a reply that trickles, and it does not
cover looking up a name. The request therefore runs in its own thread, and the caller keeps the time.
"""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import requests

from pip_assets.sources.bearer_token import BearerToken
from pip_assets.sources.file_names import printable

MIN_BYTES_PER_SECOND = 1024
MAX_REDIRECTS = 5
POLL_SECONDS = 0.05
_CHUNK_BYTES = 1 << 20
_CHUNKS_AHEAD = 4


class Failure(Exception):
    """Why an attempt failed, in words fit to show. `cause` follows the server's name in a sentence."""

    def __init__(self, cause: str, next_step: str, error_type: str | None = None) -> None:
        super().__init__(cause)
        self.cause, self.next_step, self.error_type = cause, next_step, error_type


class Outage(Failure):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause, "Check your network or VPN, or run again later", "outage")
        self.retry_after = retry_after


class Request(NamedTuple):
    method: str
    url: str
    form: Mapping[str, str] | None = None


class Head(NamedTuple):
    status: int
    subtype: str  # Of the content type, in lower case.
    length: int | None
    framed: bool  # Whether the body's end can be told from a dropped connection.
    retry_after: str
    saw_token: bool  # False after a redirect to another host.


class _Session(requests.Session):
    def __init__(self, token: BearerToken) -> None:
        super().__init__()
        self._token = token
        self.max_redirects = MAX_REDIRECTS
        self.auth = self._authorize  # As a plain header, an entry in .netrc would replace it.
        self.hooks["response"].append(self._drop_redirect_body)

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = self._token.header()
        return request

    @staticmethod
    def _drop_redirect_body(response: requests.Response, **_: Any) -> None:
        if response.is_redirect:
            response.close()  # requests would read it into memory, however long it is.

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        old, new = str(response.request.url), str(prepared_request.url)
        if urlsplit(old).scheme == "https" and urlsplit(new).scheme != "https":
            raise Failure("redirected to an address without encryption", "Check source.url")
        if self.should_strip_auth(old, new):
            prepared_request.headers.pop("Authorization", None)
        if "Authorization" not in prepared_request.headers and self._token.hidden_in(new) != new:
            raise Failure("tried to pass the token on to another host", "Check source.url")


class Exchange:
    """`interrupt` is called while waiting, and raises to end the wait."""

    head: Head

    def __init__(
        self, request: Request, token: BearerToken, timeout_seconds: float, interrupt: Callable[[], None]
    ) -> None:
        self._request, self._token = request, token
        self._timeout, self._interrupt = timeout_seconds, interrupt
        self._arrivals: queue.Queue[Head | bytes | Failure] = queue.Queue(_CHUNKS_AHEAD)
        self._abandoned = threading.Event()
        self._waited, self._received = 0.0, 0

    def __enter__(self) -> Self:
        threading.Thread(target=self._receive, name="datalibweb", daemon=True).start()
        try:
            head = self._next()
        except BaseException:
            self._abandoned.set()
            raise
        assert isinstance(head, Head)
        self.head, self._waited = head, 0.0
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned.set()

    def chunks(self, limit: int) -> Iterator[bytes]:
        """The body, refused once it is known to be longer than `limit` bytes when unpacked."""
        size = 0
        while max(size, self.head.length or 0) <= limit:
            chunk = self._next()
            assert isinstance(chunk, bytes)
            if not chunk:
                return
            size += len(chunk)
            self._received += len(chunk)
            if self._received >= MIN_BYTES_PER_SECOND * self._timeout:
                self._waited, self._received = 0.0, 0
            if size <= limit:
                yield chunk
        cause = f"sent more than the limit of {limit / 2**20:,g} MiB"
        raise Failure(cause, "Report it to the Datalibweb team", "too_large")

    def _next(self) -> Head | bytes:
        # Only time spent waiting counts, so a slow store is not taken for a slow server.
        while self._waited < self._timeout:
            self._interrupt()
            started = time.monotonic()
            try:
                arrival = self._arrivals.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            finally:
                self._waited += time.monotonic() - started
            if isinstance(arrival, Failure):
                raise arrival
            return arrival
        pace = f"sent under {MIN_BYTES_PER_SECOND:,} bytes a second" if self._received else "did not answer"
        raise Outage(f"timed out: it {pace} for {self._timeout:g} seconds (source.timeout_seconds)")

    def _receive(self) -> None:
        method, url, form = self._request
        # The caller's clock decides. This time-out only ends a thread that it has left behind.
        timeout = self._timeout + 1
        try:
            with (
                _Session(self._token) as session,
                session.request(method, url, data=form, stream=True, timeout=timeout) as response,
            ):
                self._hand_over(_head_of(response))
                while not self._abandoned.is_set():
                    chunk = response.raw.read1(_CHUNK_BYTES, decode_content=True) or b""
                    self._hand_over(chunk)
                    if not chunk:
                        return
        except Exception as error:
            # A new exception, since the library's own holds the request and so the token.
            self._hand_over(self._failure_for(error))

    def _hand_over(self, arrival: Head | bytes | Failure) -> None:
        while not self._abandoned.is_set():
            with suppress(queue.Full):
                self._arrivals.put(arrival, timeout=POLL_SECONDS)
                return

    def _failure_for(self, error: Exception) -> Failure:
        if isinstance(error, Failure):
            return Failure(error.cause, error.next_step, error.error_type)
        if isinstance(error, requests.TooManyRedirects):
            cause = f"redirected more than {MAX_REDIRECTS} times"
            return Failure(cause, "Check source.url and that you are on its network")
        root: BaseException = error
        while (earlier := root.__cause__ or root.__context__) is not None:
            root = earlier
        # Only the system's own words are shown: the library's may quote the reply.
        detail = printable(self._token.hidden_in(getattr(root, "strerror", None) or type(root).__name__))
        if hasattr(root, "verify_code"):
            next_step = "If your organization signs its own certificates, name them in REQUESTS_CA_BUNDLE"
            return Failure(f"has a certificate that cannot be trusted ({detail})", next_step)
        if isinstance(error, ValueError):
            return Failure(f"cannot be asked at this address ({detail})", "Check source.url")
        if isinstance(error, requests.RequestException):
            return Outage(f"could not be reached, or dropped the connection ({detail})")
        if isinstance(error, OSError):
            return Failure(f"cannot be asked from this machine ({detail})", "Check REQUESTS_CA_BUNDLE")
        return Outage("cut its reply off, or garbled it")


def _head_of(response: requests.Response) -> Head:
    media_type = response.headers.get("Content-Type", "").partition(";")[0]
    length = response.raw.length_remaining
    return Head(
        status=response.status_code,
        subtype=media_type.partition("/")[2].strip().lower(),
        length=length,
        framed=length is not None or response.raw.chunked,
        retry_after=response.headers.get("Retry-After", ""),
        saw_token="Authorization" in response.request.headers,
    )
