"""Estimates for people."""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from pip_assets.cli.printing import print_figures, print_list, say
from pip_assets.estimates.query import POVERTY, Estimate, Query
from pip_assets.model.wording import counted, line_name, negatives_in_words

_MOST_NOTES = 6  # Of one kind, below the table.


def print_estimates(rows: list[Estimate], query: Query) -> None:
    if not rows:
        return say("No output matches. `pip-assets run` builds them, and `inventory pip` lists them.")
    if not query.has_local_line and not any(row.ppp_version for row in rows):  # Every line's row is the same.
        rows, query = rows[:: len(query.lines)], replace(query, lines=query.lines[:1])
    cells: dict[str, list[str]] = {
        "pip_id": [
            row.pip_id + ("" if row.preferred else "*") + (" (withheld)" if row.withheld else "")
            for row in rows
        ],
        "level": [row.reporting_level for row in rows],
    }
    is_wide = len(rows) > 1 or query.se
    if is_wide and (same := [name for name, column in cells.items() if len(set(column)) == 1]):
        say(", ".join(cells.pop(name)[0] for name in same), "bold")  # It leaves room on a narrow screen.
    if rows[0].by:
        cells[f"by {rows[0].by}"] = [row.group or "(missing)" for row in rows]
    if len(query.lines) > 1:
        cells["line"] = [row.line_rule or line_name(row.poverty_line, row.line_unit) for row in rows]
    is_local = not any(row.ppp_version for row in rows) or all(r.line_unit == "lcu_per_year" for r in rows)
    keys = len(cells)
    for title, measure in _columns(query, is_local):
        cells[title] = [_cell(row, measure) for row in rows]
    latest = [-(row.reporting_year or 0) for row in rows]
    titles, table = [title.strip() for title in cells], list(zip(*cells.values(), strict=True))
    print_figures(titles, table, keys, what="rows", ranks=latest)
    if any(notes := list(_notes(rows))):
        say()
    for of_a_kind in notes:
        print_list(of_a_kind, what="notes", most=_MOST_NOTES)
    money = (
        "Local currency per person per year"
        if is_local
        else f"{query.ppp_year} PPP dollars per person per day"
    )
    lines = " or ".join(line.name or line_name(line.amount, line.unit) for line in query.lines)
    weights = " People are counted by the survey's weights." if is_local and not query.se else ""
    poor = f"; poor is below {lines}" if any(row.headcount is not None for row in rows) else ""
    others = "" if all(row.preferred for row in rows) else " * is not the survey's preferred module."
    return say(
        f"\n{money}{poor}.{weights}{others}\n"
        f"{counted(len(rows), 'row')}. --json and --csv add deciles, MLD, Theil and severity.",
        "dim",
    )


def _columns(query: Query, is_local: bool) -> Iterator[tuple[str, str]]:
    """Each title, padded where it repeats, with the figure under it."""
    mean = "mean_lcu" if is_local else "mean_ppp"
    if query.se:
        yield from (("rate", "headcount"), ("se", "headcount_se"), ("95% interval", "interval"))
        yield from (("gap", "poverty_gap"), ("se ", "poverty_gap_se"))
        yield from () if query.by else (("gini", "gini"), ("se  ", "gini_se"))
        yield from () if query.by else (("mean", mean), ("se   ", f"{mean}_se"))
    else:
        yield "mean", mean
        yield from () if is_local else (("median", "median_ppp"),)
        yield from (("gini", "gini"), ("rate", "headcount"), ("gap", "poverty_gap"))
        yield ("people poor", "weighted_poor") if is_local else ("pop (m)", "population")
    if query.by:
        yield "of the poor", "share_of_poor"


def _cell(row: Estimate, measure: str) -> str:
    if measure == "interval":
        low, high = _cell(row, "headcount_low"), _cell(row, "headcount_high")
        return low and f"{low[:-1]}-{high}"
    if (value := getattr(row, measure)) is None:
        return ""
    if row.by and row.households and measure in ("median_ppp", "poverty_gap"):
        # These may be rounded to fewer digits than are shown, so they get no closing zero.
        return f"{value:,g}" if measure == "median_ppp" else f"{round(100 * value, 2):g}%"
    if measure.startswith(POVERTY) or measure == "share_of_poor":
        return f"{100 * value:.2f}" if measure.endswith("_se") else f"{value:.2%}"
    if measure.startswith("gini"):
        return f"{value:.3f}"
    if measure.startswith("mean_lcu"):
        return f"{value * 365:,.{0 if (row.mean_lcu or 0) * 365 >= 1000 else 2}f}"
    return (
        f"{value:,.0f}"
        if measure == "weighted_poor"
        else f"{value / (1e6 if measure == 'population' else 1):,.2f}"
    )


def _notes(rows: list[Estimate]) -> Iterator[list[str]]:
    is_alone = len({row.pip_id for row in rows}) == 1
    blank = (row for row in rows if row.note and (row.households is not None or not row.ppp_version))
    yield list(dict.fromkeys(f"A row with blanks: {r.note}" if r.ppp_version else str(r.note) for r in blank))
    for about in (_line, _negatives, _design):
        named = (("" if is_alone else f"{row.pip_id}: ") + text for row in rows if (text := about(row)))
        yield list(dict.fromkeys(named))


def _line(row: Estimate) -> str | None:
    if not row.line_rule or math.isnan(row.poverty_line):
        return None
    verb = "averages" if row.line_rule.startswith("column") else "is"
    return f"The line, {row.line_rule}, {verb} {line_name(round(row.poverty_line, 2), row.line_unit)}."


def _negatives(row: Estimate) -> str | None:
    return row.negative_treatment and negatives_in_words(
        row.negative_rows, row.negative_share, row.negative_treatment
    )


def _design(row: Estimate) -> str | None:
    design = getattr(row, "design", None)
    return design and f"Standard errors: {design}"
