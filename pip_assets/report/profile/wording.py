"""The titles, number formats and notes that a profile's page, workbook and screen share."""

from collections.abc import Iterator
from typing import NamedTuple

from pip_assets.analysis.profile.profile import Bin, Figure, Growth, Profile
from pip_assets.model.wording import counted, negatives_in_words

_PARTS = {"histogram": "The distribution", "lorenz": "The Lorenz curve", "growth": "Growth incidence"}
_COLUMN_NAMES = {"subnatid1": "region", "subnatid2": "subregion"}


class Format(NamedTuple):
    """How a kind of number is written, as text and in a cell."""

    python: str
    excel: str

    def __call__(self, value: float | None) -> str:
        return "" if value is None else self.python.format(value).replace("-", "\N{MINUS SIGN}")

    def interval(self, figure: Figure) -> str:
        return "" if figure.low is None else f"{self(figure.low)} to {self(figure.high)}"


PERCENT, SHARE = Format("{:.2%}", "0.00%"), Format("{:.1%}", "0.0%")
INDEX, WHOLE = Format("{:.4f}", "0.0000"), Format("{:,.0f}", "#,##0")
CENTS, DOLLARS = Format("{:,.2f}", "#,##0.00"), Format("${:,.2f}", '"$"#,##0.00')


class Wording:
    def __init__(self, profile: Profile) -> None:
        self._profile, is_local = profile, profile.line_unit == "lcu_per_year"
        self.money = (WHOLE if profile.poverty_line >= 1000 else CENTS) if is_local else DOLLARS
        person = "equivalent adult" if profile.is_equivalised else "person"
        currency = "local currency" if is_local else f"{profile.ppp_year} PPP dollars"
        self.unit = f"{currency} per {person} per {'year' if is_local else 'day'}"
        level = "" if profile.level == "national" else f" ({profile.level})"
        self.title = f"Poverty profile: {profile.country} {profile.year}{level}"
        size = counted(profile.households or 0, "household")
        size = size if profile.has_household_ids else counted(profile.observations, "record")
        self.source = f"{profile.survey} survey, {profile.welfare_type}"
        self.source += f", {size}" if profile.households else ""
        about = "on average " if profile.line_varies else "about " if profile.line_is_rounded else ""
        self.amount = about + self.money(profile.poverty_line)
        rule = f"{profile.line_rule}, " if profile.line_rule else ""
        self.line = f"The poverty line is {rule}{self.amount} in {self.unit}."

    def headline(self) -> list[tuple[str, Figure, Format]]:
        figures = self._profile.headline
        return [
            ("Poverty rate", figures.headcount, PERCENT),
            ("Poverty gap", figures.poverty_gap, PERCENT),
            ("Poverty severity", figures.poverty_severity, PERCENT),
            (f"Mean {self._profile.welfare_type}", figures.mean, self.money),
            ("Gini index", figures.gini, INDEX),
            ("Number of poor", figures.poor, WHOLE),
        ]

    def column(self, name: str) -> str:
        return _COLUMN_NAMES.get(name, name)

    def span(self, each: Bin) -> str:
        if each.high is None:
            return f"{self.money(each.low)} and over"
        return (
            f"{self.money(each.low)} to {self.money(each.high)}"
            if each.low
            else f"Under {self.money(each.high)}"
        )

    def errors(self) -> str:
        profile = self._profile
        return profile.design if profile.degrees_of_freedom is None else f"Sample design: {profile.design}"

    def negatives(self) -> str | None:
        profile = self._profile
        if not profile.negative_treatment:
            return None
        return negatives_in_words(profile.negative_rows, profile.negative_share, profile.negative_treatment)

    def growth(self, growth: Growth) -> str:
        prices = (
            f"in {self._profile.ppp_year} PPP dollars"
            if growth.price_ratio is None
            else f"with prices taken as {growth.price_ratio:g} times those of the earlier survey"
        )
        years = f"{growth.years:.3g} year{'' if growth.years == 1 else 's'}"
        return f"Real growth a year in welfare per head over the {years} since {growth.against}, {prices}."

    def left_out(self) -> list[tuple[str, str]]:
        """Each part that is missing, and why."""
        return [(_PARTS[part], why) for part, why in self._profile.left_out.items()]

    def notes(self) -> Iterator[tuple[str, str]]:
        """Each note on method, under its heading."""
        profile, least = self._profile, counted(self._profile.min_households, "household")
        floor = f" Welfare below ${profile.floor:.2f} a day is raised to that floor." if profile.floor else ""
        yield "Source", f"{profile.survey_id}, output {profile.pip_id}.{floor}"
        rounded = " It is rounded here, to protect households." if profile.line_is_rounded else ""
        yield "Poverty line", f"{self.line}{rounded} People below it are poor, and those on it are not."
        yield (
            "Measures",
            "The rate is the share of people who are poor. The gap is their shortfall as a share of the "
            "line, averaged over everyone, and severity averages the square of that share.",
        )
        yield (
            "Number of poor",
            "The sum of the survey's own weights over the poor."
            if profile.poor_counted_by == "weights"
            else "The rate times the population in the population table, which is taken as exact.",
        )
        yield "Standard errors", self._method_of_errors()
        yield "Negative welfare", self.negatives() or "None is on record."
        if profile.data == "grouped":
            yield (
                "Grouped data",
                "The figures come from Lorenz curves fitted to the groups, as in Datt (1998).",
            )
        if profile.histogram:
            scaled = (
                " Each household's welfare is scaled by the average line over its own." * profile.line_varies
            )
            yield (
                "Distribution",
                f"A bar's height is the share of people for each {self.money(profile.histogram.width)} "
                f"that it spans. The last bin has no upper end and is not drawn.{scaled}",
            )
        if profile.growth:
            yield (
                "Growth incidence",
                f"{self.growth(profile.growth)} Each point compares the means of one slice of people, "
                "who are not the same people. A slice whose mean is not above zero is blank.",
            )
        if profile.households is not None:
            alike = "Records of equal welfare and weight count as one household."
            yield (
                "Confidentiality",
                f"Every group, bin and slice of a curve rests on at least {least}. Smaller groups are blank, "
                "and so is a further one where the total would give them away. Smaller bins are joined, and "
                "means, gaps, the Gini and curves are rounded. No minimum, maximum or quantile is given."
                + ("" if profile.has_household_ids else f" {alike}"),
            )

    def _method_of_errors(self) -> str:
        profile = self._profile
        if profile.degrees_of_freedom is None:
            return profile.design
        degrees = counted(profile.degrees_of_freedom, "degree")
        draws = " Imputations are combined by Rubin's rule." * (profile.data == "imputed")
        return (
            f"By linearisation, with each group as a domain of the whole sample. {profile.design} Intervals "
            f"are at 95%, from Student's t with {degrees} of freedom.{draws}"
        )
