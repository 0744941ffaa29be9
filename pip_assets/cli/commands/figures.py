"""Commands for estimates and their changes."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pip_assets.cli.options import FAILED, PARTIAL, Json, ShowAll, workspace
from pip_assets.cli.printing import print_findings, print_json, print_table, progress_bar, say
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import counted

if TYPE_CHECKING:
    from pip_assets.analysis.diff.changes import Diff
    from pip_assets.estimates.query import Estimate

app = typer.Typer()

Countries = Annotated[
    list[str] | None,
    typer.Option("--countries", "--country", metavar="ISO3,...", help="Only these countries."),
]
Years = Annotated[
    list[str] | None,
    typer.Option("--years", "--year", metavar="YEAR,...", help="Reporting years, such as 2005,2010-2015."),
]
CsvFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write every row to this CSV file.")]
Lines = Annotated[
    list[float] | None,
    typer.Option("--line", metavar="X", help="A poverty line in PPP dollars a day. Repeat it for several."),
]
Release = Annotated[str | None, typer.Option(metavar="NAME", help="A frozen release, or latest.")]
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
    line_lcu: Annotated[
        list[float] | None, typer.Option(metavar="X", help="A line in local currency per person per year.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Break down by a clean column.")] = None,
    ppp_year: PppYear = None,
    floor: Annotated[
        bool | None, typer.Option("--floor/--no-floor", help="Raise welfare to PIP's daily floor.")
    ] = None,
    preferred: Annotated[bool, typer.Option("--preferred", help="One module for each survey.")] = False,
    release: Release = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write .csv, .dta or .parquet.")] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print CSV and nothing else.")] = False,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Poverty and inequality in each survey's own year, by reporting level and poverty line."""
    from pip_assets.cli.screens.estimates import print_estimates
    from pip_assets.release.destinations import require_safe_destination

    if csv and json:
        raise UsageError("--csv and --json each take the whole output. Give one.")
    if out and out.suffix.lower() not in (".csv", ".dta", ".parquet"):
        raise UsageError(f"--out: {out.name} should end in .csv, .dta or .parquet.")
    opened, named = workspace(ctx), [*(pip_ids or ()), *(surveys or ())]
    if out:
        require_safe_destination(opened.project(), out)
    options = {"ppp_year": ppp_year, "lines": line, "lines_lcu": line_lcu, "floor": floor, "by": by}
    with progress_bar("estimates") as progress:
        result, query = opened.estimate_rows(
            options, release, named or None, countries, years, preferred, progress
        )
    if out:
        _write(result.rows, out)
    if json:
        print_json(result.rows)
    elif csv:
        _print_csv(result.rows)
    elif out:
        say(f"Wrote {counted(len(result.rows), 'row')} to {out}.")
    elif result.rows or not result.findings:
        print_estimates(result.rows, query, show_all)
    print_findings(result.findings, stderr=True)
    if any(finding.severity == "error" for finding in result.findings):
        raise typer.Exit(PARTIAL if result.rows else FAILED)


@app.command()
def explain(
    ctx: typer.Context,
    pip_id: Annotated[str, typer.Argument(help="An output, as `inventory pip` lists it.")],
    ppp_year: PppYear = None,
    inputs: Annotated[bool, typer.Option("--inputs", help="Also list every input of every stage.")] = False,
    json: Json = False,
) -> None:
    """Trace a PPP mean from its raw file: the rows dropped, each factor, and the table row it came from."""
    from pip_assets.cli.screens.explanation import print_explanation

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
    return print_table(("version", "ended", "by", "deflated", "retired", "failed"), rows, show_all=show_all)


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
    _conclude(result, csv, show_all, json)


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
    """Show what candidate tables or decisions would change, before adopting them. Nothing is stored."""
    with progress_bar("what-if") as progress:
        result = workspace(ctx).what_if(
            auxiliary,
            withhold=withhold,
            admit=admit,
            use=use,
            countries=countries,
            years=years,
            lines=line,
            measures=measures,
            threshold=threshold,
            ppp_year=ppp_year,
            csv=csv,
            progress=progress,
        )
    _conclude(result, csv, show_all, json)


def _conclude(result: "Diff", csv: Path | None, show_all: bool, json: bool) -> None:
    from pip_assets.cli.screens.diff import print_diff

    if json:
        print_json(result)
    else:
        print_diff(result, show_all)
        if csv:
            say(f"Wrote the rows to {csv}.")
    if any(finding.severity == "error" for finding in result.findings):
        raise typer.Exit(PARTIAL)


def _write(rows: "list[Estimate]", path: Path) -> None:
    from pip_assets.analysis.estimates import estimates_table
    from pip_assets.engine.results.fields import ESTIMATES, stata_variables
    from pip_assets.formats.export import write_table

    format = path.suffix.lower().removeprefix(".")
    table, variables = estimates_table(rows).to_arrow(), stata_variables(ESTIMATES)
    write_table(table, path.expanduser(), format, variables)  # type: ignore[arg-type]


def _print_csv(rows: "list[Estimate]") -> None:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        _write(rows, path := Path(folder, "estimates.csv"))
        sys.stdout.buffer.write(path.read_bytes())
        sys.stdout.buffer.flush()
