"""The named methods. Each is a choice of rules, and the numbers that those rules use."""

from typing import Literal

from msgspec import Struct

from pip_assets.estimates.query import FLOORS

MethodName = Literal["pip-2022", "pip-2024"]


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
    coverage_window: float = 3.0  # Years.
    coverage_threshold: float = 50.0  # Percent.
    coverage_break: int | None = None  # A survey from before this year covers no year from it on.
    # The world is also withheld when these income groups, taken together, are not covered.
    coverage_income_groups: tuple[str, ...] = ("LIC", "LMIC")

    def pass_through(self, welfare_type: str) -> float:
        return self.pass_through_income if welfare_type == "income" else self.pass_through_consumption


def method_named(name: MethodName, ppp_year: int) -> Method:
    return {
        "pip-2022": Method(name=name, accounts="pce_or_else_gdp", gdp_only_regions=("SSA",)),
        "pip-2024": Method(
            name=name,
            accounts="growth_by_income_group",
            survey_rules=("consumption_only_in_its_year",),
            gdp_income_groups=("LIC", "LMIC"),
            pass_through_consumption=0.7,
            floor=FLOORS.get(ppp_year, 0.0),
            coverage_break=2020,
        ),
    }[name]
