"""The questions commands."""

import typer

app = typer.Typer()
