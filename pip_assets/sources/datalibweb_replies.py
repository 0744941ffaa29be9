"""Tells the reply that was asked for from everything else that Datalibweb, or a proxy, may send."""

import csv
import io
from collections.abc import Sequence
from http.client import responses

from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from pip_assets.sources.bearer_token import RENEW_TOKEN, TOKEN_VARIABLE, BearerToken
from pip_assets.sources.exchange import Exchange, Failure, Head, Outage
from pip_assets.sources.file_names import printable

ASK_THE_TEAM = "If it happens again, report it to the Datalibweb team"
_MAX_ERROR_BYTES = 1 << 16
# A longer table may be a survey with a column such as std_error, whose records must not be quoted.
_MAX_ERROR_ROWS = 3


def check_status(head: Head) -> None:
    if head.status == 200:
        return
    cause = f"answered {head.status} {responses.get(head.status, '')}".rstrip()
    if head.status == 401 and head.saw_token:
        raise Failure("refused the token (401): it is wrong or has expired", RENEW_TOKEN, "unauthorized")
    if head.status in (408, 429) or head.status >= 500:
        raise Outage(cause, _retry_after(head))
    if not head.saw_token:
        raise Failure(
            f"redirected to another host, which is not given the token and {cause}", "Check source.url"
        )
    next_steps = {403: "Ask the Datalibweb team for access", 404: f"Check source.url. {ASK_THE_TEAM}"}
    raise Failure(cause, next_steps.get(head.status, ASK_THE_TEAM))


def check_reply(exchange: Exchange, subtype: str, token: BearerToken) -> None:
    """Raise unless the reply's status and content type are those of a `csv` or a `dta`."""
    head = exchange.head
    check_status(head)
    if head.subtype == subtype:
        return
    if "html" in head.subtype:
        raise login_page()
    if head.subtype == "csv" and (failure := _read_error_reply(exchange, token)):
        raise failure
    found = printable(token.hidden_in(head.subtype)) or "none"
    raise Failure(f"sent content of type {found} where {subtype} was expected", ASK_THE_TEAM)


def login_page() -> Failure:
    next_step = f"Check source.url and that you are on its network, or renew the token in {TOKEN_VARIABLE}"
    return Failure("sent a web page, most likely one to sign in", next_step, "login_page")


def error_columns(header: Sequence[str]) -> list[int]:
    return [place for place, name in enumerate(header) if "error" in name.lower()]


def error_reply(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Failure:
    fields = [
        f"{name.strip()}: {value.strip()}"
        for row in rows[:_MAX_ERROR_ROWS]
        for name, value in zip(header, row, strict=False)
        if value.strip()
    ]
    cause = f"reported an error ({printable('; '.join(fields)) or 'without details'})"
    return Failure(cause, ASK_THE_TEAM, "error_reply")


def decode(body: bytes, token: BearerToken) -> str:
    return token.hidden_in(body.decode("utf-8-sig", "replace"))


def _read_error_reply(exchange: Exchange, token: BearerToken) -> Failure | None:
    try:
        text = decode(b"".join(exchange.chunks(_MAX_ERROR_BYTES)), token)
        table = [row for row in csv.reader(io.StringIO(text, newline="")) if row]
    except csv.Error:
        return None
    except Failure as failure:
        if failure.error_type != "too_large":
            raise
        return None
    if not table or not error_columns(table[0]) or len(table) > 1 + _MAX_ERROR_ROWS:
        return None
    return error_reply(table[0], table[1:])


def _retry_after(head: Head) -> float | None:
    try:
        return Retry().parse_retry_after(head.retry_after)
    except (InvalidHeader, ValueError):
        return None
