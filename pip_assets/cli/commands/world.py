"""Commands for the line-up, and for the totals of regions and the world."""

from typing import Annotated

import typer

from pip_assets.cli.options import Countries, Csv, Json, Lines, Out, Release, ShowAll, Years, workspace
from pip_assets.cli.output import Output

app = typer.Typer()


@app.command()
def lineup(
    ctx: typer.Context,
    countries: Countries = None,
    years: Years = None,
    line: Lines = None,
    release: Release = None,
    out: Out = None,
    csv: Csv = False,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Each country's poverty in every reference year, and the surveys that it rests on."""
    from pip_assets.analysis.world.tables import lineup_figures
    from pip_assets.cli.screens.world import print_gaps, print_lineup
    from pip_assets.workspace.world import world_of

    output = Output(opened := workspace(ctx), out, csv, json)
    figures = lineup_figures(world_of(opened, release), countries, years, line)
    if not output.give(figures.rows, figures.fields, figures.table):
        print_lineup(figures)
    print_gaps(figures.findings)


@app.command()
def totals(
    ctx: typer.Context,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Group by this column of country_list.")
    ] = None,
    years: Years = None,
    line: Lines = None,
    release: Release = None,
    out: Out = None,
    csv: Csv = False,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """The poor in each region and in the world, in every reference year, with their coverage."""
    from pip_assets.analysis.world.tables import chosen_years, totals_figures
    from pip_assets.cli.screens.world import print_gaps, print_totals
    from pip_assets.workspace.world import world_of

    output = Output(opened := workspace(ctx), out, csv, json)
    figures = totals_figures(world := world_of(opened, release), years, line, by)
    if not output.give(figures.rows, figures.fields, figures.table):
        print_totals(figures, world.stored.headline(chosen_years(world, years)))
    print_gaps(figures.findings)
