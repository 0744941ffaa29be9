"""What the commands share. Nothing heavy is imported before a command needs it, so `--help` is quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pip_assets.cli.screenful import take_show_all

if TYPE_CHECKING:
    from pip_assets.workspace import Workspace

FAILED, BAD_USAGE, PARTIAL, INTERRUPTED = 1, 2, 3, 130

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
ShowAll = Annotated[bool, typer.Option("--all", callback=take_show_all, help="Show every row, however many.")]
ShowPassed = Annotated[
    bool,
    typer.Option("--all", callback=take_show_all, help="Show every row, and the checks that passed too."),
]
Countries = Annotated[
    list[str] | None,
    typer.Option(
        "--countries", "--country", metavar="ISO3,...", help="Only these countries, or regions such as SSA."
    ),
]
Years = Annotated[
    list[str] | None,
    typer.Option("--years", "--year", metavar="YEAR,...", help="Reporting years, such as 2005,2010-2015."),
]
Lines = Annotated[
    list[float] | None,
    typer.Option("--line", metavar="X", help="A poverty line in PPP dollars a day. Repeat it for several."),
]
LinesLcu = Annotated[
    list[float] | None, typer.Option(metavar="X", help="A line in local currency per person per year.")
]
LineColumns = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A column of lines, whose units a dataset gives in `poverty_line`."),
]
LinesRelative = Annotated[
    list[float] | None, typer.Option(metavar="X", help="A line at this share of the median, such as 0.6.")
]
Of = Annotated[str | None, typer.Option(metavar="median|mean", help="What --line-relative is a share of.")]
Release = Annotated[str | None, typer.Option(metavar="NAME", help="A frozen release, or latest.")]
_PREPARED = "In place of pip-assets.yml's settings"
ReleaseDate = Annotated[
    str | None,
    typer.Option(
        "--release",
        metavar="YYYYMMDD",
        help="The date of the release being prepared.",
        rich_help_panel=_PREPARED,
    ),
]
Identity = Annotated[
    str | None,
    typer.Option(metavar="PROD|INT|TEST", help="What that release is for.", rich_help_panel=_PREPARED),
]
Out = Annotated[Path | None, typer.Option(metavar="FILE", help="Write .csv, .dta or .parquet.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV and nothing else.")]


def workspace(ctx: typer.Context) -> "Workspace":
    """The one that --workspace names."""
    from pip_assets.workspace import Workspace

    return Workspace(ctx.obj, release=ctx.params.get("release_date"), identity=ctx.params.get("identity"))


def exit_unless(passed: bool) -> None:
    if not passed:
        raise typer.Exit(FAILED)
