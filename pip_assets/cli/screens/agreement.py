"""A comparison with another system's table, for people."""

from collections.abc import Sequence

from pip_assets.analysis.agreement.results import KINDS, Agreement, Difference, Place, apart
from pip_assets.cli.printing import print_figures, say
from pip_assets.cli.screenful import screen
from pip_assets.model.wording import counted, line_name, some_of


def print_agreement(found: Agreement) -> None:
    colour = "red" if found.differing else "yellow" if found.only_theirs or found.no_result else "green"
    say(f"{found.verdict()}.", f"bold {colour}")
    say(
        f"{found.file} ({KINDS[found.kind]}) beside {found.against}, in {found.ppp_year} PPPs, "
        f"to {found.tolerance:g}.\n",
        "dim",
    )
    _print_measures(found)
    if found.differing:
        _print_differences(found)
    _say_places("Only theirs", found.only_theirs)
    _say_places("Only ours", found.lacking_there())
    if codes := found.not_covered():
        what = ("group", "groups") if found.kind == "totals" else ("country", "countries")
        say(f"\nThe table has nothing on {counted(len(codes), *what)} of ours: {some_of(codes, 6)}.")


def _print_measures(found: Agreement) -> None:
    rows = [
        [name, f"{each.compared:,}", f"{each.differing:,}", f"{each.blank:,}", f"{each.largest:.2g}"]
        for name, each in found.summary().items()
    ]
    print_figures(
        ["measure", "compared", "differ", "blank only in theirs", "largest difference"],
        rows,
        1,
        is_whole=True,
    )


def _print_differences(found: Agreement) -> None:
    """Each row's most telling figure, and with --all every one."""
    causes = ", ".join(f"{cause or 'unknown'} {rows:,}" for cause, rows in found.causes())
    say(f"\nRows by likely cause: {causes}.\n")
    rows = [[each] for each in found.differing] if screen().shows_all else found.by_row()
    has_lines = len({each.poverty_line for each in found.differing}) > 1

    def name(each: Difference) -> str:
        return f"{each.name} {line_name(each.poverty_line)}" if has_lines and each.poverty_line else each.name

    cells = [
        [
            name(first),
            first.measure + f" +{len(others)}" * bool(others),
            first.likely_cause or "",
            _figure(first.ours),
            _figure(first.theirs),
        ]
        for first, *others in rows
    ]
    ranks = [(own[0].likely_cause is None, -apart(own[0].ours, own[0].theirs)) for own in rows]
    print_figures(["row", "measure", "cause", "ours", "theirs"], cells, 3, what="rows", ranks=ranks)
    if len(rows) < len(found.differing):
        say("+N counts the row's other figures that differ. --all and --json list them.", "dim")


def _figure(value: float | None) -> str:
    return "blank" if value is None else f"{value:,.0f}" if abs(value) >= 1e7 else f"{value:,.8g}"


def _say_places(title: str, places: Sequence[Place]) -> None:
    if names := list(dict.fromkeys(each.name for each in places)):
        listed = some_of(names, len(names) if screen().shows_all else 4)
        say(f"\n{title}, {counted(len(places), 'row')}: {listed}.")
