"""The summaries of an output that the plausibility checks use. They hold no records."""

from msgspec import Struct

from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.cleaning import CleanFacts
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId


class CleanSummary(Struct, frozen=True):
    """A clean table's totals and signature. The totals are of one draw, before scaling to the population."""

    weight: float
    persons: float | None  # What the weights add up to if each is a household's.
    signature: str | None  # Equal for the same welfare data; None where that could be chance.


class Subject(Struct, frozen=True, kw_only=True, eq=False):
    pip_id: str
    survey: SurveyId
    framework: Framework
    values: AuxiliaryValues
    facts: CleanFacts
    clean_summary: CleanSummary
    preferred: bool
    level: str  # The widest reporting level that it has figures for.
    mean: float | None  # PPP dollars a day.
    gini: float | None
    spell: str  # Equal for a country's surveys that can be compared.
    is_dominated: bool = False  # By one household, so that its mean may not be quoted.

    @property
    def year(self) -> float:
        return self.framework.survey_year

    def warning(self, code: str, text: str) -> Finding:
        return Finding("warning", code, f"{self.pip_id}: {text}", DESCRIPTIONS[code], key=self.pip_id)


DESCRIPTIONS = {
    **dict.fromkeys(
        (
            "mean_off",
            "mean_near_currency",
            *(f"mean_off_by_{unit}" for unit in (12, 52, 100, 365, 1000, "currency")),
        ),
        "The mean agrees with neighbouring surveys and national accounts",
    ),
    **dict.fromkeys(("household_weights", "weights_miss_population"), "The weights add up to the population"),
    **dict.fromkeys(("mean_jump", "gini_jump"), "No jump within a comparable spell"),
    "weight_dropped": "Cleaning keeps most of the weight",
    "duplicate_data": "No other survey has the same data",
}


def times(factor: float) -> str:
    return f"{factor:,.0f}" if factor >= 100 else f"{factor:.3g}"
