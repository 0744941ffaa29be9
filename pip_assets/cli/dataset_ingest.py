"""The dataset ingest command."""

import typer

app = typer.Typer()
