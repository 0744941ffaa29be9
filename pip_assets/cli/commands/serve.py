"""The command for PIP's API."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pip_assets.cli.options import workspace
from pip_assets.cli.printing import say
from pip_assets.model.wording import counted

app = typer.Typer()
_THIS_MACHINE = "127.0.0.1"


@app.command()
def serve(
    ctx: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Argument(
            help="A published folder, or one release. By default the workspace's releases.",
            show_default=False,
        ),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 takes a free one.")] = 8080,
    host: Annotated[str, typer.Option(help="The address to listen on. There is no login.")] = _THIS_MACHINE,
) -> None:
    """Answer PIP's API from the public part of frozen releases, for pipr, Stata's pip or a browser."""
    from pip_assets.api import serving
    from pip_assets.api.app import PREFIX
    from pip_assets.api.catalog import Catalog
    from pip_assets.api.parameters import Parameters
    from pip_assets.config.loading import FILE_NAME

    folder = folder and folder.expanduser().resolve()
    if folder and not (folder / FILE_NAME).is_file():
        catalog = Catalog(folder)
    else:
        ctx.obj = folder or ctx.obj
        project = workspace(ctx).project()
        catalog = Catalog(project.known_releases.path, project.settings.estimates.min_households)
    listing = catalog.require_any()
    with serving.listen(host, port) as listening:
        catalog.open(default := listing.chosen(Parameters(())))
        address = f"http://{f'[{host}]' if ':' in host else host}:{listening.getsockname()[1]}"
        releases = counted(len(listing.versions), "release")
        say(f"Serving {releases} at {address}{PREFIX}/, by default {default.version}.")
        if listing.latest not in (None, default.name):
            say(f"warning: latest.txt names {listing.latest}, which is not served.", "yellow", stderr=True)
        if host not in (_THIS_MACHINE, "localhost", "::1"):
            say(
                "warning: Whoever can reach this port can read every release in the folder.",
                "yellow",
                stderr=True,
            )
        say(f"Open {address}/ for examples. Ctrl-C stops it.")
        with suppress(KeyboardInterrupt):
            serving.server(catalog).run([listening])
