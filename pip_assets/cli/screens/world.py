"""The line-up and the totals for people."""

from collections.abc import Collection, Sequence

from pip_assets.analysis.world.tables import Figures
from pip_assets.cli.printing import print_figures, print_finding, print_list, say
from pip_assets.cli.screenful import screen
from pip_assets.inventories.tables import Row
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.results import Total
from pip_assets.model.findings import Finding
from pip_assets.model.wording import MEANINGS, counted, in_millions, line_name, some_of

_GAPS_SHOWN = 2


def print_totals(figures: Figures, headline: Total | None) -> None:
    """The groups in the headline's year, and then the world's years. --all gives every row."""
    rows, line = figures.rows, figures.rows[0]["poverty_line"]
    at_line = [row for row in rows if row["poverty_line"] == line]
    world = {row["reporting_year"]: row for row in at_line if row["group"] == WORLD_CODE}
    year = headline.year if headline else max(world)
    if headline:
        _print_headline(world[year])
    if screen().shows_all or len(world) <= 3:
        _print_totals(shown := rows)
    else:
        groups, years = [row for row in at_line if row["reporting_year"] == year], _trimmed(world)
        shown = [*groups, *years]
        _print_totals(groups)
        say()
        _print_totals(years)
        say(
            f"These are at {line_name(line)}. --all shows all {len(rows):,} rows, and --years chooses some.",
            "dim",
        )
    marks = [*map(_mark, shown), "modelled" if headline and world[year]["modelled_poor"] else ""]
    _print_notes(figures, meanings(marks))


def meanings(marks: Collection[str | None]) -> list[str]:
    """A line for each of these marks that needs explaining."""
    return [f"{mark}: {meaning}." for mark, meaning in MEANINGS.items() if mark in marks]


def _print_headline(row: Row) -> None:
    mark = f" [{_mark(row)}]" * bool(_mark(row))
    say(
        f"{in_millions(row['poor'])} people lived on less than {line_name(row['poverty_line'])} a day in "
        f"{row['reporting_year']}: {row['headcount']:.2%} of the world{mark}.",
        "bold",
    )
    if row["modelled_poor"]:
        say(f"{in_millions(row['modelled_poor'])} of them are in modelled economies.")
    say()


def _trimmed(by_year: dict[int, Row]) -> list[Row]:
    """From the first year that has a figure to the last."""
    given = [year for year, row in by_year.items() if row["poor"] is not None] or list(by_year)
    return [row for year, row in by_year.items() if min(given) <= year <= max(given)]


def print_lineup(figures: Figures) -> None:
    if not (rows := figures.rows):
        return say("None of these countries is lined up in these years.")
    cells = {
        "country": [row["country_code"] for row in rows],
        "year": [f"{row['reporting_year']}{'n' * row['projected']}" for row in rows],
        "level": [row["reporting_level"] for row in rows],
        "surveys": [_surveys(row) for row in rows],
    }
    if len(set(cells["level"])) == 1 and cells["level"][0] == "national":
        del cells["level"]
    labels = len(cells)
    cells |= _figures(rows) | {"covered": ["yes" if row["covered"] else "no" for row in rows]}
    ranks = [(-row["reporting_year"], -(row["poor"] or 0)) for row in rows]
    print_figures(list(cells), list(zip(*cells.values(), strict=True)), labels, what="rows", ranks=ranks)
    notes = ["> marks a year beyond the last survey."] * any(row["after_last_survey"] for row in rows)
    notes += [f"n marks a nowcast: {MEANINGS['nowcast']}."] * any(row["projected"] for row in rows)
    notes += meanings(cells["surveys"])
    return _print_notes(
        figures, [*notes, f"{counted(len(rows), 'row')}. `explain ISO3 --year YEAR` traces one."]
    )


def print_gaps(findings: Sequence[Finding]) -> None:
    """The first few of each kind, the errors first."""

    def show(own: list[Finding]) -> None:
        for finding in (shown := own if screen().shows_all else own[:_GAPS_SHOWN]):
            print_finding(finding, stderr=True)
        if rest := own[len(shown) :]:
            keys = some_of((each.key for each in rest), 12)
            say(f"The same goes for {keys}. --all says more.", "dim", stderr=True)

    codes = dict.fromkeys(each.code for each in sorted(findings, key=lambda each: each.severity != "error"))
    kinds = [[each for each in findings if each.code == code] for code in codes]
    print_list(kinds, show, what="kinds of gap in the inputs", stderr=True)


def _print_totals(rows: list[Row]) -> None:
    cells = {
        "group": [row["group"] for row in rows],
        "year": [str(row["reporting_year"]) for row in rows],
        **_figures(rows),
        "coverage": [f"{row['coverage']:.1f}%" for row in rows],
    }
    if any(marks := [_mark(row) for row in rows]):
        cells[""] = marks
    ranks = [(-row["reporting_year"], -(row["poor"] or 0)) for row in rows]
    print_figures(list(cells), list(zip(*cells.values(), strict=True)), 2, what="totals", ranks=ranks)


def _figures(rows: list[Row]) -> dict[str, list[str]]:
    def column(name: str, form: str, unit: float = 1) -> list[str]:
        return ["" if row[name] is None else format(row[name] / unit, form) for row in rows]

    lines = [line_name(row["poverty_line"]) for row in rows]
    return ({"line": lines} if len(set(lines)) > 1 else {}) | {
        "poor (m)": column("poor", ",.2f", 1e6),
        "rate": column("headcount", ".2%"),
        "gap": column("poverty_gap", ".2%"),
        "mean": column("mean_ppp", ",.2f"),
    }


def _mark(total: Row) -> str:
    """Empty for an actual figure, and where there is no figure."""
    return "" if total["poor"] is None or total["estimate_type"] == "actual" else total["estimate_type"]


def _surveys(row: Row) -> str:
    if row["estimation_type"] == "modelled":
        return "modelled"
    years = " & ".join(f"{each['survey_year']:g}" for each in row["surveys"])
    return years and years + " >" * row["after_last_survey"]


def _print_notes(figures: Figures, notes: list[str]) -> None:
    terms, lines = figures.terms, dict.fromkeys(line_name(row["poverty_line"]) for row in figures.rows)
    say(
        f"\nMethod {terms.method.name}, {terms.ppp_year} PPP dollars a day; poor is below "
        f"{' or '.join(lines)}.",
        "dim",
    )
    say(
        "\n".join(
            [*notes, "--json and --csv add severity, Watts, the prosperity gap and the societal rate."]
        ),
        "dim",
    )
