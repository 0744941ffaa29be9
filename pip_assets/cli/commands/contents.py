"""The commands that show what the store holds."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pip_assets.cli.options import Countries, Json, Release, ShowAll, ShowPassed, workspace
from pip_assets.cli.printing import print_json, print_list, print_table, progress_bar, say
from pip_assets.model.errors import UsageError
from pip_assets.model.outcomes import NODE_ENDS
from pip_assets.model.wording import counted, some_of

if TYPE_CHECKING:
    from pip_assets.inventories.run_log import StageAttempt

app = typer.Typer()
_NO_RUN = "No run has finished yet. Start one with `pip-assets run`."
_AMISS = ("invalid", "No", False)  # A row with such a cell is shown before the others.
_COLUMNS_SHOWN = {
    "acquisition": ("FileName", "Module", "data_available"),
    "validation": ("survey_id", "status", "pipeline_version", "date_validated"),
    "pip": ("pip_id", "survey_id", "status", "deflated"),
    "retired": ("pip_id", "survey_id", "reason", "retired_at"),
}


@app.command()
def inventory(
    ctx: typer.Context,
    kind: Annotated[
        Literal["acquisition", "validation", "pip", "retired"], typer.Argument(case_sensitive=False)
    ] = "pip",
    name: Annotated[str | None, typer.Option(help="An acquisition inventory's own name.")] = None,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """List the files acquired, the files validated, the current outputs or the retired ones."""
    table = workspace(ctx).inventory_rows(kind, name)
    if json:
        return print_json(table.rows)
    if not table.rows:
        return say(f"The {kind} inventory is empty.")
    columns = _COLUMNS_SHOWN[kind]
    rows = [[row[column] for column in columns] for row in table.rows]
    print_table(columns, rows, what="rows", ranks=[not any(cell in _AMISS for cell in row) for row in rows])
    return say(f"\n{counted(len(table.rows), 'row')}. --json gives all {len(table.schema)} columns.", "dim")


@app.command()
def findings(
    ctx: typer.Context,
    survey_id: Annotated[str | None, typer.Argument(help="One survey_id or pip_id.")] = None,
    show_all: ShowPassed = False,
    plausibility: Annotated[
        bool, typer.Option(help="Also compare each output with its neighbours, reading those that are new.")
    ] = True,
    json: Json = False,
) -> None:
    """Show what validation found and which outputs look wrong, with what to do about each."""
    from pip_assets.cli.screens.findings import print_report

    with progress_bar("plausibility") as progress:
        rows = workspace(ctx).finding_rows(survey_id, plausibility, progress).rows
    if json:
        print_json(rows)
    else:
        print_report(rows, show_all)


@app.command()
def controls(ctx: typer.Context, show_all: ShowAll = False, json: Json = False) -> None:
    """Show the latest run's quality controls."""
    latest = workspace(ctx).controls()
    if json:
        return print_json(latest)
    if not latest:
        return say(_NO_RUN)
    verdicts = {True: "passed", False: "failed", None: "inactive"}
    rows = [
        (
            c.control_id,
            verdicts[c.passed],
            c.success,
            c.failure,
            c.warning,
            *map(_share, (c.success_rate, c.threshold)),
        )
        for c in latest
    ]
    print_table(("control", "verdict", "success", "failure", "warning", "rate", "needed"), rows)
    for control in (control for control in latest if control.concerns):
        lines = [why if item in why else f"{item}: {why}" for item, why in control.concerns.items()]
        _print_list(control.control_id, lines)
    return None


@app.command()
def log(ctx: typer.Context, show_all: ShowAll = False, json: Json = False) -> None:
    """Show each stage's latest attempt, with its failures by error type and by country."""
    attempts = workspace(ctx).log()
    if json:
        return print_json(attempts)
    if not attempts:
        return say(_NO_RUN)
    rows = [
        (a.stage, a.started_at, a.outcome.replace("_", " "), *(a.counts.get(end) for end in NODE_ENDS))
        for a in attempts
    ]
    print_table(("stage", "started", "outcome", *NODE_ENDS), rows)
    for attempt in attempts:
        _print_attempt(attempt)
    return None


@app.command()
def export(
    ctx: typer.Context,
    pip_id: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PIP_ID]...", help="Outputs, as `inventory pip` lists them."),
    ] = None,
    countries: Countries = None,
    years: Annotated[
        list[str] | None,
        typer.Option(
            "--years", "--year", metavar="YEAR,...", help="Reporting years, such as 2005,2010-2015."
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every output.")] = False,
    release: Release = None,
    format: Annotated[
        Literal["dta", "parquet", "csv"] | None,
        typer.Option(case_sensitive=False, help="By default the ending of --out, or parquet."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder, or a file for one output. By default the current folder.")
    ] = None,
    json: Json = False,
) -> None:
    """Write outputs' records, a file for each, from the store or from a frozen release."""
    from pip_assets.surveys.request import names

    named, opened = names(pip_id or None, "PIP_ID"), workspace(ctx)
    if not (named or countries or years or release or everything):
        raise UsageError("Name what to export: some PIP_IDs, --countries, --years, --release or --all.")
    if named and len(named) == 1 and not (countries or years):
        with progress_bar("Writing records"):
            path = opened.export(named[0], format=format, out=out, release=release)
        if json:
            return print_json({"path": path, "files": [path]})
        return say(f"Wrote {path}. It holds household records, so keep it as safe as the store.")
    with progress_bar("Writing records") as progress:
        done = opened.export_many(
            named,
            countries=countries or None,
            years=years or None,
            release=release,
            format=format,
            out=out,
            progress=progress,
        )
    if json:
        return print_json(done)
    for what, listed in (("Withheld from releases", done.withheld), ("Left out, as failed", done.left_out)):
        if listed:
            say(f"{what}: {some_of(listed)}.", "yellow", stderr=True)
    files = counted(len(done.files), "file")
    return say(f"Wrote {files} of household records to {done.path}. Keep them as safe as the store.")


def _print_attempt(attempt: "StageAttempt") -> None:
    if any(attempt.classified.values()):
        say(f"\nValidation classified {_tally(attempt.classified)}.")
    if attempt.failures:
        totals = {"By error type": attempt.by_error_type, "By country": attempt.by_country}
        lines = [f"{title}: {_tally(counts)}" for title, counts in totals.items() if counts]
        _print_list(f"Failures in {attempt.stage}", [*lines, *(f.condition_msg for f in attempt.failures)])


def _print_list(title: str, lines: list[str]) -> None:
    print_list([f"  {line}" for line in lines], what=title.lower(), title=f"\n{title}")


def _tally(counts: dict[str, int]) -> str:
    return some_of((f"{count:,} {name}" for name, count in counts.items()), 15)


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"
