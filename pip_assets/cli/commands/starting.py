"""The commands that make a workspace."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from pip_assets.cli.options import Json
from pip_assets.cli.printing import print_json, say

app = typer.Typer()
DEMO_FOLDER = "pip-assets-demo"
Directory = Annotated[Path | None, typer.Argument(metavar="[DIR]", show_default=False)]


@app.command()
def demo(ctx: typer.Context, directory: Directory = None, json: Json = False) -> None:
    """Make a small synthetic workspace, by default in pip-assets-demo, run it, and write its report."""
    from pip_assets.cli.commands.report import say_where
    from pip_assets.cli.screens.run import as_document, exit_for, print_summary, run_with_progress
    from pip_assets.demo.generate import write_demo
    from pip_assets.surveys.request import Request
    from pip_assets.workspace import Workspace

    root = write_demo(directory or ctx.obj or DEMO_FOLDER)
    if not json:
        say(f"The demo is in {root}. Its countries and surveys are synthetic.\n")
    result = run_with_progress(Workspace(root), Request(), json)
    if not json:
        print_summary(result)
    path, check = (None, None) if result.outcome == "failed" else Workspace(root).check_and_report()
    if json:
        print_json({**as_document(result), "workspace": root, "report": path})
    elif path and check:
        built = [node.entity_id for node in result.nodes if node.stage == "deflate"]
        _suggest(root, min(built, default="PIP_ID"))
        say()
        say_where(path, check)
    exit_for(result)


@app.command()
def init(ctx: typer.Context, directory: Directory = None, json: Json = False) -> None:
    """Make an empty workspace, by default in the current folder."""
    from pip_assets.workspace.creating import create_workspace

    root = create_workspace(directory or ctx.obj)
    if json:
        return print_json({"workspace": root})
    return say(
        f"Made a workspace in {root}.\n\n"
        "  1. Set the release in pip-assets.yml.\n"
        "  2. Put the .dta files in surveys/, or name your own source there.\n"
        "  3. Put the pfw, cpi, ppp and pop tables in auxiliary/.\n"
        f"  4. Run: {_command(root)} run\n\n"
        f"A survey of your own needs no tables. Start with: {_command(root)} dataset explore FILE"
    )


def _suggest(root: Path, pip_id: str) -> None:
    steps = {
        "estimates": "Means, Ginis and poverty rates",
        "totals": "The number of poor in each region and the world",
        f"explain {pip_id}": "The way from one raw file to its PPP mean",
        "findings": "Why one survey is invalid",
        f"what-if --auxiliary {_typed([_short(root / 'revision')])}": "What a revised CPI table would change",
        "ui": "The asset graph in Dagster",
    }
    say("\nTry next:", "bold")
    for command, purpose in steps.items():
        say(f"  # {purpose}", "dim")
        say(f"  {_command(root)} {command}")


def _command(root: Path) -> str:
    """As it can be typed here, where the environment may not be on the PATH."""
    script = shutil.which("pip-assets", path=str(Path(sys.executable).parent))
    words = ["pip-assets"] if shutil.which("pip-assets") or not script else [_short(Path(script))]
    if root != Path.cwd():
        words += ["--workspace", _short(root)]
    return _typed(words)


def _typed(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
