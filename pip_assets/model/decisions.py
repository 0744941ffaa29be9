"""What the team has decided about single surveys."""

from datetime import date as Date
from typing import Literal

from msgspec import Struct

from pip_assets.model.ids import SurveyId, parse_survey_id

KINDS = ("use", "admit", "withhold")
NOT_IN_RELEASE = "not_in_release"  # What a dataset file decides with `in_release: false`.


class Decision(Struct, frozen=True, kw_only=True):
    """A row of decisions.csv. The manifest and releases keep it too: add fields with defaults."""

    survey_id: str
    decision: str  # One of KINDS, or NOT_IN_RELEASE.
    reason: str
    author: str
    date: Date | None = None
    until: Date | None = None  # The first day on which it no longer holds.
    sha256: str = ""  # Of the file that an admission is for. Empty until there is one.
    status: Literal["in force", "expired", "lapsed", "unknown survey"] = "in force"
    public_note: str = ""  # All that a release's public part says of why. The reason and author stay inside.

    @property
    def key(self) -> str:
        return f"{self.decision}:{self.survey_id.upper()}"

    @property
    def survey(self) -> SurveyId:
        return parse_survey_id(self.survey_id)

    @property
    def signed(self) -> str:
        """Such as "by ana on 2026-03-01, until 2026-06-01: under embargo"."""
        when = (f" on {self.date}" if self.date else "") + (f", until {self.until}" if self.until else "")
        return f"by {self.author}{when}: {self.reason.rstrip('.')}"

    def replaces(self, old: "Decision") -> bool:
        """A survey has one pin, and each version one decision of each other kind."""
        is_same_pin = old.decision == self.decision == "use" and old.survey.family == self.survey.family
        return is_same_pin or old.key == self.key

    def __str__(self) -> str:
        done = {"use": "pinned", "admit": "admitted"}.get(self.decision, "withheld")
        return f"{self.survey_id} is {done} {self.signed}."
