"""The `design` section of a dataset file."""

import re
from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from pip_assets.config.value_types import Lower, Name, Section, Several
from pip_assets.formats.deliveries.options import name_key

NONE = "none"  # Says that a column which looks like part of the design is not.
MAX_REPLICATES = 2000
Method = Literal["jk1", "jk2", "jkn", "brr", "fay", "sdr", "bootstrap"]
Positive = Annotated[float, Field(gt=0)]
_OTHER_SPELLINGS = {"centered": "centred", "adjust": "centred", "certain": "certainty"}


def matches(entry: str, column: str) -> bool:
    """Whether a name or a regular expression stands for this column, in any letter case."""
    with suppress(re.error):
        if re.fullmatch(entry, column, re.IGNORECASE):
            return True
    return name_key(entry) == name_key(column)


class Replicates(Section):
    """The replicate weights that the office publishes. They are in the unit of `weight`."""

    columns: Several[Name] = Field(
        min_length=1, description="Their names, or a regular expression such as `wgtp[0-9]+`."
    )
    method: Annotated[Method, Lower] | None = Field(None, description="How they were made.")
    rho: Annotated[float, Field(ge=0, lt=1)] | None = Field(
        None, description="For `fay`: the share of its weight that a unit keeps when it is left out."
    )
    scale: Positive | None = Field(
        None, description="What the sum of squared deviations is multiplied by, if not the method's own."
    )
    factors: Several[Annotated[float, Field(ge=0)]] = Field(
        [], description="What each replicate's squared deviation is multiplied by, or one number for all."
    )
    centre: Annotated[Literal["estimate", "replicates"], Lower] = Field(
        "estimate", description="Deviations are from the full sample's estimate, or the replicates' mean."
    )
    multipliers: bool | None = Field(
        None, description="Whether they multiply the weight, or are whole weights. By default the data tell."
    )
    times: Several[Name] = Field([], description="Columns that multiply them one for one, named likewise.")
    missing: Annotated[Literal["zero"], Lower] | None = Field(
        None, description="Set it if a blank cell means that the replicate leaves the row out."
    )
    degrees_of_freedom: Annotated[int, Field(ge=1)] | None = Field(
        None, description="Those that the office gives, if not the independent replicates less one."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.method is None and self.scale is None and not self.factors:
            raise ValueError("needs a method (jk1, jk2, jkn, brr, fay, sdr or bootstrap), or a scale")
        if self.method == "fay" and self.rho is None and self.scale is None:
            raise ValueError("needs rho with the method fay. The survey's manual gives it, often as 0.5")
        if self.rho is not None and self.method != "fay":
            raise ValueError("has rho, which goes with `method: fay`")
        if self.method == "jkn" and not self.factors:
            raise ValueError("needs factors with the method jkn: (n - 1) / n for a stratum of n units")
        return self

    def coefficients(self, count: int) -> list[float]:
        """What each of so many replicates' squared deviations counts for in a variance."""
        by_method = {
            "jk1": (count - 1) / count,
            "brr": 1 / count,
            "fay": 1 / (count * (1 - (self.rho or 0)) ** 2),
            "sdr": 4 / count,
            "bootstrap": 1 / (count - 1),
        }
        scale = self.scale or by_method.get(self.method or "", 1.0)
        factors = self.factors if len(self.factors) > 1 else (self.factors or [1.0]) * count
        return [scale * factor for factor in factors]


def _replicates_or_none(value: object) -> object:
    # Checked here, because pydantic would report a mistake once for each form.
    if isinstance(value, dict | Replicates):
        return Replicates.model_validate(value)
    if str(value).strip().lower() not in (NONE, "false"):
        raise ValueError("should be `{columns: PATTERN, method: METHOD}`, or none")
    return NONE


def _lone_units(value: object) -> object:
    word = str(value).strip().lower()
    return _OTHER_SPELLINGS.get(word, word)


class Design(Section):
    """How the sample was drawn, for standard errors."""

    psu: Several[Name] = Field(default=[], description="The columns that identify a primary sampling unit.")
    strata: Several[Name] = Field(default=[], description="The columns that identify a stratum.")
    fpc: Name | None = Field(
        None,
        description="The column of each stratum's units in the frame, or its sampling fraction; or none.",
    )
    certainty: Name | None = Field(
        None, description="The column that is 1 for a unit that was taken with certainty, and else 0."
    )
    lone_units: Annotated[Literal["certainty", "centred"], BeforeValidator(_lone_units)] | None = Field(
        None, description="Whether a stratum's only unit was certain, or is centred on the grand mean."
    )
    replicates: Annotated[Replicates | Literal["none"], BeforeValidator(_replicates_or_none)] | None = Field(
        None, description="Replicate weights, which then give the errors; or none."
    )

    @model_validator(mode="after")
    def _has_one_method(self) -> Self:
        if self.named_replicates and (self.frame_column or self.certainty):
            raise ValueError("has replicates, which allow for fpc and certainty already. Remove those keys")
        return self

    @property
    def columns(self) -> dict[str, list[str]]:
        """The delivered columns behind each of the two fields, if it has any."""
        return {name: parts for name, parts in (("psu", self.psu), ("strata", self.strata)) if parts}

    @property
    def frame_column(self) -> str | None:
        return self.fpc if self.fpc and self.fpc.strip().lower() not in (NONE, "false") else None

    @property
    def named_replicates(self) -> Replicates | None:
        return self.replicates if isinstance(self.replicates, Replicates) else None

    def names(self, column: str) -> bool:
        """Whether a delivered column is part of the design."""
        own = self.named_replicates
        entries = [*self.psu, *self.strata, self.frame_column, self.certainty]
        entries += [*own.columns, *own.times] if own else []
        forms = (form for entry in entries if entry for form in (entry, entry.partition(".")[2]))
        return any(matches(form, column) for form in forms)
