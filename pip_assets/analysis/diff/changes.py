"""What a diff holds."""

from typing import Any, Literal, get_args

from msgspec import Struct

from pip_assets.model.findings import Finding
from pip_assets.model.nodes import Reason, Value

Cause = Literal[
    "survey",
    "cpi",
    "ppp",
    "population",
    "framework",
    "code",
    "decision",
    "national_accounts",
    "classification",
    "method",
    "modelled",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)
RENAME_AWAITED = (
    "rename_awaited"  # The code of a what-if's finding: the framework has a name that no file has.
)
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
    old_pip_id: str  # Differs after a switch of module, or a rename.
    inputs: tuple[InputChange, ...]
    reporting_year: int = 0
    withheld: bool = False
    decision: str | None = None  # The one behind the cause `decision`, with its author and reason.
    # Of a headcount only. The two add up to new - old, and are None if the records are lost.
    growth: float | None = None
    redistribution: float | None = None


class Entry(Struct, frozen=True, kw_only=True):
    """A row that only one snapshot has, with its figures at the first line."""

    pip_id: str
    reporting_level: str
    reason: str | None  # Why the other snapshot lacks it, where that is on record.
    figures: dict[str, float | None]
    cause: Cause = "survey"
    decision: str | None = None  # The one behind the cause `decision`, with its author and reason.
    reporting_year: int = 0
    withheld: bool = False
    poor: float | None = None  # The number below the first line.


class Rename(Struct, frozen=True, kw_only=True):
    """A survey that has another acronym. Any figures that moved with it are in `changed`."""

    old_pip_id: str
    pip_id: str
    reporting_year: int
    withheld: bool


class CountrySummary(Struct, frozen=True, kw_only=True):
    """One country's part of a `Summary`."""

    country_code: str
    surveys: int  # Those whose headcount moved, or that came or went.
    people: float
    causes: dict[Cause, float]
    poor_added: float
    poor_removed: float


class Summary(Struct, frozen=True, kw_only=True):
    """Counts of rows, and of people at the first line, summed over the surveys that are not withheld."""

    changed: int
    added: int
    removed: int
    renamed: int
    withheld: int  # Of the rows changed, added or removed.
    poverty_line: float
    people: float | None  # The net number who fall below the line. None unless headcounts were compared.
    causes: dict[Cause, float]  # They add up to `people`.
    growth: float  # With the next, `people` split in another way, as far as the records could be read.
    redistribution: float
    poor_added: float  # In the surveys that came.
    poor_removed: float
    countries: list[CountrySummary]  # Those that moved most come first.


class TotalChange(Struct, frozen=True, kw_only=True):
    """The number of poor in a region or the world. `causes` add up to new - old, and so do `countries`.

    Both are empty if either number is None. A country's part includes what it passes on to the countries
    of its region that have no data. In a diff of some countries, both hold only their parts of the change.
    """

    group: str
    reporting_year: int
    poverty_line: float
    old: int | None
    new: int | None
    causes: dict[Cause, int]
    countries: dict[str, int]
    old_poverty_line: float  # It differs after a change of PPP year.
    old_headcount: float | None
    new_headcount: float | None
    was_withheld: bool  # Whether it had low coverage, or no figure.
    withheld: bool
    old_estimate_type: str | None = None
    estimate_type: str | None = None


class Mover(Struct, frozen=True, kw_only=True):
    """One country's part in a change of the world's number of poor."""

    country_code: str
    country_name: str
    people: int
    causes: dict[Cause, int]
    old_headcount: float | None  # None if it had no data, and so its region's rate.
    new_headcount: float | None
    old_surveys: list[str]
    new_surveys: list[str]
    inputs: list[InputChange]  # Those that bear on this year.
    was_modelled: bool = False
    is_modelled: bool = False


class WorldChange(Struct, frozen=True, kw_only=True):
    """The world at the first line, in the last year that has moved and has an actual figure in both."""

    total: TotalChange
    countries: list[Mover]  # Those that moved it most come first.
    settings: list[InputChange]  # Those that every country shares.
    last_year: int  # Of those compared.


class SampledChange(Struct, frozen=True, kw_only=True):
    """A figure's change from the survey before, or from another file of the same survey, with its error."""

    pip_id: str
    old_pip_id: str
    reporting_level: str
    reporting_year: int
    old_reporting_year: int
    is_revision: bool  # Two files of one sample. `se` is then that of the new figure alone.
    measure: str
    poverty_line: float
    old: float
    new: float
    se: float
    margin: float  # Half of the 95% interval.
    exceeds_sampling_error: bool
    design: str  # The newer survey's.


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
    countries: tuple[str, ...] | None = None  # Those that it is narrowed to.
    world: WorldChange | None = None
    totals: list[TotalChange] = []  # Those that moved, the world's first.
    summary: Summary | None = None
    added: list[Entry]
    removed: list[Entry]
    changed: list[Change]
    hidden: int  # Figures that moved by no more than the threshold.
    findings: list[Finding]
    renamed: list[Rename] = []
    sampling: list[SampledChange] = []  # Of revised files, and of each country's latest added survey.
    rebuilt: list[Rebuilt] = []  # Only in a what-if.
