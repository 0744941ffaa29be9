"""The `pip-assets` command: its parts, and what each error means for the exit status."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from pip_assets.cli.commands import (
    agreement,
    configuration,
    contents,
    datasets,
    deciding,
    figures,
    profile,
    questions,
    releases,
    report,
    running,
    scenario,
    serve,
    starting,
    store,
    ui,
    world,
)
from pip_assets.cli.options import BAD_USAGE, FAILED
from pip_assets.cli.printing import PRINTS_JSON, print_json, print_list, say
from pip_assets.cli.screenful import two_screens
from pip_assets.engine.execution.garbage_collection import collect_garbage_rarely
from pip_assets.formats.file_errors import as_file_error
from pip_assets.model.errors import PipAssetsError, UsageError


class _Commands(TyperGroup):
    """Typer would show a flag as `--json <bool>`, as if it took a value."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        commands: list[Any] = [self]
        for command in commands:
            commands += getattr(command, "commands", {}).values()
            for option in command.get_params(typer.Context(command)):
                if getattr(option, "is_bool_flag", False):
                    option.metavar = ""


# A traceback with its local variables could show household records.
app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for commands in (
    starting,
    running,
    deciding,
    contents,
    figures,
    profile,
    world,
    scenario,
    agreement,
    report,
    ui,
):
    app.add_typer(commands.app)
app.add_typer(serve.app)
app.add_typer(store.app, name="store", help="Verify, tidy or probe the store.", no_args_is_help=True)
app.add_typer(configuration.app, name="config", help="Check the configuration.", no_args_is_help=True)
app.add_typer(datasets.app, name="dataset", help="Bring in a survey of your own.", no_args_is_help=True)
app.add_typer(
    questions.app, name="questions", help="Questions for a survey's provider.", no_args_is_help=True
)
app.add_typer(
    releases.app, name="release", help="Check, freeze, promote and publish releases.", no_args_is_help=True
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"pip-assets {version('pip-assets')}")
        raise typer.Exit


@app.callback()
def _choose_workspace(
    ctx: typer.Context,
    workspace: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The folder with pip-assets.yml. By default PIP_ASSETS_WORKSPACE, or the current folder.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Household surveys to comparable welfare in PPP dollars. Start with `pip-assets demo`.

    Exit status: 0 success or no work, 1 failed, 2 bad usage or configuration, 3 partial.
    """
    ctx.obj = workspace


def main(arguments: list[str] | None = None) -> NoReturn:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A Windows pipe cannot take every character.
    _spare_address_space()
    collect_garbage_rarely()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Looking for them reads every package's metadata.
    PRINTS_JSON.set("--json" in arguments)
    with two_screens():
        try:
            with as_file_error(), _as_memory_error():
                app(_workspace_first(arguments), prog_name="pip-assets")
        except PipAssetsError as error:
            _print_error(error)
            sys.exit(BAD_USAGE if isinstance(error, UsageError) else FAILED)
    sys.exit(0)


def _print_error(error: PipAssetsError) -> None:
    """An error may list a fault on each line. Its first and last lines say what is wrong and what to do."""
    show, lines = partial(say, style="red", stderr=True), str(error).split("\n")
    show(lines[0])
    print_list(lines[1:-1], show, what="lines", advice="--json gives the whole message.", stderr=True)
    if len(lines) > 1:
        show(lines[-1])
    if PRINTS_JSON.get():
        print_json({"outcome": "failed", "error_type": error.error_type, "message": str(error)})


@contextmanager
def _as_memory_error() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise PipAssetsError(
            "Memory ran out, and nothing is damaged. Set memory_gb in pip-assets.yml to less than this "
            "machine has free, then try again.",
            "out_of_memory",
        ) from None


def _spare_address_space() -> None:
    """Arrow's own allocator reserves large ranges, and so fails under `ulimit -v` with memory to spare."""
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def _workspace_first(arguments: list[str]) -> list[str]:
    """People also type --workspace after the command."""
    for start, argument in enumerate(arguments):
        end = start + (2 if argument == "--workspace" else 1)
        if argument.partition("=")[0] == "--workspace" and end <= len(arguments):
            return [*arguments[start:end], *arguments[:start], *arguments[end:]]
    return arguments
