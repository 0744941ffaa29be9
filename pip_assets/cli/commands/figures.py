"""Commands for estimates and their changes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pip_assets.cli.options import (
    FAILED,
    PARTIAL,
    Countries,
    Csv,
    Json,
    LineColumns,
    Lines,
    LinesLcu,
    LinesRelative,
    Of,
    Out,
    Release,
    ShowAll,
    Years,
    workspace,
)
from pip_assets.cli.output import Output
from pip_assets.cli.printing import print_findings, print_json, print_table, progress_bar, say
from pip_assets.model.errors import UsageError

if TYPE_CHECKING:
    from pip_assets.analysis.diff.changes import Diff

app = typer.Typer()

CsvFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write every row to this CSV file.")]
PppYear = Annotated[int | None, typer.Option(metavar="YEAR", help="By default the configured one.")]
Measures = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME,...", help="Columns of `estimates` to compare; by default the main seven."),
]
Threshold = Annotated[
    float | None,
    typer.Option(metavar="X", help="Hide smaller moves: relative for amounts, absolute for shares."),
]


@app.command()
def estimates(
    ctx: typer.Context,
    pip_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[PIP_ID]...", help="Outputs or surveys; by default all.")
    ] = None,
    surveys: Annotated[list[str] | None, typer.Option(hidden=True)] = None,  # As `run` takes them.
    countries: Countries = None,
    years: Years = None,
    line: Lines = None,
    line_lcu: LinesLcu = None,
    line_column: LineColumns = None,
    line_relative: LinesRelative = None,
    of: Of = None,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Break down by a column.")] = None,
    se: Annotated[bool, typer.Option("--se", help="Add standard errors and 95% intervals.")] = False,
    ppp_year: PppYear = None,
    floor: Annotated[
        bool | None, typer.Option("--floor/--no-floor", help="Raise welfare to PIP's daily floor.")
    ] = None,
    preferred: Annotated[bool, typer.Option("--preferred", help="One module for each survey.")] = False,
    release: Release = None,
    out: Out = None,
    csv: Csv = False,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Poverty and inequality in each survey's own year, by reporting level and poverty line."""
    if by and len(by) > 1:
        raise UsageError("`estimates` takes one --by. `pip-assets profile` takes several.")
    from pip_assets.analysis.estimates import estimate_fields, estimates_table
    from pip_assets.cli.screens.estimates import print_estimates

    opened, named = workspace(ctx), [*(pip_ids or ()), *(surveys or ())]
    output = Output(opened, out, csv, json)
    options: dict[str, object] = {
        "ppp_year": ppp_year,
        "lines": line,
        "lines_lcu": line_lcu,
        "floor": floor,
        "by": by[0] if by else None,
    }
    options |= {"line_columns": line_column, "lines_relative": line_relative, "of": of, "se": se}
    with progress_bar("estimates") as progress:
        result, query = opened.estimate_rows(
            options, release, named or None, countries, years, preferred, progress
        )
    is_given = output.give(result.rows, estimate_fields(se), lambda: estimates_table(result.rows, se))
    if not is_given and (result.rows or not result.findings):
        print_estimates(result.rows, query)
    print_findings(result.findings, stderr=True, most=8)
    if any(finding.severity == "error" for finding in result.findings):
        raise typer.Exit(PARTIAL if result.rows else FAILED)


@app.command()
def explain(
    ctx: typer.Context,
    pip_id: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="An output, as `inventory pip` lists it; or WLD, a region or a country."
        ),
    ],
    ppp_year: PppYear = None,
    inputs: Annotated[bool, typer.Option("--inputs", help="Also list every input of every stage.")] = False,
    year: Annotated[
        int | None,
        typer.Option(
            "--year", "--years", metavar="YEAR", help="A total's year; by default the last actual one."
        ),
    ] = None,
    line: Annotated[
        float | None, typer.Option(metavar="X", help="A total's line; by default the first.")
    ] = None,
    release: Release = None,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Trace a total to its countries, a country to its surveys, or a survey to its file and table rows."""
    from pip_assets.cli.screens.explanation import print_explanation

    if "_" not in pip_id and len(pip_id) < 12:
        from pip_assets.cli.screens.total_explanation import print_total_explanation

        if ppp_year:
            raise UsageError(
                "A total is in the workspace's PPP year. `what-if --new-ppp-year` tries another."
            )
        total = workspace(ctx).explain_total(pip_id, year=year, line=line, release=release)
        return print_json(total) if json else print_total_explanation(total)
    if year or line or release:
        raise UsageError(
            "--year, --line and --release are for WLD, a region or a country, and not for an output."
        )
    explanation = workspace(ctx).explain(pip_id, ppp_year=ppp_year)
    return print_json(explanation) if json else print_explanation(explanation, inputs)


@app.command()
def versions(ctx: typer.Context, show_all: ShowAll = False, json: Json = False) -> None:
    """List the versions that runs have left, for `diff` to compare."""
    found = workspace(ctx).versions()
    if json:
        return print_json(found)
    if not found:
        return say("No run has built an output yet. Start one with `pip-assets run`.")
    rows = [(str(v.version), v.ended_at, v.user, v.deflated, v.retired, v.failed) for v in found]
    return print_table(("version", "ended", "by", "deflated", "retired", "failed"), rows, what="versions")


@app.command()
def diff(
    ctx: typer.Context,
    old: Annotated[str, typer.Argument(help="A release, a version's number, or previous.")] = "previous",
    new: Annotated[str, typer.Argument(help="The same, or current.")] = "current",
    countries: Countries = None,
    years: Years = None,
    line: Lines = None,
    measures: Measures = None,
    threshold: Threshold = None,
    ppp_year: PppYear = None,
    csv: CsvFile = None,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Show which figures changed, and how much of each change is due to each input."""
    with progress_bar("diff") as progress:
        result = workspace(ctx).diff(
            old,
            new,
            countries=countries,
            years=years,
            lines=line,
            measures=measures,
            threshold=threshold,
            ppp_year=ppp_year,
            csv=csv,
            progress=progress,
        )
    _conclude(result, csv, json)


@app.command()
def what_if(
    ctx: typer.Context,
    auxiliary: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Candidate tables, which replace those of the same name."),
    ] = None,
    withhold: Annotated[
        list[str] | None, typer.Option(metavar="ID,...", help="Surveys to keep out of releases.")
    ] = None,
    admit: Annotated[
        list[str] | None, typer.Option(metavar="ID,...", help="Invalid surveys to accept.")
    ] = None,
    use: Annotated[list[str] | None, typer.Option(metavar="ID,...", help="Versions to pin.")] = None,
    survey: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A survey's Stata file, or a folder of them, as if delivered."),
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="Another method of line-up.")] = None,
    new_ppp_year: Annotated[
        int | None, typer.Option(metavar="YEAR", help="Move to this PPP round and its lines.")
    ] = None,
    countries: Countries = None,
    years: Years = None,
    line: Lines = None,
    measures: Measures = None,
    threshold: Threshold = None,
    ppp_year: PppYear = None,
    csv: CsvFile = None,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Show what candidate tables, decisions, surveys or settings would change. Nothing is stored."""
    with progress_bar("what-if") as progress:
        result = workspace(ctx).what_if(
            auxiliary,
            withhold=withhold,
            admit=admit,
            use=use,
            surveys=survey,
            method=method,
            new_ppp_year=new_ppp_year,
            countries=countries,
            years=years,
            lines=line,
            measures=measures,
            threshold=threshold,
            ppp_year=ppp_year,
            csv=csv,
            progress=progress,
        )
    _conclude(result, csv, json)


def _conclude(result: "Diff", csv: Path | None, json: bool) -> None:
    from pip_assets.cli.screens.diff import print_diff

    if json:
        print_json(result)
    else:
        print_diff(result)
        if csv:
            say(f"Wrote the rows to {csv}.")
    if any(finding.severity == "error" for finding in result.findings):
        raise typer.Exit(PARTIAL)
