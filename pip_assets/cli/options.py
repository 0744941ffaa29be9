"""What the commands share. Nothing heavy is imported before a command needs it, so `--help` is quick."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from pip_assets.workspace import Workspace

FAILED, BAD_USAGE, PARTIAL, INTERRUPTED = 1, 2, 3, 130

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
ShowAll = Annotated[bool, typer.Option("--all", help="Show every row, however many.")]


def workspace(ctx: typer.Context) -> "Workspace":
    """The one that --workspace names."""
    from pip_assets.workspace import Workspace

    return Workspace(ctx.obj)


def exit_unless(passed: bool) -> None:
    if not passed:
        raise typer.Exit(FAILED)
