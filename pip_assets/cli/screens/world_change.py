"""Why the world's number of poor moved, for people: by cause, by country, by region and by year."""

import sys
from collections.abc import Mapping, Sequence

from pip_assets.analysis.diff.changes import Diff, InputChange, Mover, TotalChange, WorldChange
from pip_assets.cli.printing import precisely, print_figures, say, say_rest
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.wording import and_more, counted, in_millions, line_name, some_of

_COUNTRIES_SHOWN, _EXPLAINED, _INPUTS_SHOWN, _YEARS_SHOWN = 10, 5, 4, 5
_BAR_WIDTH, _NAME_WIDTH = 20, 22


def print_world_change(diff: Diff, show_all: bool) -> None:
    if (world := diff.world) is None:
        say("\nThe world's number of poor is the same. These totals differ in other ways:", "bold")
        return _print_totals(diff.totals[: None if show_all else _COUNTRIES_SHOWN], len(diff.totals))
    total = world.total
    _print_headline(world)
    _print_bars("cause", {cause.replace("_", " "): people for cause, people in total.causes.items()})
    _print_countries(world.countries, show_all)
    at_line = [each for each in diff.totals if each.poverty_line == total.poverty_line]
    regions = [
        each for each in at_line if each.reporting_year == total.reporting_year and each.group != WORLD_CODE
    ]
    _print_totals(sorted(regions, key=_size), len(regions))
    if others := [each for each in at_line if each.group == WORLD_CODE and each is not total]:
        say(
            f"\nThe world in {counted(len(others), 'other year')}, the largest moves first. --years "
            "explains one."
        )
        _print_totals(sorted(others, key=_size)[: None if show_all else _YEARS_SHOWN], len(others), gap=False)
    return None


def _print_headline(world: WorldChange) -> None:
    total = world.total
    assert total.old is not None and total.new is not None
    change, line = total.new - total.old, line_name(total.poverty_line)
    moved = (
        f"{in_millions(abs(change))} {'more' if change > 0 else 'fewer'}" if change else "the same number of"
    )
    say(f"\nWorld, {total.reporting_year}: {moved} people below {line} a day", "bold")
    was = "" if total.old_poverty_line == total.poverty_line else f" at {line_name(total.old_poverty_line)}"
    say(
        f"  {total.old:,}{was} -> {total.new:,}   ({total.old_headcount:.2%} -> {total.new_headcount:.2%})"
        f"{'   ' + mark if (mark := _mark(total)) else ''}"
    )
    if total.reporting_year < world.last_year:
        say(f"  Later years, to {world.last_year}, do not move or are withheld.", "dim")
    for each in world.settings:
        say(f"  {_changed(each)}")


def _print_bars(title: str, parts: Mapping[str, int]) -> None:
    bars = _bars(list(parts.values()))
    say()
    rows = [(name, f"{people:+,}", bar) for (name, people), bar in zip(parts.items(), bars, strict=True)]
    print_figures((title, "people", ""), rows, 1)


def _print_countries(movers: Sequence[Mover], show_all: bool) -> None:
    shown = movers if show_all else movers[:_COUNTRIES_SHOWN]
    rows = [
        (
            f"{each.country_code} {each.country_name}"[: _NAME_WIDTH + 4],
            next(iter(each.causes)).replace("_", " "),
            f"{each.people:+,}",
            *(
                "no data" if rate is None else f"{rate:.2%}"
                for rate in (each.old_headcount, each.new_headcount)
            ),
        )
        for each in shown
    ]
    if rest := movers[len(shown) :]:
        rows.append((f"{len(rest):,} others (--all)", "", f"{sum(each.people for each in rest):+,}", "", ""))
    if not rows:
        return
    say()
    print_figures(("country", "main cause", "people", "old rate", "new rate"), rows, 2)
    say("A country's part includes what it passes on to its region's countries without data.", "dim")
    for each in shown if show_all else shown[:_EXPLAINED]:
        _print_reasons(each, show_all)


def _print_reasons(mover: Mover, show_all: bool) -> None:
    if not mover.inputs and mover.old_surveys == mover.new_surveys:
        return
    causes = ", ".join(f"{cause.replace('_', ' ')} {people:+,}" for cause, people in mover.causes.items())
    say(f"\n{mover.country_name}: {causes}", "bold")
    if mover.old_surveys != mover.new_surveys:
        say(f"  Rested on  {some_of(mover.old_surveys) or 'its region'}")
        say(f"  Rests on   {some_of(mover.new_surveys) or 'its region'}")
    order = list(mover.causes)
    inputs = sorted(mover.inputs, key=lambda each: order.index(each.cause))
    for each in (shown := inputs if show_all else inputs[:_INPUTS_SHOWN]):
        say(f"  {_changed(each)}")
    if len(inputs) > len(shown):
        say(f"  ... {and_more(len(inputs) - len(shown))}", "dim")


def _print_totals(shown: Sequence[TotalChange], count: int, gap: bool = True) -> None:
    rows = [
        (
            each.group,
            str(each.reporting_year),
            next(iter(each.causes), "").replace("_", " "),
            *("" if people is None else f"{people / 1e6:,.2f}" for people in (each.old, each.new)),
            "" if each.old is None or each.new is None else f"{each.new - each.old:+,}",
            _mark(each),
        )
        for each in shown
    ]
    if gap:
        say()
    print_figures(("total", "year", "main cause", "old (m)", "new (m)", "people", ""), rows, 3)
    say_rest(count - len(shown))


def _bars(amounts: list[int]) -> list[str]:
    """Of one length, with falls to the left of an axis and rises to its right."""
    block = "\u2588" if (sys.stdout.encoding or "").lower().startswith("utf") else "#"
    low, high = min([0, *amounts]), max([0, *amounts])
    left, right = (round(_BAR_WIDTH * abs(end) / (high - low or 1)) for end in (low, high))
    sizes = [round(_BAR_WIDTH * amount / (high - low or 1)) for amount in amounts]
    return [f"{block * -size:>{left}}|{block * size:<{right}}" for size in sizes]


def _size(total: TotalChange) -> int:
    return -abs((total.new or 0) - (total.old or 0))


def _mark(total: TotalChange) -> str:
    if total.withheld:
        return "withheld" if total.was_withheld else "now withheld"
    return "was withheld" if total.was_withheld else ""


def _changed(change: InputChange) -> str:
    return f"{change.input}: {precisely(change.old)} -> {precisely(change.new)}"
