"""Estimates for people."""

from pip_assets.cli.printing import print_figures, say
from pip_assets.estimates.query import POVERTY, Estimate, Query
from pip_assets.model.wording import counted, line_name


def print_estimates(rows: list[Estimate], query: Query, show_all: bool) -> None:
    if not rows:
        return say("No output matches. `pip-assets run` builds them, and `inventory pip` lists them.")
    measures = {"mean": "mean_ppp", "median": "median_ppp", "gini": "gini", "poor": "headcount"}
    measures |= {"gap": "poverty_gap", "pop (m)": "population"}
    cells: dict[str, list[str]] = {
        "pip_id": [
            row.pip_id + ("" if row.preferred else "*") + (" (withheld)" if row.withheld else "")
            for row in rows
        ],
        "level": [row.reporting_level for row in rows],
    }
    if len(rows) > 1 and (same := [name for name, column in cells.items() if len(set(column)) == 1]):
        say(", ".join(cells.pop(name)[0] for name in same), "bold")  # It leaves room on a narrow screen.
    if rows[0].by:
        cells[f"by {rows[0].by}"] = [row.group or "(missing)" for row in rows]
    if len(query.lines) > 1:
        cells["line"] = [line_name(row.poverty_line, row.line_unit) for row in rows]
    cells |= {title: [_figure(name, getattr(row, name)) for row in rows] for title, name in measures.items()}
    print_figures(list(cells), list(zip(*cells.values(), strict=True)), len(cells) - len(measures), show_all)
    lines = " or ".join(line_name(line.amount, line.unit) for line in query.lines)
    others = "" if all(row.preferred for row in rows) else " * is not the survey's preferred module."
    for note in dict.fromkeys(row.note for row in rows if row.note and row.mean_ppp is None):
        others += f"\nA blank row: {note}"
    return say(
        f"\n{query.ppp_year} PPP dollars per person per day; poor is below {lines}.{others}\n"
        f"{counted(len(rows), 'row')}. --json and --csv add deciles, MLD, Theil and severity.",
        "dim",
    )


def _figure(measure: str, value: float | None) -> str:
    if value is None:
        return ""
    if measure in POVERTY:
        return f"{value:.2%}"
    return f"{value:.3f}" if measure == "gini" else f"{value / (1e6 if measure == 'population' else 1):,.2f}"
