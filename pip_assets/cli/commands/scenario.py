"""The command for poverty in later years."""

from pathlib import Path
from typing import Annotated

import typer

from pip_assets.cli.options import Csv, Json, Lines, Release, ShowAll, workspace
from pip_assets.cli.output import Output
from pip_assets.cli.printing import say
from pip_assets.model.errors import UsageError

app = typer.Typer()


@app.command()
def scenario(
    ctx: typer.Context,
    to_year: Annotated[int, typer.Option("--to", metavar="YEAR", help="The last year, up to 2100.")],
    growth: Annotated[
        str,
        typer.Option(
            metavar="2%|FILE",
            help="Yearly growth of GDP per head, or a file with country_code and percentages by year.",
        ),
    ],
    codes: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ISO3,...]", help="After --countries: only these, or regions such as SSF."),
    ] = None,
    from_year: Annotated[
        int | None,
        typer.Option("--from", metavar="YEAR", help="The base year. By default the last actual one."),
    ] = None,
    gini_change: Annotated[
        str | None, typer.Option(metavar="-1%", help="The yearly change of each Gini, as a share of itself.")
    ] = None,
    population: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|constant",
            help="People by country_code and year. By default those at hand, and then the last known.",
        ),
    ] = None,
    line: Lines = None,
    release: Release = None,
    countries: Annotated[
        bool, typer.Option("--countries", help="Give countries in place of regions.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write .csv, .dta or .parquet, or a page as .html.")
    ] = None,
    csv: Csv = False,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Poverty in later years, under assumed growth, inequality and populations. It stores nothing."""
    from pip_assets.analysis.scenario.request import request_of
    from pip_assets.cli.screens.scenario import print_scenario
    from pip_assets.cli.screens.world import print_gaps
    from pip_assets.workspace.scenarios import scenario_in

    request = request_of(from_year, to_year, growth, gini_change, population)
    if codes and not countries:
        raise UsageError(f"{codes[0]} follows no option. To choose countries, put --countries before them.")
    if out and out.suffix.lower() not in (".csv", ".dta", ".parquet", ".html"):
        raise UsageError(f"--out: {out.name} should end in .csv, .dta, .parquet or .html.")
    inputs = [path for path in (request.growth, request.population) if isinstance(path, Path)]
    if out and out.expanduser().resolve() in [path.resolve() for path in inputs]:
        raise UsageError(
            f"--out: {out.name} is an input of this scenario. Give another name.", "protected_path"
        )
    page = out if out and out.suffix.lower() == ".html" else None
    output = Output(opened := workspace(ctx), None if page else out, csv, json)
    found = scenario_in(opened, request, line, codes or None, release, page)
    figures = found.lineup if countries else found.totals
    document = {
        "lineup": found.lineup.rows,
        "totals": found.totals.rows,
        "decomposition": found.decomposition,
        "assumptions": found.assumptions,
    }
    if not output.give(figures.rows, figures.fields, figures.table, document):
        print_scenario(found, countries)
        if page:
            say(f"Wrote {page}.")
    elif not json:  # A table has no place for them.
        for heading, text in found.assumptions.in_words().items():
            say(f"{heading}: {text}", "dim", stderr=True)
    print_gaps(found.totals.findings)
