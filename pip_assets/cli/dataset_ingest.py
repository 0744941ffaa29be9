"""The dataset ingest command."""

from typing import Annotated

import typer

from pip_assets.cli.options import Json, workspace
from pip_assets.cli.printing import counted, print_findings, print_json, print_table, say

app = typer.Typer()


@app.command()
def ingest(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(help="The dataset, as in datasets/NAME.yml.")],
    json: Json = False,
) -> None:
    """Apply a dataset's crosswalk, making it a survey that `run` treats like any other."""
    result = workspace(ctx).ingest_dataset(name)
    if json:
        print_json(result)
        return
    facts = result.facts
    say(f"{result.survey_id}: {counted(facts.rows, f'{facts.row_unit} row')}")
    say(f"Columns: {', '.join(facts.columns)}")
    if facts.links:
        rows = [
            (table, "roster" if link.is_roster else "lookup", link.rows, link.orphans, link.unmatched)
            for table, link in facts.links.items()
        ]
        say()
        print_table(("table", "joined as", "rows", "orphans", "main rows without a match"), rows)
        say()
    print_findings(result.findings)
    done = "Ingested" if result.changed else "Unchanged since the last ingest"
    say(f"{done}. Next: `pip-assets dataset validate {name}`, then `pip-assets run`.", "green")
