"""What a diff holds."""

from typing import Any, Literal, get_args

from msgspec import Struct

from pip_assets.model.findings import Finding
from pip_assets.model.nodes import Reason, Value

Cause = Literal["survey", "cpi", "ppp", "population", "framework", "code"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
HEADLINE_MEASURES = ("headcount", "poverty_gap", "mean_ppp", "median_ppp", "mean_lcu", "gini", "population")


class InputChange(Struct, frozen=True):
    """An input that differs, and the cause under which its effect is counted."""

    cause: Cause
    input: str
    old: Value
    new: Value


class Change(Struct, frozen=True, kw_only=True):
    """One figure that moved. `causes` add up to new - old, and are empty if either is None."""

    pip_id: str
    reporting_level: str
    measure: str
    old: float | None
    new: float | None
    causes: dict[Cause, float]
    remainder: Cause | None  # The cause that was given what could not be recomputed.
    poverty_line: float  # That of the measure, or else the first line.
    people: float | None  # The net number who fall below that line: the headcount's change x population.
    old_pip_id: str  # Differs after a switch of module.
    inputs: tuple[InputChange, ...]


class Entry(Struct, frozen=True, kw_only=True):
    """A row that only one snapshot has, with its figures at the first line."""

    pip_id: str
    reporting_level: str
    reason: str | None  # Why the other snapshot lacks it, where that is on record.
    figures: dict[str, float | None]


class Rebuilt(Struct, frozen=True):
    """A node that a run would compute. `figures` has the old and new facts of a step with plain ones."""

    stage: str
    entity_id: str
    end: str
    reasons: tuple[Reason, ...]
    figures: dict[str, tuple[Any, Any]]


class Diff(Struct, frozen=True, kw_only=True):
    """`changed` is ranked by the people who cross the line. An error in `findings` makes it partial."""

    old: str
    new: str
    ppp_year: int
    threshold: float
    added: list[Entry]
    removed: list[Entry]
    changed: list[Change]
    hidden: int  # Figures that moved by no more than the threshold.
    findings: list[Finding]
    rebuilt: list[Rebuilt] = []  # Only in a what-if.
