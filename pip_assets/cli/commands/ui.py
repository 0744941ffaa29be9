"""The commands for Dagster."""

from pathlib import Path
from typing import Annotated

import typer

from pip_assets.cli.options import Json, workspace
from pip_assets.cli.printing import print_json, say
from pip_assets.model.wording import counted

app = typer.Typer()
_SECONDS_BEFORE_SERVING = 10


@app.command()
def ui(
    ctx: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000,
    verbose: Annotated[bool, typer.Option("--verbose", help="Also print Dagster's routine log.")] = False,
    definitions: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="A Python file that adds your own assets to ours."),
    ] = None,
) -> None:
    """Serve Dagster's web UI and daemon on this workspace, for this machine only."""
    opened = workspace(ctx).project()
    from pip_assets.defs import serving

    serving.require_free(port)
    if not serving.catch_up_home(opened, _SECONDS_BEFORE_SERVING).cursor:
        say("Dagster has more of the store to catch up with. watch_sensor does that in the background.")
    say(f"Starting Dagster on http://{serving.HOST}:{port} for {opened.root}. Ctrl-C stops it.")
    serving.serve(opened, port, verbose, definitions)


@app.command("rebuild-dagster")
def rebuild_dagster(
    ctx: typer.Context,
    reset: Annotated[
        bool, typer.Option("--reset", help="First set a damaged SQLite history aside. Stop `ui` before.")
    ] = False,
    json: Json = False,
) -> None:
    """Restore Dagster's state from the store's manifest. Nothing is recomputed."""
    opened = workspace(ctx).project()
    from pip_assets.defs import home, serving

    set_aside = home.set_history_aside(opened.dagster_home) if reset else None
    restored = serving.catch_up_home(opened).materializations
    if json:
        print_json({"dagster_home": opened.dagster_home, "restored": restored, "set_aside": set_aside})
        return
    if set_aside:
        say(f"The earlier history is in {set_aside}.")
    done = f"Restored {counted(restored, 'asset partition')}" if restored else "Nothing was missing"
    say(f"{done} in {opened.dagster_home}.")
