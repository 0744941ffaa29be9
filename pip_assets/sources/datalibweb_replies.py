"""Checks the status and content type of Datalibweb's replies, and explains those that are errors."""

from collections.abc import Sequence
from http.client import responses

from pip_assets.formats.delimited import decode, read_rows
from pip_assets.sources.bearer_token import RENEW_TOKEN, TOKEN_VARIABLE, BearerToken
from pip_assets.sources.file_names import printable
from pip_assets.sources.http import Failure, Outage, Reply

ASK_THE_TEAM = "If it happens again, report it to the Datalibweb team"
_MAX_ERROR_BYTES = 1 << 16
# A longer table may be a survey with a column such as std_error, whose records must not be quoted.
_MAX_ERROR_ROWS = 3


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
    next_steps = {403: "Ask the Datalibweb team for access", 404: f"Check source.url. {ASK_THE_TEAM}"}
    raise Failure(cause, next_steps.get(status, ASK_THE_TEAM))


def check_reply(reply: Reply, subtype: str, token: BearerToken) -> None:
    """Raises unless the reply's status and content type are those of a `csv` or a `dta`."""
    check_status(reply)
    if reply.subtype == subtype:
        return
    if "html" in reply.subtype:
        raise login_page()
    if reply.subtype == "csv":
        _raise_if_error_table(reply, token)
    found = printable(token.hidden_in(reply.subtype)) or "none"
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


def _raise_if_error_table(reply: Reply, token: BearerToken) -> None:
    """Datalibweb reports an error as a short CSV that has a column named for it."""
    try:
        text = token.hidden_in(decode(b"".join(reply.chunks(_MAX_ERROR_BYTES)))[0])
    except Failure as failure:
        if failure.error_type != "too_large":
            raise
        return
    table = [row for row in read_rows(text, titles=len(text)) if row]
    if table and error_columns(table[0]) and len(table) <= 1 + _MAX_ERROR_ROWS:
        raise error_reply(table[0], table[1:])
