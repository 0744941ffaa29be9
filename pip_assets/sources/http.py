"""An HTTP request whose reply is streamed, within limits on time and size, and can be cancelled.

A socket's time-out starts again with every byte, so it never ends a reply that trickles, and it does not
cover looking up a name. The request therefore runs in its own thread, and the caller keeps the time.
"""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Self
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
    """Why a request failed. `cause` follows the server's name in a sentence, and never holds a secret."""

    def __init__(self, cause: str, next_step: str, error_type: str | None = None) -> None:
        super().__init__(cause)
        self.cause, self.next_step, self.error_type = cause, next_step, error_type


class Outage(Failure):
    """A failure that may pass, so the request is worth repeating. `retry_after` is that header."""

    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause, "Check your network or VPN, or run again later", "outage")
        self.retry_after = retry_after


class _Session(requests.Session):
    """Follows redirects only while they stay encrypted, and sends the token to no other host."""

    def __init__(self, token: BearerToken | None) -> None:
        super().__init__()
        self._token = token
        self.max_redirects = MAX_REDIRECTS
        self.auth = token  # As a plain header, an entry in .netrc would replace it.
        # requests would read a redirect's body into memory, however long it is.
        self.hooks["response"].append(
            lambda response, **_: response.close() if response.is_redirect else None
        )

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        old, new = str(response.request.url), str(prepared_request.url)
        if urlsplit(old).scheme == "https" and urlsplit(new).scheme != "https":
            raise Failure("redirected to an address without encryption", "Check source.url")
        if self._token is None:
            super().rebuild_auth(prepared_request, response)
        elif self.should_strip_auth(old, new) or "Authorization" not in prepared_request.headers:
            prepared_request.headers.pop("Authorization", None)
            if self._token.hidden_in(new) != new:
                raise Failure("tried to pass the token on to another host", "Check source.url")


class Reply:
    """Entering it sends a GET, or a POST if there is a `form`, and waits for the headers. Raises `Failure`.

    `interrupt` is called while waiting, and raises to end the wait.
    """

    def __init__(
        self,
        url: str,
        timeout_seconds: float,
        form: Mapping[str, str] | None = None,
        token: BearerToken | None = None,
        interrupt: Callable[[], None] = lambda: None,
    ) -> None:
        self._url, self._form, self._token = url, form, token
        self._timeout, self._interrupt = timeout_seconds, interrupt
        self._arrivals: queue.Queue[bytes | Failure] = queue.Queue(_CHUNKS_AHEAD)
        self._abandoned = threading.Event()
        self._waited, self._received = 0.0, 0

    def __enter__(self) -> Self:
        threading.Thread(target=self._receive, name="download", daemon=True).start()
        try:
            self._next()
        except BaseException:
            self._abandoned.set()
            raise
        self._waited = 0.0
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned.set()

    @property
    def subtype(self) -> str:
        """The second half of the content type, such as `csv`."""
        return (
            self.response.headers.get("Content-Type", "").partition(";")[0].partition("/")[2].strip().lower()
        )

    @property
    def is_framed(self) -> bool:
        """Whether the end of the body can be told from a dropped connection."""
        return self._length is not None or bool(self.response.raw.chunked)

    def chunks(self, limit: int) -> Iterator[bytes]:
        """The body, refused once it is known to be longer than `limit` bytes when unpacked."""
        size = 0
        while max(size, self._length or 0) <= limit:
            if not (chunk := self._next()):
                return
            size += len(chunk)
            self._received += len(chunk)
            if self._received >= MIN_BYTES_PER_SECOND * self._timeout:
                self._waited, self._received = 0.0, 0
            if size <= limit:
                yield chunk
        cause = f"sent more than the limit of {limit / 2**20:,g} MiB"
        raise Failure(cause, "Report it to the Datalibweb team", "too_large")

    def _next(self) -> bytes:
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
        setting = " (source.timeout_seconds)" if self._token else ""
        raise Outage(f"timed out: it {pace} for {self._timeout:g} seconds{setting}")

    def _receive(self) -> None:
        """Hands over an empty chunk once the headers are in, then the body, then an empty chunk again."""
        method = "POST" if self._form else "GET"
        timeout = self._timeout + 1  # It only ends a thread that the caller has given up on.
        try:
            with (
                _Session(self._token) as session,
                session.request(method, self._url, data=self._form, stream=True, timeout=timeout) as response,
            ):
                self.response, self._length = response, response.raw.length_remaining
                self._hand_over(b"")
                while not self._abandoned.is_set() and (chunk := response.raw.read1(_CHUNK_BYTES, True)):
                    self._hand_over(chunk)
                self._hand_over(b"")
        except Exception as error:
            # A new exception, since the library's own holds the address and the token.
            self._hand_over(self._failure_for(error))

    def _hand_over(self, arrival: bytes | Failure) -> None:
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
        detail = getattr(root, "strerror", None) or type(root).__name__
        detail = printable(self._token.hidden_in(detail) if self._token else detail)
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
