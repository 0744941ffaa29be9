"""What a scenario assumed, for programs and in sentences."""

from collections import Counter

from msgspec import Struct

from pip_assets.model.wording import counted, line_name, some_of


class Assumptions(Struct, frozen=True, kw_only=True):
    """Changes are in percent a year. Files are named without their folders."""

    from_year: int
    to_year: int
    base_estimate_type: str
    release: str | None
    from_public_bins: bool
    method: str
    ppp_year: int
    growth_percent: float | None
    growth_file: str | None
    pass_through: dict[str, float]  # By welfare type.
    gini_change_percent: float
    floor: float
    holds_population: bool
    population_file: str | None
    population_from_file: list[str]
    population_held_from: dict[str, int]
    modelled: list[str]
    at_regional_rate: list[str]
    left_out: list[str]  # They have no population in the base year.

    def in_words(self) -> dict[str, str]:
        """By heading."""
        source = f"release {self.release}" if self.release else "the workspace's last run"
        kind = "" if self.base_estimate_type == "actual" else f", itself a {self.base_estimate_type},"
        growth = (
            f"as {self.growth_file} gives it"
            if self.growth_percent is None
            else f"by {self.growth_percent:g}% a year in every economy"
        )
        passed = " and ".join(f"{share * 100:g}% to {name}" for name, share in self.pass_through.items())
        return {
            "Base": f"{self.from_year}{kind} in {source}: method {self.method}, {self.ppp_year} PPPs."
            + " Later years are measured on its public bins." * self.from_public_bins,
            "Growth": f"GDP per head grows {growth}. Of that growth, {passed} is passed on.",
            "Inequality": self._inequality()
            + f" Nobody has less than {line_name(self.floor)} a day." * bool(self.floor),
            "Population": self._population(),
            "No survey": self._without_surveys(),
        }

    def _inequality(self) -> str:
        if not (change := self.gini_change_percent):
            return "No country's Gini changes."
        in_all = abs((1 + change / 100) ** (self.to_year - self.from_year) - 1)
        return (
            f"Each country's Gini {'falls' if change < 0 else 'rises'} by {abs(change):g}% of itself a year, "
            f"which is {in_all:.1%} by {self.to_year}."
        )

    def _population(self) -> str:
        if self.holds_population:
            return f"Held constant at that of {self.from_year}."
        source = f"the {'release' if self.release else 'workspace'}'s own"
        if self.population_file:
            source = f"{self.population_file} for {_economies(len(self.population_from_file))}, else {source}"
        held = [
            f"{_economies(n)} at {y}" for y, n in sorted(Counter(self.population_held_from.values()).items())
        ]
        return f"From {source}." + (
            f" Where that ends it is held constant: {some_of(held, 4)}." if held else ""
        )

    def _without_surveys(self) -> str:
        sentences = [
            text.format(f"{_economies(len(codes))} ({some_of(codes, 3)})")
            for codes, text in (
                (self.modelled, "A modelled distribution stands for {}."),
                (self.at_regional_rate, "The region's rate stands for {}."),
                (self.left_out, "For lack of a population in the base year, no year counts {}."),
            )
            if codes
        ]
        return " ".join(sentences) or "None: every economy has a survey."


def _economies(count: int) -> str:
    return counted(count, "economy", "economies")
