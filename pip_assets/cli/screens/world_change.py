"""Why the world's number of poor moved, for people: by cause, by country, by region and by year."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from pip_assets.analysis.diff.changes import Diff, InputChange, Mover, TotalChange, WorldChange
from pip_assets.cli.printing import precisely, print_figures, print_list, say
from pip_assets.cli.screenful import Listing, screen
from pip_assets.cli.screens.world import meanings
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.wording import MEANINGS, counted, in_millions, line_name, some_of

_COUNTRIES_SHOWN, _EXPLAINED, _INPUTS_SHOWN, _YEARS_SHOWN = 10, 5, 4, 5
_BAR_WIDTH, _NAME_WIDTH = 20, 22


def print_world_change(diff: Diff) -> None:
    if (world := diff.world) is None:
        whose = "Their part of the world's" if diff.countries else "The world's"
        title = f"\n{whose} poor is the same in each year that both give. These totals differ:"
        return _print_totals(diff.totals, what="totals", title=title, most=_COUNTRIES_SHOWN)
    total = world.total
    _print_headline(world, diff.countries)
    _print_bars("cause", {cause.replace("_", " "): people for cause, people in total.causes.items()})
    _print_countries(world)
    at_line = [each for each in diff.totals if each.poverty_line == total.poverty_line]
    regions = [
        each for each in at_line if each.reporting_year == total.reporting_year and each.group != WORLD_CODE
    ]
    _print_totals(sorted(regions, key=_size), what="regions", title="", is_minor=True)
    others = [each for each in at_line if each.group == WORLD_CODE and each is not total]
    title = (
        f"\nThe world in {counted(len(others), 'other year')}, the largest moves first. --years explains one."
    )
    return _print_totals(
        sorted(others, key=_size), what="other years", title=title, most=_YEARS_SHOWN, is_minor=True
    )


def _print_headline(world: WorldChange, countries: Sequence[str] | None) -> None:
    total = world.total
    assert total.old is not None and total.new is not None
    change, line = _change(total), line_name(total.poverty_line)
    moved = (
        f"{in_millions(abs(change))} {'more' if change > 0 else 'fewer'}" if change else "the same number of"
    )
    due = f", due to {some_of(countries, 3)}" if countries else ""
    say(f"\nWorld, {total.reporting_year}: {moved} people below {line} a day{due}", "bold")
    was = "" if total.old_poverty_line == total.poverty_line else f" at {line_name(total.old_poverty_line)}"
    say(
        f"  {'With all countries: ' * bool(countries)}{total.old:,}{was} -> {total.new:,}   "
        f"({total.old_headcount:.2%} -> {total.new_headcount:.2%})"
        f"{'   ' + mark if (mark := _mark(total)) else ''}"
    )
    for meaning in meanings((total.old_estimate_type, total.estimate_type)):
        say(f"  {meaning}", "dim")
    if total.reporting_year < world.last_year:
        say(f"  Later years, to {world.last_year}, do not move or are not actual figures.", "dim")
    print_list([f"  {_changed(each)}" for each in world.settings], what="settings", most=_INPUTS_SHOWN)


def _print_bars(title: str, parts: Mapping[str, int]) -> None:
    bars = _bars(list(parts.values()))
    say()
    rows = [(name, f"{people:+,}", bar) for (name, people), bar in zip(parts.items(), bars, strict=True)]
    print_figures((title, "people", ""), rows, 1)


def _print_countries(world: WorldChange) -> None:
    movers = world.countries
    rows = [
        (
            f"{each.country_code} {each.country_name}"[: _NAME_WIDTH + 4],
            next(iter(each.causes)).replace("_", " "),
            f"{each.people:+,}",
            _rate(each.old_headcount, each.was_modelled),
            _rate(each.new_headcount, each.is_modelled),
        )
        for each in movers
    ]

    def draw(count: int) -> None:
        """A row for the others lets the column add up."""
        others = [("The others", "", f"{sum(each.people for each in movers[count:]):+,}", "", "")]
        headers = ("country", "main cause", "people", "old rate", "new rate")
        print_figures(headers, rows[:count] + others * (count < len(rows)), 2, title="", is_whole=True)
        say("A country's part includes what it passes on to its region's countries without data.", "dim")
        if any(each.was_modelled or each.is_modelled for each in movers[:count]):
            say(f"* modelled: {MEANINGS['modelled']}.", "dim")

    screen().add(Listing(len(rows), draw, "countries", most=_COUNTRIES_SHOWN))
    is_new_method = any(each.input == "lineup.method" for each in world.settings)
    reasons = map(_without_coefficients, movers) if is_new_method else movers
    explained = [each for each in reasons if each.inputs or each.old_surveys != each.new_surveys]
    print_list(explained, _print_reasons, what="countries' inputs", most=_EXPLAINED, is_minor=True)


def _rate(headcount: float | None, is_modelled: bool) -> str:
    return "no data" if headcount is None else f"{'*' * is_modelled}{headcount:.2%}"


def _without_coefficients(mover: Mover) -> Mover:
    """Where only one of two methods models a country, its coefficients come or go without an edit."""
    return replace(mover, inputs=[each for each in mover.inputs if each.cause != "modelled"])


def _basis(surveys: Sequence[str], is_modelled: bool) -> str:
    return some_of(surveys) or ("a model" if is_modelled else "its region")


def _print_reasons(mover: Mover) -> None:
    causes = ", ".join(f"{cause.replace('_', ' ')} {people:+,}" for cause, people in mover.causes.items())
    say(f"\n{mover.country_name}: {causes}", "bold")
    if (mover.old_surveys, mover.was_modelled) != (mover.new_surveys, mover.is_modelled):
        say(f"  Rested on  {_basis(mover.old_surveys, mover.was_modelled)}")
        say(f"  Rests on   {_basis(mover.new_surveys, mover.is_modelled)}")
    order = list(mover.causes)
    inputs = sorted(mover.inputs, key=lambda each: order.index(each.cause))
    print_list([f"  {_changed(each)}" for each in inputs], what="inputs", most=_INPUTS_SHOWN)


def _print_totals(totals: Sequence[TotalChange], **options: Any) -> None:
    rows = [
        (
            each.group,
            str(each.reporting_year),
            next(iter(each.causes), "").replace("_", " "),
            *("" if people is None else f"{people / 1e6:,.2f}" for people in (each.old, each.new)),
            "" if each.old is None or each.new is None else f"{_change(each):+,}",
            _mark(each),
        )
        for each in totals
    ]
    print_figures(("total", "year", "main cause", "old (m)", "new (m)", "people", ""), rows, 3, **options)


def _bars(amounts: list[int]) -> list[str]:
    """Of one length, with falls to the left of an axis and rises to its right."""
    block = "\u2588" if (sys.stdout.encoding or "").lower().startswith("utf") else "#"
    low, high = min([0, *amounts]), max([0, *amounts])
    left, right = (round(_BAR_WIDTH * abs(end) / (high - low or 1)) for end in (low, high))
    sizes = [round(_BAR_WIDTH * amount / (high - low or 1)) for amount in amounts]
    return [f"{block * -size:>{left}}|{block * size:<{right}}" for size in sizes]


def _change(total: TotalChange) -> int:
    """It is less than new - old if only some countries were asked for."""
    return sum(total.causes.values())


def _size(total: TotalChange) -> int:
    return -abs((total.new or 0) - (total.old or 0) if None in (total.old, total.new) else _change(total))


def _mark(total: TotalChange) -> str:
    if total.new is None or total.old is None:
        return "no total" if total.new is None else "had no total"
    was, now = total.old_estimate_type, total.estimate_type
    if now in MEANINGS:
        return now if was == now else f"now {now}"
    return f"was {was}" if was in MEANINGS else ""


def _changed(change: InputChange) -> str:
    return f"{change.input}: {precisely(change.old)} -> {precisely(change.new)}"
