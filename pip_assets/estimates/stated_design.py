"""What a dataset says of its design. It is kept in columns of the records, and so goes wherever they go."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from pip_assets.model.wording import counted

STATEMENT = "sample_design"  # Every row has the same `StatedDesign`, as JSON.
FRAME, CERTAINTY, DRAWN = "sample_fpc", "sample_certainty", "sample_units"
REPLICATE_BASE = "replicate_base"  # Times a replicate's column, it gives the people that the row stands for.
UNSTATED = "design_unstated"
_REPLICATE = re.compile(r"replicate_[0-9]+")


class Question(NamedTuple):
    key: str  # Of the dataset file.
    seen: str
    question: str
    answers: dict[str, str]  # What each of the key's values does.

    def __str__(self) -> str:
        answers = (f"  `{self.key}: {value}` {meaning}." for value, meaning in self.answers.items())
        return "\n".join((f"{self.seen} {self.question}", *answers))


class StatedDesign(Struct, frozen=True, omit_defaults=True):
    """A stored format: add fields with defaults, and rename none."""

    lone_units: str = "centred"
    method: str = ""
    coefficients: tuple[tuple[int, float], ...] = ()  # So many replicates in turn have this one.
    centre: str = "estimate"
    degrees_of_freedom: int | None = None
    # What the errors depend on, and the dataset does not say.
    unnamed_replicates: str = ""  # Their pattern.
    unnamed_fpc: str = ""
    lone_strata: int = 0
    recurring_units: str = ""  # The columns of a unit that is in several stacked files.

    def questions(self) -> Iterator[Question]:
        if pattern := self.unnamed_replicates:
            yield Question(
                "design.replicates",
                f"The columns {pattern} look like replicate weights.",
                "By which method should they give the standard errors?",
                {
                    f"{{columns: '{pattern}', method: METHOD}}": "uses them, by the one that the survey's "
                    "manual gives: jk1, jk2, jkn, brr, fay, sdr or bootstrap",
                    "none": "leaves them out",
                },
            )
        if column := self.unnamed_fpc:
            yield Question(
                "design.fpc",
                f"{column} looks like the frame's count of units, or the sampling fraction.",
                "Should the standard errors have a finite population correction?",
                {column: "makes them smaller by it", "none": "takes the units as drawn with replacement"},
            )
        if unit := self.recurring_units:
            yield Question(
                "design.psu",
                f"Values of {unit} are in several of the stacked files, whose weights are added.",
                "Are those the same sampling units?",
                {
                    f"[stacked_file, {unit}]": "takes the numbers to restart in each file. Do likewise for "
                    "design.strata if theirs do",
                    f"[{unit}]": "with `confirmed: [design.psu]` takes them for the same units",
                },
            )
        if self.lone_strata:
            yield Question(
                "design.lone_units",
                f"In {counted(self.lone_strata, 'stratum', 'strata')} there is only one sampling unit.",
                "Was such a unit certain to be taken?",
                {
                    "certainty": "has it add nothing to the standard errors",
                    "centred": "measures it from the grand mean, which errs on the large side",
                },
            )


def replicate_column(number: int) -> str:
    return f"replicate_{number}"


def described_column(name: str) -> str | None:
    """What one of the design's columns holds. None for any other column."""
    if _REPLICATE.fullmatch(name):
        return f"A replicate weight as delivered. Multiply it by {REPLICATE_BASE} and any pop_fact"
    return {
        STATEMENT: "The sample's design as its dataset states it, in JSON",
        FRAME: "The stratum's units in the frame, or its sampling fraction",
        CERTAINTY: "1 if the sampling unit was taken with certainty",
        DRAWN: "The units that were drawn in the stratum, with those that have no record left",
        REPLICATE_BASE: "Persons for each unit of a replicate weight",
    }.get(name)
