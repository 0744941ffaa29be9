"""What release notes hold. They have no reason, name or path of the team's, and no exact sum of welfare."""

from typing import Literal

from msgspec import Struct

from pip_assets.analysis.diff.changes import Cause

Status = Literal["new", "dropped", "renamed", "revised"]
MEASURES = ("headcount", "mean_ppp", "gini")


class TotalNote(Struct, frozen=True, kw_only=True):
    """The number of poor in a region or the world. `causes` add up to new - old, if both are known."""

    group: str
    name: str
    reporting_year: int
    poverty_line: float
    old_poverty_line: float  # It differs after a change of PPP round.
    old: int | None
    new: int | None
    old_headcount: float | None
    new_headcount: float | None
    causes: dict[Cause, int]
    old_estimate_type: str | None
    estimate_type: str | None


class SurveyNote(Struct, frozen=True, kw_only=True):
    """A country-year of one welfare type. The ids of a side that lacks it are None."""

    status: Status
    country_code: str
    country_name: str
    reporting_year: int
    welfare_type: str
    pip_id: str | None
    old_pip_id: str | None
    survey_id: str | None
    old_survey_id: str | None
    causes: list[Cause]
    reason: str  # Fixed words, and any public note.
    figures: dict[str, float | None]  # Only of a new one, at its widest level and the first line.


class FigureNote(Struct, frozen=True, kw_only=True):
    """A survey's figure that differs. `causes` add up to new - old, or are empty if it cannot be split."""

    country_code: str
    country_name: str
    reporting_year: int
    pip_id: str
    old_pip_id: str
    reporting_level: str
    measure: str
    poverty_line: float | None  # Only of a headcount.
    old_poverty_line: float | None
    old: float | None
    new: float | None
    causes: dict[Cause, float]


class Notes(Struct, frozen=True, kw_only=True):
    old: str
    new: str
    old_ppp_year: int
    ppp_year: int
    poverty_line: float  # The first.
    headline_year: int | None
    is_whole: bool  # False if something could not be compared, as a file is lost.
    cautions: list[str]
    totals: list[TotalNote]  # Every group, year and line that both have, moved or not.
    surveys: list[SurveyNote]
    figures: list[FigureNote]
