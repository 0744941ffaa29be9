"""The config commands."""

import typer

app = typer.Typer()
