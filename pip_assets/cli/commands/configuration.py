"""The config commands."""

from enum import StrEnum
from typing import Annotated

import typer
from msgspec.structs import asdict

from pip_assets.cli.options import BAD_USAGE, Json, ShowAll, workspace
from pip_assets.cli.printing import print_findings, print_json, say
from pip_assets.model.wording import counted

app = typer.Typer()


class Kind(StrEnum):
    workspace = "workspace"
    dataset = "dataset"


@app.command()
def check(
    ctx: typer.Context,
    dataset: Annotated[str | None, typer.Argument(help="Only this dataset's file; by default all.")] = None,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Check pip-assets.yml and the dataset files, and those against their deliveries' headers."""
    result = workspace(ctx).check_config(dataset)
    if json:
        parts = ("file", "line", "key", "severity", "code", "message")
        findings = [{part: getattr(finding, part) for part in parts} for finding in result.findings]
        print_json(asdict(result) | {"findings": findings})
    else:
        print_findings(result.findings)
        if result.tier2_skipped:
            say(f"Headers not checked. {result.tier2_skipped}", "dim")
        severities = [finding.severity for finding in result.findings]
        counts = ", ".join(counted(severities.count(each), each) for each in ("error", "warning"))
        verdict, style = ("Valid", "green") if result.valid else ("Not valid", "red")
        say(f"Checked {result.dataset_name or 'everything'} in {result.config_dir}", "dim")
        say(f"{verdict} ({result.tier}): {counts}.", style)
    if not result.valid:
        raise typer.Exit(BAD_USAGE)


@app.command()
def schema(kind: Annotated[Kind, typer.Argument(help="Which file's schema.")] = Kind.workspace) -> None:
    """Print the JSON Schema of pip-assets.yml or of a dataset file, for an editor."""
    from pip_assets.config.schemas import json_schema

    print_json(json_schema(kind.value))
