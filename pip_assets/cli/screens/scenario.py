"""A scenario for people."""

from typing import TYPE_CHECKING

from pip_assets.analysis.scenario.decomposition import CAUSES, Change
from pip_assets.cli.printing import print_figures, print_list, say
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.wording import in_millions, line_name

if TYPE_CHECKING:
    from pip_assets.analysis.scenario.build import Scenario


def print_scenario(scenario: "Scenario", by_country: bool) -> None:
    """The world at each line, what was assumed, and then the regions or countries at the first line."""
    assumed, line = scenario.assumptions, scenario.world.terms.lines[0]

    def headline(each: Change) -> None:
        say(
            f"{in_millions(each.new)} people would live on less than {line_name(each.poverty_line)} a day in "
            f"{assumed.to_year}: {each.new_headcount:.2%} of the world, from {each.old_headcount:.2%} in "
            f"{assumed.from_year}.",
            "bold" if each.poverty_line == line else "",
        )

    print_list([each for each in scenario.decomposition if each.kind == "world"], headline, what="lines")
    say()
    for heading, text in assumed.in_words().items():
        say(f"{heading}: {text}")
    changes = [
        c for c in scenario.decomposition if c.poverty_line == line and (c.kind == "country") == by_country
    ]
    print_figures(
        ["", str(assumed.from_year), *CAUSES, str(assumed.to_year), "rate"],
        [_cells(each) for each in changes],
        1,
        what="countries" if by_country else "regions",
        title=f"\nMillions below {line_name(line)}, and what changes them",
    )
    if any(each.modelled for each in changes):
        say("* modelled, for lack of a survey.", "dim")
    if not by_country:
        _print_years(scenario, line)
    say("\nThese follow from the assumptions, and are no forecast. --out FILE.html draws them.", "dim")
    if assumed.population_held_from and not assumed.population_file:
        say(
            "A held population understates the poor of a growing country. --population gives projections.",
            "dim",
        )


def _cells(change: Change) -> list[str]:
    parts = (getattr(change, cause) for cause in CAUSES)
    return [
        change.code + " *" * change.modelled,
        f"{change.old / 1e6:,.2f}",
        *(f"{part / 1e6:+z,.2f}" if part else "0" for part in parts),
        f"{change.new / 1e6:,.2f}",
        f"{change.new_headcount:.2%}",
    ]


def _print_years(scenario: "Scenario", line: float) -> None:
    rows = [r for r in scenario.totals.rows if r["group"] == WORLD_CODE and r["poverty_line"] == line]
    rows = [row for row in rows if row["poor"] is not None]
    years = [row["reporting_year"] for row in rows]
    print_figures(
        ["year", "poor (m)", "rate", "people (m)", ""],
        [
            [
                str(year),
                f"{r['poor'] / 1e6:,.2f}",
                f"{r['headcount']:.2%}",
                f"{r['population'] / 1e6:,.1f}",
                r["estimate_type"],
            ]
            for year, r in zip(years, rows, strict=True)
        ],
        1,
        what="years",
        title="\nThe world",
        # If they are cut, both ends and the round years stay.
        ranks=[(year not in (years[0], years[-1]), year % 10 > 0, year % 5 > 0, year) for year in years],
    )
