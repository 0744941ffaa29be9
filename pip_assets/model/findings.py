"""The result of a check, used by every stage."""

from typing import Literal

from msgspec import Struct

Severity = Literal["success", "note", "warning", "error"]
WORST_FIRST: tuple[Severity, ...] = ("error", "warning", "note", "success")


class Finding(Struct, frozen=True, omit_defaults=True, gc=False):
    """The result of one check. It holds counts and names, never a household's values."""

    severity: Severity
    code: str
    message: str = ""
    description: str = ""  # What was checked; the same on pass and fail.
    count: int | None = None  # Offending rows.
    key: str | None = None  # The column or setting concerned.
    file: str | None = None
    line: int | None = None
