"""Commands for estimates and their changes."""

import typer

app = typer.Typer()
