"""The command that sets our figures beside another system's."""

from pathlib import Path
from typing import Annotated

import typer

from pip_assets.cli.options import Json, Release, ShowAll, exit_unless, workspace
from pip_assets.cli.printing import print_findings, print_json, progress_bar, say

app = typer.Typer()


@app.command()
def compare(
    ctx: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="Survey means, or a reply of /pip or /pip-grp, as .csv, .csv.gz, .xlsx, .dta or .parquet.",
        ),
    ],
    release: Release = None,
    tolerance: Annotated[
        float,
        typer.Option(
            metavar="X", help="How far figures may differ: a share of their size, or for rates of 1."
        ),
    ] = 1e-6,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page to sign, as .html.")] = None,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Set our figures beside a table in PIP's column names. It exits with 1 if any differ."""
    from pip_assets.cli.screens.agreement import print_agreement

    with progress_bar("Comparing") as progress:
        found = workspace(ctx).compare(file, release=release, tolerance=tolerance, out=out, progress=progress)
    if json:
        print_json(
            {name: getattr(found, name) for name in ("matched", "differing", "only_ours", "only_theirs")}
        )
    else:
        print_agreement(found)
        if out:
            say(f"Wrote {out}.")
    print_findings(found.findings, stderr=True)
    exit_unless(found.agrees)
