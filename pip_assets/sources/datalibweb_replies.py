"""Checks Datalibweb's replies and parses its catalog. Any fault refuses the whole, so nothing is retired."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping
from http.client import responses
from itertools import chain

from pip_assets.formats.delimited import QuoteError, decode, read_loosely, read_rows
from pip_assets.model.catalog import SIZE_AND_TIME, Catalog, CatalogEntry
from pip_assets.model.findings import Finding
from pip_assets.model.ids import KNOWN_MODULES, WELFARE_MODULES, parse_survey_id
from pip_assets.sources.bearer_token import RENEW_TOKEN, BearerToken
from pip_assets.sources.datalibweb_errors import (
    ASK_THE_TEAM,
    coded_failure,
    error_columns,
    error_reply,
    failure_in_table,
    login_page,
)
from pip_assets.sources.file_names import misnamed, printable, survey_id_of
from pip_assets.sources.http import Failure, Outage, Reply

_STATA_TAG = b"<stata_dta>"
_HEAD_BYTES = 64
_MAX_TEXT_BYTES = 1 << 20
REQUIRED_COLUMNS = ("ServerAlias", "Country", "Year", "Survey", "FilePath", "Ext", "Checksum")
MAX_COLUMNS = 200
MAX_NAMED_FINDINGS = 100
_SPELLINGS = {name.lower(): name for name in (*REQUIRED_COLUMNS, *SIZE_AND_TIME)}


def check_status(reply: Reply) -> None:
    if (status := reply.response.status_code) == 200:
        return
    cause = f"answered {status} {responses.get(status, '')}".rstrip()
    if status >= 600 and (failure := coded_failure(str(status))):
        raise failure
    if status in (408, 429) or status >= 500:
        raise Outage(cause, reply.response.headers.get("Retry-After", ""))
    if "Authorization" not in reply.response.request.headers:
        raise Failure(
            f"redirected to another host, which is not given the token and {cause}", "Check source.url"
        )
    if status == 401:
        raise Failure("refused the token (401): it is wrong or has expired", RENEW_TOKEN, "unauthorized")
    next_steps = {403: "Ask the Datalibweb team for access", 404: f"Check source.url. {ASK_THE_TEAM}"}
    raise Failure(cause, next_steps.get(status, ASK_THE_TEAM))


def stata_chunks(reply: Reply, limit: int, token: BearerToken) -> Iterator[bytes]:
    """The body of a download, unless it is text. The content decides, as Content-Type varies."""
    check_status(reply)
    chunks = reply.chunks(limit)
    head = _at_least(_HEAD_BYTES, b"", chunks)
    if not _is_text(head):
        return chain([head], chunks)
    if decode(head)[0].lstrip().startswith("<"):
        raise login_page()
    text = token.hidden_in(decode(_at_least(_MAX_TEXT_BYTES, head, chunks))[0])
    header, *rows = [row for row in read_loosely(text) if any(map(str.strip, row))] or [[]]
    raise failure_in_table(header, rows)


def _at_least(size: int, start: bytes, chunks: Iterator[bytes]) -> bytes:
    """Or all that there is."""
    data = bytearray(start)
    while len(data) < size and (chunk := next(chunks, b"")):
        data += chunk
    return bytes(data)


def _is_text(head: bytes) -> bool:
    """Newer Stata files open with a tag, and older ones with control characters. UTF-16 says what it is."""
    if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return True
    has_tag = _STATA_TAG.startswith(head[: len(_STATA_TAG)])
    return not has_tag and not re.search(rb"[\x00-\x08]", head[:_HEAD_BYTES])


def parse_catalog(text: str, known: Mapping[str, CatalogEntry]) -> Catalog:
    chosen: dict[str, CatalogEntry] = {}
    left_out = set()

    def preference(entry: CatalogEntry) -> tuple[bool, list[str]]:
        # Neither a second spelling nor the order of the rows may rename a survey.
        return entry.survey_id not in known, [entry.survey_id, *entry.columns.values()]

    for row in _rows(text):
        if row["Ext"].lower().removeprefix(".") != "dta":
            continue
        # Only this last part is ever used, and only when it fits the grammar of survey ids.
        file_name = row["FilePath"].replace("\\", "/").rpartition("/")[2]
        survey_id = survey_id_of(file_name)
        if survey_id is None:
            if row["Country"].lower() != "support":
                left_out.add(file_name)
            continue
        if parse_survey_id(survey_id).module not in KNOWN_MODULES:
            continue
        if not row["Checksum"]:
            raise _untrusted(f"gives no checksum for {file_name}")
        entry = CatalogEntry(survey_id, file_name, row["Checksum"], columns=row)
        other = chosen.setdefault(survey_id.upper(), entry)
        if other.checksum != entry.checksum:
            raise _untrusted(f"lists {file_name} twice with different checksums")
        if other is not entry:
            chosen[survey_id.upper()] = min(other, entry, key=preference)
    if not any(parse_survey_id(survey_id).module in WELFARE_MODULES for survey_id in chosen):
        raise _untrusted("lists no survey")
    entries = {entry.survey_id: entry for _, entry in sorted(chosen.items())}
    return Catalog(entries, findings=_findings(sorted(left_out)))


def _rows(text: str) -> Iterator[dict[str, str]]:
    if text.lstrip().startswith("<"):
        raise login_page()
    try:
        filled = [(line, row) for line, row in enumerate(read_rows(text), 1) if any(map(str.strip, row))]
    except QuoteError as error:
        raise _untrusted(f"is not CSV in line {error.row:,}") from None
    if not filled:
        raise _untrusted("is empty")
    header = [_SPELLINGS.get(name.strip().lower(), name.strip()) for name in filled[0][1]]
    errors, missing = error_columns(header), [name for name in REQUIRED_COLUMNS if name not in header]
    if errors and missing:
        raise error_reply(header, [row for _, row in filled[1:]])
    if len(header) > MAX_COLUMNS:
        raise _untrusted(f"has more than the limit of {MAX_COLUMNS} columns")
    if missing:
        raise _untrusted(f"has no column {', '.join(missing)}")
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise _untrusted(f"has the column {printable(repeated[0])} twice")
    for line, row in filled[1:]:
        if len(row) != len(header):
            raise _untrusted(f"has {len(row):,} fields in line {line:,}, not {len(header)}")
        if any(row[place].strip() for place in errors):
            raise error_reply([header[place] for place in errors], [[row[place] for place in errors]])
        yield {name: value.strip() for name, value in zip(header, row, strict=True) if name}


def _findings(left_out: list[str]) -> tuple[Finding, ...]:
    findings = [misnamed(name) for name in left_out[:MAX_NAMED_FINDINGS]]
    if further := len(left_out) - len(findings):
        message = f"{further:,} more Stata files were left out because they are not named as surveys."
        findings.append(Finding("warning", findings[0].code, message, findings[0].description, further))
    return tuple(findings)


def _untrusted(fault: str) -> Failure:
    return Failure(f"sent a catalog that {fault}", ASK_THE_TEAM)
