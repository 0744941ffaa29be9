"""The `dataset` commands, which bring in a survey of one's own."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from pip_assets.cli.options import Json, ShowAll, ShowPassed, exit_unless, workspace
from pip_assets.cli.printing import print_findings, print_json, print_list, print_table, progress_bar, say
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import counted, some_of

app = typer.Typer()

Name = Annotated[str, typer.Argument(metavar="NAME", help="The dataset, as in datasets/NAME.yml.")]
_READING = "How to read the files"
_MAX_CELL, _MOST_NAMES = 60, 40


def _reading(metavar: str, help: str) -> object:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=_READING)


@app.command()
def explore(
    ctx: typer.Context,
    sources: Annotated[
        list[str], typer.Argument(metavar="FILE_OR_URL...", help="The main file, then any to join to it.")
    ],
    name: Annotated[str | None, typer.Option(help="The dataset's name; by default the file's.")] = None,
    provider: Annotated[str | None, typer.Option(help="Whose workbook gets the questions.")] = None,
    holding: Annotated[
        bool, typer.Option("--holding", help="Register it as held, not to be ingested yet, and ask nothing.")
    ] = False,
    note: Annotated[str, typer.Option(help="A remark on a holding, which its provider sees.")] = "",
    format: Annotated[str | None, _reading("KIND", "dta, sav, sas7bdat, csv, xlsx, parquet or fwf.")] = None,
    sheet: Annotated[str | None, _reading("TITLE", "The sheet of a workbook.")] = None,
    delimiter: Annotated[str | None, _reading("CHAR", "What separates a CSV's cells.")] = None,
    decimal: Annotated[str | None, _reading("MARK", "The decimal mark: . or ,")] = None,
    encoding: Annotated[str | None, _reading("NAME", "Such as windows-1252.")] = None,
    skip_rows: Annotated[int | None, _reading("N", "Rows above the table.")] = None,
    missing_values: Annotated[str, _reading("CODE,...", "Codes that mean missing in every column.")] = "",
    col_names: Annotated[str, _reading("NAME,...", "A name for each column.")] = "",
    fwf_widths: Annotated[str, _reading("N,...", "The widths of a fixed-width file's columns.")] = "",
    fwf_col_names: Annotated[str, _reading("NAME,...", "A name for each width.")] = "",
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Write a delivery's codebook, and turn what it cannot tell into questions."""
    from pip_assets.config.dataset_parts import Reading
    from pip_assets.ingest.codebook.page import field_text, table_facts, values_text

    if note and not holding:
        raise UsageError("--note is a remark on a holding. Add --holding, or leave it out.")
    ws = workspace(ctx)
    reading = {key: value for key, value in ctx.params.items() if key in Reading.model_fields}
    reading["fwf_widths"] = fwf_widths.replace(" ", ",")
    reading |= {
        key: _items(reading[key]) for key in ("missing_values", "col_names", "fwf_widths", "fwf_col_names")
    }
    with progress_bar("Exploring"):
        result = ws.explore_dataset(
            *sources, name=name, provider=provider, holding=holding, note=note, **reading
        )
    if json:
        return print_json(result)
    for table in result.profile.tables:
        print_list(list(table_facts(table)), what=f"facts of {table.file}", title=table.file)
        rows = [(c.name, c.type, c.missing, field_text(c), _short(values_text(c))) for c in table.columns]
        ranks = [not field_text(column) for column in table.columns]
        headers = ("column", "type", "missing", "field", "values")
        print_table(headers, rows, what=f"columns of {table.file}", title="", ranks=ranks)
    say()
    dataset = result.profile.dataset
    say(f"Wrote {shown(result.page, ws.root)}, which is safe to mail.")
    if holding:
        return say(f"Registered {dataset} as a holding.")
    raised = counted(len(result.new_questions), "new question")
    say(f"Raised {raised}: `pip-assets questions list {dataset}`.")
    return say(f"Next: `pip-assets dataset scaffold {dataset}`.")


@app.command()
def scaffold(
    ctx: typer.Context,
    name: Name,
    survey_id: Annotated[str | None, typer.Option(metavar="ID", help="The survey that it becomes.")] = None,
    json: Json = False,
) -> None:
    """Write the dataset file from the codebook and the answers so far. Edits are never overwritten."""
    ws = workspace(ctx)
    result = ws.scaffold_dataset(name, survey_id=survey_id)
    if json:
        return print_json(result)
    file = shown(result.file, ws.root)
    outcomes = {
        "written": f"Wrote {file}.",
        "unchanged": f"{file} is up to date.",
        "kept": f"Kept your edits to {file}. A fresh draft is in {shown(result.draft, ws.root)}.",
    }
    say(outcomes[result.outcome])
    if result.filled:
        say(f"Filled in: {', '.join(f'{key} ({value})' for key, value in result.filled.items())}.")
    if result.unplaced and result.outcome != "kept":
        say(f"Not placed, so left out: {some_of(result.unplaced, _MOST_NAMES)}", "yellow")
    for question in result.questions:
        say(question, "yellow")
    if result.todo:
        say(f"Still TODO: {', '.join(result.todo)}", "yellow")
    first = "decide those, then " if result.todo or result.questions else ""
    return say(f"Next: {first}`pip-assets dataset ingest {result.dataset}`.")


@app.command()
def ingest(ctx: typer.Context, name: Name, show_all: ShowAll = False, json: Json = False) -> None:
    """Apply a dataset's crosswalk, making it a survey that `run` treats like any other."""
    with progress_bar("Ingesting"):
        result = workspace(ctx).ingest_dataset(name)
    if json:
        print_json(result)
        return
    facts = result.facts
    say(f"{result.survey_id}: {counted(facts.rows, f'{facts.row_unit} row')}")
    say(f"Columns: {some_of(facts.columns, _MOST_NAMES)}")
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


@app.command()
def validate(
    ctx: typer.Context,
    name: Name,
    show_all: ShowPassed = False,
    json: Json = False,
) -> None:
    """Check keys, nulls, ranges, types, links and blockers. What is wrong becomes a proposed question."""
    from msgspec.structs import replace

    from pip_assets.ingest.doubts.doubt import OPEN_QUESTION

    ws = workspace(ctx)
    with progress_bar("Validating"):
        result = ws.validate_dataset(name)
    if json:
        print_json(result)
    else:
        findings = (each for each in result.findings if show_all or each.severity != "success")
        print_findings(replace(each, message=each.message or each.description) for each in findings)
        counts = Counter(finding.severity for finding in result.findings)
        errors, warnings = counted(counts["error"], "error"), counted(counts["warning"], "warning")
        passes = counted(counts["success"], "check")
        say(
            f"{result.dataset} is {'valid' if result.valid else 'not valid'}: "
            f"{errors}, {warnings}, {passes} passed. See {shown(result.report, ws.root)}.",
            "green" if result.valid else "red",
        )
        if result.new_questions:
            say(f"Proposed {counted(len(result.new_questions), 'question')}: `pip-assets questions push`.")
        if any(each.code == OPEN_QUESTION and each.severity == "error" for each in result.findings):
            say(f"Answer in datasets/{result.dataset}.yml. Until then, `run` does not take the dataset.")
        elif not result.valid:
            say("Correct the delivery or the dataset file, or mark a question wontfix to accept its finding.")
        if result.shared_fields:
            say(f"The shared dictionary gained {', '.join(result.shared_fields)}.")
    exit_unless(result.valid)


@app.command()
def status(
    ctx: typer.Context,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Only this dataset.")] = None,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Show each dataset's stage, open questions and next step."""
    statuses = workspace(ctx).dataset_status(name)
    if json:
        return print_json(statuses)
    if not statuses:
        return say("There is no dataset yet. `pip-assets dataset explore FILE` starts one.")
    rows = []
    for s in statuses:
        stage = "holding" if s.holding and not s.next else s.stage
        rows.append((s.dataset, s.provider, stage, s.outcome, s.open_questions, s.open_blockers, s.next))
    headers = ("dataset", "provider", "stage", "outcome", "questions", "blockers", "next")
    return print_table(
        headers, rows, what="datasets", ranks=[(-s.open_blockers, not s.next) for s in statuses]
    )


def shown(path: Path, root: Path) -> str:
    return path.relative_to(root).as_posix()


def _items(text: str) -> list[str]:
    return [item.strip() for item in re.split("[,;]", text) if item.strip()]


def _short(text: str) -> str:
    return text if len(text) <= _MAX_CELL else f"{text[: _MAX_CELL - 3]}..."
