"""The World Bank's Datalibweb as a source. Its checksums are no hash, and may not change with a file."""

import threading
from collections.abc import Callable, Mapping
from typing import TypeVar
from urllib.parse import urlsplit

from pip_assets.formats.delimited import decode
from pip_assets.formats.stata.structure import check_structure
from pip_assets.model.catalog import Catalog, CatalogEntry, Sink
from pip_assets.model.errors import (
    CatalogError,
    ConfigError,
    CorruptFileError,
    DownloadError,
    PipAssetsError,
    StoreError,
    TokenError,
)
from pip_assets.model.ids import WELFARE_MODULES, parse_survey_id
from pip_assets.sources.bearer_token import BearerToken
from pip_assets.sources.datalibweb_replies import check_status, parse_catalog, stata_chunks
from pip_assets.sources.http import Failure, Outage, Reply
from pip_assets.sources.retries import Retries

MAX_CATALOG_BYTES = 128 << 20
MAX_FILE_BYTES = 32 << 30
# After this many files in a row are lost to outages, the server itself is tested.
OUTAGES_BEFORE_PROBE = 8

T = TypeVar("T")


class DatalibwebSource:
    """`url` runs up to /dlw/api. A missing token is reported by the first request, as a `TokenError`."""

    def __init__(self, url: str, token: str | None, *, timeout_seconds: float = 60, retries: int = 4) -> None:
        self._token = BearerToken(token)
        self._api, self._host = _api_and_host(url)
        self._timeout = timeout_seconds
        self._retries = Retries(retries)
        self._lock = threading.Lock()
        self._outages_in_a_row = 0

    def discover(self, known: Mapping[str, CatalogEntry], *, rehash: bool = False) -> Catalog:
        self._retries.resume()
        self._outages_in_a_row = 0
        outcome = self._ask(lambda: parse_catalog(self._catalog_text(), known))
        if isinstance(outcome, Failure):
            raise self._error(outcome, CatalogError, "The catalog was not loaded", "; no survey was retired")
        return outcome

    def delivers(self, module: str) -> bool:
        return module in WELFARE_MODULES

    def fetch(self, entry: CatalogEntry, sink: Sink) -> CatalogEntry:
        failure = self._ask(lambda: self._download(entry, sink))
        self._count_outage(isinstance(failure, Outage))
        if failure is not None:
            raise self._error(failure, DownloadError, f"{entry.file_name} was not downloaded")
        return entry

    def stop(self) -> None:
        self._retries.halt(Failure("was not waited for, because the run was stopped", "Run again", "stopped"))

    def _ask(self, attempt: Callable[[], T]) -> T | Failure:
        """Runs an attempt with retries. A failure is returned, so that no traceback holds the token."""
        self._token.check()
        try:
            return self._retries.run(attempt)
        except Failure as failure:
            if failure.error_type == "unauthorized":
                self._retries.halt(failure)
            return failure

    def _error(
        self, failure: Failure, kind: type[PipAssetsError], what: str, end: str = ""
    ) -> PipAssetsError:
        account = f"Datalibweb at {self._host} {failure.cause}. {failure.next_step}"
        if failure.error_type == "unauthorized":
            return TokenError(f"{account}.")
        return kind(f"{what}: {account}{end}.", failure.error_type)

    def _request(self, path: str, form: Mapping[str, str] | None = None) -> Reply:
        return Reply(f"{self._api}/{path}", self._timeout, form, self._token, self._retries.interrupt)

    def _catalog_text(self) -> str:
        body, framed = self._catalog_body()
        # Cut off between two rows, it would read as a shorter catalog and retire the rest.
        if not framed and self._catalog_body()[0] != body:
            raise Outage("cut its reply off (two copies of it differ)")
        return self._token.hidden_in(decode(body)[0])

    def _catalog_body(self) -> tuple[bytes, bool]:
        with self._request("ServerCatalog?Server=GMD") as reply:
            check_status(reply)
            return b"".join(reply.chunks(MAX_CATALOG_BYTES)), reply.is_framed

    def _download(self, entry: CatalogEntry, sink: Sink) -> None:
        sink.restart()
        with self._request("FileInformation/GetFileInfo", _form(entry)) as reply:
            for chunk in stata_chunks(reply, MAX_FILE_BYTES, self._token):
                sink.write(chunk)
        try:
            check_structure(sink.flushed_path(), entry.file_name)
        except CorruptFileError:
            if not reply.is_framed:
                raise Outage("cut its reply off (it is not a whole Stata file)") from None
            raise
        except OSError as error:
            message = f"The download of {entry.file_name} cannot be read back: {error.strerror}."
            raise StoreError(f"{message} Check the store's disk or share, then run again.") from error

    def _count_outage(self, is_outage: bool) -> None:
        """Stops all downloads once many in a row have failed and the server fails a test request."""
        with self._lock:
            self._outages_in_a_row = self._outages_in_a_row + 1 if is_outage else 0
            if self._outages_in_a_row < OUTAGES_BEFORE_PROBE:
                return
            self._outages_in_a_row = 0
        if isinstance(self._ask(self._probe), Outage):
            cause = f"is down: {OUTAGES_BEFORE_PROBE} downloads in a row failed, so no more were tried"
            self._retries.halt(Outage(cause))

    def _probe(self) -> None:
        with self._request("Token/profile") as reply:
            check_status(reply)


def _form(entry: CatalogEntry) -> dict[str, str]:
    survey, listed = parse_survey_id(entry.survey_id), entry.columns
    return {
        "Country": listed.get("Country") or survey.country_code,
        "Server": listed.get("ServerAlias") or "GMD",
        "filename": entry.file_name,
        "year": listed.get("Year") or str(survey.surveyid_year),
        "survey": listed.get("Survey") or survey.survey_acronym,
        "module": survey.module,
        "collection": survey.collection,
    }


def _api_and_host(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url.strip())
        plain = (
            parts.hostname and parts.port != 0 and not (parts.query or parts.fragment or "@" in parts.netloc)
        )
    except ValueError:
        plain = False
    if not plain or parts.scheme not in ("http", "https"):
        # The address is not quoted, since a password or token may be what is wrong with it.
        raise ConfigError(
            "source.url is not an address such as https://HOST/dlw/api. Write it without a user, a password "
            "or a query; the token belongs in DATALIBWEB_TOKEN."
        )
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/v1')}/v1", parts.netloc
