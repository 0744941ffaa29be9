"""The named methods. Each is a choice of rules, and the numbers that those rules use."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pip_assets.config.settings import Settings
from pip_assets.estimates.query import FLOORS

MethodName = Literal["pip-2022", "pip-2024", "pip-2025"]


class Method(Struct, frozen=True, kw_only=True):
    """Results record it, so it is a stored format: add fields with defaults, and rename none."""

    name: str
    accounts: str  # A rule of `accounts.RULES`, which says what growth a mean follows.
    survey_rules: tuple[str, ...] = ()  # Rules of `surveys.RULES`, each of which leaves some surveys out.
    gdp_only_regions: tuple[str, ...] = ()  # For the rule pce_or_else_gdp.
    gdp_income_groups: tuple[str, ...] = ()  # For the rule growth_by_income_group.
    pass_through_consumption: float = 1.0
    pass_through_income: float = 1.0
    floor: float = 0.0  # PPP dollars a day.
    floor_first: bool = False  # A survey is raised to the floor before it is scaled, as well as after.
    stacks: bool = False  # A year's mean is that of its scaled and floored surveys, as one distribution.
    models_missing: bool = False  # A year without a lined-up survey takes its row of missing_countries.
    urban_is_whole: bool = False  # A country with only urban surveys weighs as all of its people.
    region_column: str = "pcn_region_code"  # Of country_list. If that lacks it, the other one stands in.
    coverage_window: float = 3.0  # Years.
    coverage_threshold: float = 50.0  # Percent.
    coverage_break: int | None = None  # A survey from before this year covers no year from it on.
    coverage_divide: float | None = None  # A survey covers no year on the other side of this date.
    # The world also has low coverage when these income groups, taken together, are not covered.
    coverage_income_groups: tuple[str, ...] = ("LIC", "LMIC")
    accounts_final_in: int = 1  # In a release before this month, last year's growth is still a forecast.

    @property
    def first_floor(self) -> float:
        return self.floor if self.floor_first else 0.0

    def pass_through(self, welfare_type: str) -> float:
        return self.pass_through_income if welfare_type == "income" else self.pass_through_consumption


def method_named(name: MethodName, ppp_year: int) -> Method:
    of_2024 = Method(
        name=name,
        accounts="growth_by_income_group",
        survey_rules=("consumption_only_in_its_year",),
        gdp_income_groups=("LIC", "LMIC"),
        pass_through_consumption=0.7,
        floor=FLOORS.get(ppp_year, 0.0),
        coverage_break=2020,
    )
    return {
        "pip-2022": Method(name=name, accounts="pce_or_else_gdp", gdp_only_regions=("SSA",)),
        "pip-2024": of_2024,
        "pip-2025": replace(
            of_2024,
            floor_first=True,
            stacks=True,
            models_missing=True,
            urban_is_whole=True,
            region_column="region_code",
            coverage_break=None,
            coverage_divide=2019.5,
            accounts_final_in=7,
        ),
    }[name]


def method_of(settings: Settings) -> Method:
    """The named method, with any of its numbers that the settings replace."""
    own = settings.lineup
    chosen = {name: value for name, value in own if name in Method.__struct_fields__ and value is not None}
    return replace(method_named(own.method, settings.ppp_year), **chosen)
