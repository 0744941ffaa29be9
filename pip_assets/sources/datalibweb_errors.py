"""What Datalibweb sends in place of a file: an error, a list of matching files, or a page to sign in."""

from collections.abc import Sequence

from pip_assets.model.wording import some_of
from pip_assets.sources.bearer_token import RENEW_TOKEN, TOKEN_VARIABLE
from pip_assets.sources.file_names import printable
from pip_assets.sources.http import Failure, Outage

ASK_THE_TEAM = "If it happens again, report it to the Datalibweb team"
# A longer table may be a survey with a column such as std_error, whose records must not be quoted.
_MAX_ERROR_ROWS = 3
_FILE_COLUMNS = ("filesharepath", "filepath", "filename")  # The first of these tells versions apart best.
_EXPIRED = ("your subscription has expired", "Renew it on Datalibweb's website, then run again")
_NOT_PERMITTED = ("your account has no permission for it", "Ask the Datalibweb team for access")
# By Datalibweb's own error code: the cause, and what the user can do.
REFUSALS = {
    "1": ("the file is too large for it to send", "Ask the Datalibweb team for a copy"),
    "3": (
        "you have not accepted its general terms of use",
        "Accept them on Datalibweb's website, then run again",
    ),
    "4": (
        "you have not accepted this survey's terms of use",
        "Accept them on Datalibweb's website, then run again",
    ),
    "5": _EXPIRED,
    "6": _NOT_PERMITTED,
    "403": _NOT_PERMITTED,
    "404": ("it does not have the file", "Run again later, as its catalog may be ahead of its files"),
    "672": ("your staff number (UPI) is not active", "Ask your IT service to activate it"),
    "673": ("you are not registered", "Register on Datalibweb's website, then run again"),
    "674": ("you are not subscribed to it", "Subscribe on Datalibweb's website, then run again"),
    "675": ("it does not know the country, year or collection", ASK_THE_TEAM),
    "676": _NOT_PERMITTED,
    "677": ("your request for access is still pending", "Run again once it has been approved"),
    "678": _EXPIRED,
}
_OUTAGES = ("408", "500", "502")

Row = Sequence[str]


def login_page() -> Failure:
    next_step = f"Check source.url and that you are on its network, or renew the token in {TOKEN_VARIABLE}"
    return Failure("sent a web page, most likely one to sign in", next_step, "login_page")


def coded_failure(code: str, details: str = "") -> Failure | None:
    """For a code whose meaning is known, whether it came in a table or as the status."""
    said = details or f"code {code}"
    if code == "401":
        return Failure(f"refused the token ({said}): it is wrong or has expired", RENEW_TOKEN, "unauthorized")
    if code in _OUTAGES:
        return Outage(f"reported a fault of its own ({said})")
    if code in REFUSALS:
        cause, next_step = REFUSALS[code]
        return Failure(f"refused, because {cause} ({said})", next_step, "error_reply")
    return None


def error_columns(header: Row) -> list[int]:
    return [place for place, name in enumerate(header) if "error" in name.lower()]


def error_reply(header: Row, rows: Sequence[Row]) -> Failure:
    fields = [
        f"{name.strip()}: {value.strip()}"
        for row in rows[:_MAX_ERROR_ROWS]
        for name, value in zip(header, row, strict=False)
        if value.strip()
    ]
    details, codes = printable("; ".join(fields)), set(_column(header, rows, "errorcode"))
    known = coded_failure(codes.pop(), details) if len(codes) == 1 else None
    return known or Failure(
        f"reported an error ({details or 'without details'})", ASK_THE_TEAM, "error_reply"
    )


def failure_in_table(header: Row, rows: Sequence[Row]) -> Failure:
    """For a table that answered a download. Among several files, an error code is each one's status."""
    files = next((names for name in _FILE_COLUMNS if any(names := _column(header, rows, name))), [])
    if files and len(rows) > 1 and not {"errorcode", "filesharepath"}.isdisjoint(_names(header)):
        return _several_files(files, _column(header, rows, "errorcode") or [""] * len(files))
    if error_columns(header) and len(rows) <= _MAX_ERROR_ROWS:
        return error_reply(header, rows)
    return Failure("sent text or a table where dta was expected", ASK_THE_TEAM)


def _several_files(files: list[str], codes: list[str]) -> Failure:
    named = [
        printable(file) + (f" ({REFUSALS[code][0]})" if code in REFUSALS else "")
        for file, code in zip(files, codes, strict=True)
    ]
    cause = f"listed {len(files):,} matching versions in place of the file: {some_of(named, 10, '; ')}"
    next_step = "Ask the Datalibweb team to keep one file under this name"
    if len(set(codes)) == 1 and codes[0] in REFUSALS:
        next_step = REFUSALS[codes[0]][1]
    return Failure(cause, next_step, "several_versions")


def _names(header: Row) -> list[str]:
    return [name.strip().lower() for name in header]


def _column(header: Row, rows: Sequence[Row], name: str) -> list[str]:
    """Empty if there is no such column."""
    if name not in _names(header):
        return []
    place = _names(header).index(name)
    return [row[place].strip() if place < len(row) else "" for row in rows]
