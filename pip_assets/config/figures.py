"""The settings of estimates, the line-up, diffs and plausibility checks."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pip_assets.config.poverty_lines import LinesSetting
from pip_assets.config.value_types import Lower, Section


def _span(text: str) -> str:
    match = re.fullmatch(r"((?:19|20)\d\d)(?:\s*(?:[-:\u2013]|to)\s*((?:19|20)\d\d))?", text.strip())
    if not match or (match[2] or match[1]) < match[1]:
        raise ValueError("should be a range of years, such as 1981-2019")
    return f"{match[1]}-{match[2] or match[1]}"


class Estimates(Section):
    lines: LinesSetting = Field(
        (),
        description="Poverty lines in PPP dollars a day: a list, or a list under each PPP year. PIP's "
        "standard lines follow ppp_year. By default, the international line.",
    )
    floor: bool | None = Field(
        None,
        description="Whether welfare in PPP dollars is raised to PIP's floor. By default it is if the "
        "workspace has a line-up whose method has a floor.",
    )
    min_households: int = Field(
        10, ge=1, description="Figures of fewer households are blank in releases, reports and breakdowns."
    )
    diff_threshold: float = Field(
        1e-6, ge=0, description="Smaller moves are hidden: relative for amounts, absolute for shares."
    )


class Plausibility(Section):
    neighbour_years: float = Field(10, gt=0, description="How many years away a neighbouring survey may be.")
    min_unit_factor: float = Field(
        5, gt=1, description="A mean this many times above or below what is expected is flagged."
    )
    unit_tolerance: float = Field(
        2, gt=1, description="How many times the factor seen may differ from a unit's, and still name it."
    )
    max_weight_gap: float = Field(
        0.25, gt=0, description="How far weights and population may differ, as a share of the smaller."
    )
    max_mean_jump: float = Field(
        0.3, gt=0, description="The change in the mean allowed within a comparable spell, over one year."
    )
    max_gini_jump: float = Field(
        0.08, gt=0, description="The change in the Gini (0 to 1) allowed within a spell, over one year."
    )
    max_dropped_weight: float = Field(
        0.05, ge=0, le=1, description="The share of a file's weight that cleaning may drop."
    )


class Lineup(Section):
    """A key that is left out has its method's own value."""

    method: Annotated[Literal["pip-2022", "pip-2024", "pip-2025"], Lower] = Field(
        "pip-2025", description="The rules to follow."
    )
    years: Annotated[str, AfterValidator(_span)] | None = Field(
        None,
        description="The reference years, such as 1981-2019; by default 1981 to the last of gdp and pce.",
    )
    pass_through_consumption: float | None = Field(
        None, ge=0, le=1, description="The share of growth in national accounts that reaches consumption."
    )
    pass_through_income: float | None = Field(None, ge=0, le=1, description="The share that reaches income.")
    floor: float | None = Field(
        None, ge=0, description="Lined-up welfare is raised to this, in PPP dollars a day."
    )
    gdp_only_regions: tuple[Annotated[str, AfterValidator(str.upper)], ...] | None = Field(
        None, description="Under pip-2022, the regions whose means always follow GDP."
    )
    coverage_window: float | None = Field(
        None, ge=0, description="A survey covers the years this close to it."
    )
    coverage_threshold: float | None = Field(
        None, ge=0, le=100, description="A total that covers a smaller percentage has low coverage."
    )
    projected_from: int | None = Field(
        None,
        ge=1900,
        le=2100,
        description="The first year of forecast growth; by default the release's year, and under pip-2025 "
        "the year before it in a release before July.",
    )
