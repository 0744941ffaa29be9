"""Checks Datalibweb's replies and parses its catalog. Any fault refuses the whole, so nothing is retired."""

from collections.abc import Iterator, Mapping, Sequence
from http.client import responses

from pip_assets.formats.delimited import QuoteError, decode, read_loosely, read_rows
from pip_assets.model.catalog import Catalog, CatalogEntry
from pip_assets.model.findings import Finding
from pip_assets.model.ids import KNOWN_MODULES, WELFARE_MODULES, parse_survey_id
from pip_assets.sources.bearer_token import RENEW_TOKEN, TOKEN_VARIABLE, BearerToken
from pip_assets.sources.file_names import misnamed, printable, survey_id_of
from pip_assets.sources.http import Failure, Outage, Reply

_ASK_THE_TEAM = "If it happens again, report it to the Datalibweb team"
_MAX_ERROR_BYTES = 1 << 16
# A longer table may be a survey with a column such as std_error, whose records must not be quoted.
_MAX_ERROR_ROWS = 3
REQUIRED_COLUMNS = ("ServerAlias", "Country", "Year", "Survey", "FilePath", "Ext", "Checksum")
MAX_COLUMNS = 200
MAX_NAMED_FINDINGS = 100
_SPELLINGS = {name.lower(): name for name in (*REQUIRED_COLUMNS, "FileSize", "Timestamp")}


def check_status(reply: Reply) -> None:
    if (status := reply.response.status_code) == 200:
        return
    cause = f"answered {status} {responses.get(status, '')}".rstrip()
    if status in (408, 429) or status >= 500:
        raise Outage(cause, reply.response.headers.get("Retry-After", ""))
    if "Authorization" not in reply.response.request.headers:
        raise Failure(
            f"redirected to another host, which is not given the token and {cause}", "Check source.url"
        )
    if status == 401:
        raise Failure("refused the token (401): it is wrong or has expired", RENEW_TOKEN, "unauthorized")
    next_steps = {403: "Ask the Datalibweb team for access", 404: f"Check source.url. {_ASK_THE_TEAM}"}
    raise Failure(cause, next_steps.get(status, _ASK_THE_TEAM))


def check_reply(reply: Reply, subtype: str, token: BearerToken) -> None:
    """Raises unless the reply's status and content type are those of a `csv` or a `dta`."""
    check_status(reply)
    if reply.subtype == subtype:
        return
    if "html" in reply.subtype:
        raise _login_page()
    if reply.subtype == "csv":
        _raise_if_error_table(reply, token)
    found = printable(token.hidden_in(reply.subtype)) or "none"
    raise Failure(f"sent content of type {found} where {subtype} was expected", _ASK_THE_TEAM)


def _login_page() -> Failure:
    next_step = f"Check source.url and that you are on its network, or renew the token in {TOKEN_VARIABLE}"
    return Failure("sent a web page, most likely one to sign in", next_step, "login_page")


def _error_columns(header: Sequence[str]) -> list[int]:
    return [place for place, name in enumerate(header) if "error" in name.lower()]


def _error_reply(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Failure:
    fields = [
        f"{name.strip()}: {value.strip()}"
        for row in rows[:_MAX_ERROR_ROWS]
        for name, value in zip(header, row, strict=False)
        if value.strip()
    ]
    cause = f"reported an error ({printable('; '.join(fields)) or 'without details'})"
    return Failure(cause, _ASK_THE_TEAM, "error_reply")


def _raise_if_error_table(reply: Reply, token: BearerToken) -> None:
    """Datalibweb reports an error as a short CSV that has a column named for it."""
    try:
        text = token.hidden_in(decode(b"".join(reply.chunks(_MAX_ERROR_BYTES)))[0])
    except Failure as failure:
        if failure.error_type != "too_large":
            raise
        return
    table = [row for row in read_loosely(text) if row]
    if table and _error_columns(table[0]) and len(table) <= 1 + _MAX_ERROR_ROWS:
        raise _error_reply(table[0], table[1:])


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
        raise _login_page()
    try:
        filled = [(line, row) for line, row in enumerate(read_rows(text), 1) if any(map(str.strip, row))]
    except QuoteError as error:
        raise _untrusted(f"is not CSV in line {error.row:,}") from None
    if not filled:
        raise _untrusted("is empty")
    header = [_SPELLINGS.get(name.strip().lower(), name.strip()) for name in filled[0][1]]
    errors, missing = _error_columns(header), [name for name in REQUIRED_COLUMNS if name not in header]
    if errors and missing:
        raise _error_reply(header, [row for _, row in filled[1:]])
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
            raise _error_reply([header[place] for place in errors], [[row[place] for place in errors]])
        yield {name: value.strip() for name, value in zip(header, row, strict=True) if name}


def _findings(left_out: list[str]) -> tuple[Finding, ...]:
    findings = [misnamed(name) for name in left_out[:MAX_NAMED_FINDINGS]]
    if further := len(left_out) - len(findings):
        message = f"{further:,} more Stata files were left out because they are not named as surveys."
        findings.append(Finding("warning", findings[0].code, message, findings[0].description, further))
    return tuple(findings)


def _untrusted(fault: str) -> Failure:
    return Failure(f"sent a catalog that {fault}", _ASK_THE_TEAM)
