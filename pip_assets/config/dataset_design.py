"""The `design` section of a dataset file."""

from pydantic import Field

from pip_assets.config.value_types import Name, Section, Several


class Design(Section):
    """How the sample was drawn, for standard errors."""

    psu: Several[Name] = Field(default=[], description="The columns that identify a primary sampling unit.")
    strata: Several[Name] = Field(default=[], description="The columns that identify a stratum.")

    @property
    def columns(self) -> dict[str, list[str]]:
        """The delivered columns behind each of the two fields, if it has any."""
        return {name: parts for name, parts in (("psu", self.psu), ("strata", self.strata)) if parts}
