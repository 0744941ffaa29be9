"""The commands for Dagster."""

import typer

app = typer.Typer()
