"""The report command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pip_assets.cli.options import Json, workspace
from pip_assets.cli.printing import print_json, say
from pip_assets.model.wording import counted

if TYPE_CHECKING:
    from pip_assets.model.release_check import ReleaseCheck

app = typer.Typer()
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Where to write it. By default report.html in the workspace."),
]


@app.command()
def report(ctx: typer.Context, out: Out = None, json: Json = False) -> None:
    """Write one offline HTML page: whether the release can go, its coverage, trends and changes."""
    path, check = workspace(ctx).check_and_report(out)
    if json:
        return print_json({"path": path, "release": check.release, "passed": check.passed})
    return say_where(path, check)


def say_where(path: Path, check: "ReleaseCheck") -> None:
    from pip_assets.report.findings import is_out_of_date

    if check.passed:
        say(f"Release {check.release} can go.", "green")
    elif is_out_of_date(check):
        say(
            "The report is out of date, as inputs have changed. Run `pip-assets run`, then write it again.",
            "yellow",
        )
    else:
        say(f"Release {check.release} is blocked by {counted(len(check.blocking), 'finding')}.", "yellow")
    say(f"Open the report in a browser: {path}", "bold")
