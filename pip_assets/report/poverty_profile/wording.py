"""The titles, number formats and notes that a profile's page, workbook and screen share.

They are printed for readers who know neither this program nor the survey's file.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pip_assets.analysis.poverty_profile.contents import (
    Bin,
    Breakdown,
    Figure,
    Growth,
    Histogram,
    Point,
    PovertyProfile,
)
from pip_assets.model.wording import counted

_NEGATIVES = {"dropped": "are left out", "zero": "count as zero", "kept": "count as they are"}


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
    BLANK = "Not shown"

    def __init__(self, profile: PovertyProfile) -> None:
        self._profile, is_local = profile, profile.line_unit == "lcu_per_year"
        self.money = (WHOLE if profile.poverty_line >= 1000 else CENTS) if is_local else DOLLARS
        person = "equivalent adult" if profile.is_equivalised else "person"
        currency = "local currency" if is_local else f"{profile.ppp_year} PPP dollars"
        self.unit = f"{currency} per {person} per {'year' if is_local else 'day'}"
        level = "" if profile.level == "national" else f" ({profile.level})"
        self.place = f"{profile.country} {profile.year}{level}"
        self.title = f"Poverty profile: {self.place}"
        self.credit = f"Source: {profile.country}, {profile.survey} survey of {profile.year}."
        size = counted(profile.households or 0, "household")
        size = size if profile.households_are_known else counted(profile.observations, "record")
        self.source = f"{profile.welfare_type.capitalize()} in the {profile.survey} survey"
        self.source += f", from {size}" if profile.households else ""
        about = "on average " if profile.line_varies else "about " if profile.line_is_rounded else ""
        self.amount = about + self.money(profile.poverty_line)
        rule = f"{profile.line_rule}, " if "% of the " in (profile.line_rule or "") else ""
        start = (
            "Poverty lines differ between households, and are"
            if profile.line_varies
            else "The poverty line is"
        )
        self.line = f"{start} {rule}{self.amount} in {self.unit}."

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

    def under_table(self, table: Breakdown) -> Iterator[str]:
        if any(group.note for group in table.groups):
            yield "Some groups are not shown, so that no figure can be worked out for only a few households."
        rates = [group.headcount for group in table.groups if not group.note]
        if table.total.headcount.low is not None and any(rate.low is None for rate in rates):
            yield "A group with too few sampling units has no interval."

    def under_bars(self, table: Breakdown) -> str:
        blank = " Some groups are not shown." * any(group.note for group in table.groups)
        return self.line + blank

    def under_lorenz(self, points: list[Point]) -> str:
        halves = (SHARE(point.value) for point in points if point.rank == 0.5)
        said = (f" The poorer half have {half} of all {self._profile.welfare_type}." for half in halves)
        return "The dashed line is equality." + "".join(said)

    def height(self, histogram: Histogram) -> str:
        return f"Share of people in each band of {self.money(histogram.width)}"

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
        return profile.design if profile.households is None else f"Sample design: {profile.design}"

    def negatives(self) -> str | None:
        profile = self._profile
        if not profile.negative_treatment:
            return None
        # Figures in dollars never go below zero.
        is_zero = profile.negative_treatment == "kept" and profile.line_unit != "lcu_per_year"
        return (
            f"{profile.welfare_type.capitalize()} is negative in {counted(profile.negative_rows, 'record')}, "
            f"for {profile.negative_share:.2%} of people. Negative amounts "
            f"{_NEGATIVES['zero' if is_zero else profile.negative_treatment]}."
        )

    def growth(self, growth: Growth) -> str:
        prices = (
            f"in {self._profile.ppp_year} PPP dollars"
            if growth.price_ratio is None
            else f"with prices taken as {growth.price_ratio:g} times those of the earlier survey"
        )
        years = f"{growth.years:.3g} year{'' if growth.years == 1 else 's'}"
        return f"Real growth a year per head over the {years} since the {growth.against_name}, {prices}."

    def notes(self) -> Iterator[tuple[str, str]]:
        """Each note on method, under its heading."""
        profile, least = self._profile, counted(self._profile.min_households, "household")
        floor = f" Welfare below ${profile.floor:.2f} a day is raised to that floor." if profile.floor else ""
        yield "Source", f"{profile.citation or self.credit.removeprefix('Source: ')}{floor}"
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
            else "The rate times the size of the population, which is taken as exact.",
        )
        yield "Standard errors", self._method_of_errors()
        if negatives := self.negatives():
            yield "Negative amounts", negatives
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
                f"A bar's height is the share of people in each band of {self.money(profile.histogram.width)}"
                f" that it spans. The last band has no upper end and is not drawn.{scaled}",
            )
        if profile.growth:
            yield (
                "Growth incidence",
                f"{self.growth(profile.growth)} Each point compares the means of one slice of people, "
                "who are not the same people. A slice whose mean is not above zero is blank.",
            )
        if profile.households is not None:
            alike = "For these rules, records of equal welfare and weight count as one household."
            yield (
                "Confidentiality",
                f"Every group, band and slice of a curve rests on at least {least}. Smaller groups are not "
                "shown, nor are further ones where a total or another table would give a few households "
                "away. Smaller bands are joined, and means, gaps, the Gini and curves are rounded. No "
                "minimum, maximum or quantile is given." + ("" if profile.has_household_ids else f" {alike}"),
            )

    def _method_of_errors(self) -> str:
        profile = self._profile
        if profile.headline.headcount.se is None:
            return profile.design
        degrees = profile.degrees_of_freedom
        overall = f": {round(degrees, 1):,.10g} for the overall poverty rate" if degrees else ""
        return (
            "They follow the sample's design, with each group as a domain of the whole sample. "
            f"{profile.design} Intervals are at 95%, from Student's t. Each has its own degrees of "
            f"freedom{overall}."
        )
