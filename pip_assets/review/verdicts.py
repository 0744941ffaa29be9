"""A gate's finding, and the waiver that can lift it."""

from datetime import date

from msgspec import Struct

from pip_assets.model.findings import Finding


class Waiver(Struct, frozen=True, kw_only=True):
    """A row of the waivers file: leave to release in spite of one finding, while its `evidence` holds."""

    gate: str
    code: str
    subject: str
    evidence: str
    reason: str
    who: str
    given: date | None = None
    expires: date | None = None  # The first day on which it no longer holds.


class GateFinding(Finding, frozen=True, kw_only=True, omit_defaults=False):
    """An error blocks unless a waiver lifts it. Warnings and notes never block.

    `gate`, `code` and `subject` identify it. `key` is set where it is about one pip_id.
    """

    gate: str
    subject: str  # A survey, an output, a control or a table.
    evidence: str = ""  # A digest of the data behind it.
    blocks: bool = False
    waivable: bool = True
    waiver: Waiver | None = None  # The one that lifts it.
    lapsed: str | None = None  # Why a waiver that names it no longer holds.
