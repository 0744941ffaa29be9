"""The commands that take questions to a survey's provider, and bring the answers back."""

from collections import Counter
from itertools import groupby
from typing import Annotated

import typer

from pip_assets.cli.commands.datasets import shown
from pip_assets.cli.options import Json, ShowAll, workspace
from pip_assets.cli.printing import print_findings, print_json, print_list, print_table, say
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import counted

app = typer.Typer()

Apply = Annotated[bool, typer.Option("--apply", help="Write the changes. Without it, only show them.")]


@app.command("list")
def list_(
    ctx: typer.Context,
    dataset: Annotated[str | None, typer.Argument(metavar="[DATASET]", help="Only this dataset's.")] = None,
    status: Annotated[
        str | None, typer.Option(metavar="STATUS,...", help="Only open, proposed, answered or wontfix ones.")
    ] = None,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Show the questions, the most urgent first."""
    from pip_assets.ingest.questions.question_file import STATUSES, choice

    try:
        wanted = [choice("status", word, STATUSES) for word in status.split(",")] if status else STATUSES
    except ValueError as error:
        raise UsageError(f"--status: {error}") from None
    questions = [each for each in workspace(ctx).questions(dataset) if each["status"] in wanted]
    if json:
        return print_json(questions)
    for name, own in groupby(questions, lambda each: each["dataset"]):
        rows = [
            (each["id"], each["priority"], each["status"], each["label"], each["answer"] or _suggestion(each))
            for each in own
        ]
        print_table(("id", "priority", "status", "question", "answer"), rows, what=name, title=f"\n{name}")
    counts = Counter(each["status"] for each in questions)
    tally = ", ".join(f"{counts[each]:,} {each}" for each in STATUSES if counts[each])
    return say(f"\n{counted(len(questions), 'question')}{f': {tally}' if tally else ''}.")


@app.command()
def push(
    ctx: typer.Context,
    provider: Annotated[
        str | None, typer.Argument(metavar="[PROVIDER]", help="Only this provider, or this dataset's.")
    ] = None,
    apply: Apply = False,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Write each provider's workbook, and draft an email to go with it. Nothing is sent."""
    ws = workspace(ctx)
    result = ws.push_questions(provider, apply=apply)
    if json:
        return print_json(result)
    if not result.providers:
        return say("There is no dataset yet. `pip-assets dataset explore FILE` starts one.")
    for mailing in result.providers:
        title = f"{mailing.provider}: {counted(mailing.waiting, 'question')} waiting"
        rows = [(c.tab, c.id, c.change, c.label) for c in mailing.changes]
        print_table(
            ("tab", "id", "change", "question"), rows, what=f"changes for {mailing.provider}", title=title
        )
    outcomes = []
    for mailing in sorted(result.providers, key=lambda mailing: not mailing.changes):
        files = f"{shown(mailing.workbook, ws.root)} and {shown(mailing.email, ws.root)}"
        done = ("Wrote" if apply else "Would write") if mailing.changes else "Nothing has changed for"
        outcomes.append(f"{done} {files}.")
    print_list(outcomes, what="workbooks")
    if not apply and any(mailing.changes for mailing in result.providers):
        say("Nothing was written; add --apply to do that.")
    return None


@app.command()
def pull(
    ctx: typer.Context,
    workbooks: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORKBOOK]...", help="Files or providers; by default every workbook pushed."),
    ] = None,
    apply: Apply = False,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Bring back answer, status, who, when and the descriptive metadata, matched by id."""
    result = workspace(ctx).pull_answers(*workbooks or (), apply=apply)
    if json:
        return print_json(result)
    if result.changes:
        rows = [(c.dataset, c.id, c.column, c.old, c.new) for c in result.changes]
        print_table(("dataset", "id", "column", "old", "new"), rows, what="changes")
    print_findings(result.findings)
    changes = counted(len(result.changes), "change")
    if not result.changes:
        return say("There is nothing new to bring back.")
    return say(f"Made {changes}." if apply else f"{changes}. Nothing was written; add --apply to do that.")


def _suggestion(question: dict[str, str]) -> str:
    return f"Suggested: {question['suggested_answer']}" if question["suggested_answer"] else ""
