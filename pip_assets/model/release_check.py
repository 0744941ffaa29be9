"""What a release check says. Nothing here holds a household's values or an absolute path."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from pip_assets.model.controls import Control
from pip_assets.model.decisions import Decision
from pip_assets.model.findings import Finding
from pip_assets.model.wording import counted

# What each gate claims when it finds nothing, in the order in which they are shown.
GATES = {
    "settings": "No setting is misspelt or misplaced.",
    "current": "Nothing is stale, and nothing failed.",
    "inventories": "The inventories' invariants hold.",
    "complete": "Every survey that the price framework expects is built or accounted for.",
    "admissible": "No invalid survey, and no dataset with an open blocker question, is included.",
    "keys": "Keys are unique.",
    "links": "Every output finds its rows in the tables that it depends on.",
    "controls": "Each quality control is at or above its threshold.",
    "continuity": "Each figure of the last release is there or accounted for, and no version steps back.",
    "plausibility": "No output looks wrong.",
    "probe": "The store of a PROD release has passed `store probe`.",
}
_WHY_NOT_APPLIED = {
    "continuity": "There is no earlier release to continue.",
    "probe": "It is only for a PROD release.",
}


class Waiver(Struct, frozen=True, kw_only=True):
    """A row of the waivers file: it allows a release despite one finding, until its `evidence` changes."""

    gate: str
    code: str
    subject: str
    evidence: str
    reason: str
    who: str
    given: date | None = None
    expires: date | None = None  # The first day on which it no longer holds.
    public_note: str = ""  # All that a release's public part says of why. The reason and name stay inside.


class GateFinding(Finding, frozen=True, kw_only=True, omit_defaults=False):
    """One finding of a gate. An error blocks the release unless waived; warnings and notes never do.

    `gate`, `code` and `subject` identify it. `key` is set where it is about one pip_id.
    """

    gate: str
    subject: str  # A survey, an output, a control or a table.
    evidence: str = ""  # A digest of the data behind it.
    blocks: bool = False
    waivable: bool = True
    waiver: Waiver | None = None  # The one that lifts it.
    remedies: tuple[str, ...] = ()  # Each settles it. The least harmful is first, and a waiver last.
    lapsed: str | None = None  # Why a waiver that names it no longer holds.
    in_last_release: bool = False  # Whether the last release said the same, about the same file.


class GateSummary(Struct, frozen=True):
    gate: str
    claim: str
    passed: bool
    blocking: int
    waived: int
    warnings: int
    applies: bool = True  # False where it had nothing to check.

    @property
    def statement(self) -> str:
        """The claim if it holds, or else how much was found."""
        if not self.applies:
            return _WHY_NOT_APPLIED[self.gate]
        counts = {"blocker": self.blocking, "waived blocker": self.waived, "warning": self.warnings}
        found = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
        return f"It found {found}." if found else self.claim


class Withheld(Struct, frozen=True):
    """A survey that is left out of the release on purpose."""

    survey_id: str
    pip_ids: tuple[str, ...]  # Those that are built; there may be none.
    reason: str  # invalid, decision or not_in_release.
    message: str


class Expected(Struct, frozen=True):
    """One welfare measure of a survey that the price framework, or a dataset file, selects."""

    country_code: str
    surveyid_year: int
    survey_acronym: str
    welfare_type: str | None  # None, as is the next, when its row cannot be read.
    reporting_year: int | None
    status: Literal["built", "withheld", "failed", "not_built", "missing", "unreadable"]
    pip_id: str | None = None  # The preferred output, when built.
    message: str = ""  # Why it is not.

    @property
    def name(self) -> str:
        return f"{self.country_code}_{self.surveyid_year}_{self.survey_acronym}"


class Link(Struct, frozen=True):
    """How many rows of `child` find their row in `parent`. Orphans block only where it is `required`."""

    name: str
    child: str
    parent: str
    on: str  # The columns that join them.
    required: bool
    rows: int
    matched: int
    orphans: tuple[str, ...]  # The child's keys.


class ReleaseCheck(Struct, frozen=True, kw_only=True):
    """The verdict on one manifest version. `findings` go by gate: blockers first, then new warnings."""

    passed: bool
    release: str  # Such as 20260401_2021_PROD.
    findings: list[GateFinding]
    gates: list[GateSummary]
    included: list[str]  # The pip_ids that the release holds.
    withheld: list[Withheld]
    expected: list[Expected]
    links: list[Link]
    controls: list[Control]  # Over every survey as it stands, whichever run last touched it.
    unused_waivers: list[Waiver]  # Waivers that match no error.
    previous: str | None  # The release that it was compared with.
    manifest_version: int
    checked_at: datetime
    decisions: list[Decision] = []
    name_taken: bool = False  # Whether a release of this name has been frozen.

    @property
    def blocking(self) -> list[GateFinding]:
        return [finding for finding in self.findings if finding.blocks]

    @property
    def waivers_used(self) -> list[Waiver]:
        return [finding.waiver for finding in self.findings if finding.waiver]
