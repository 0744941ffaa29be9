"""The command that records decisions."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from pip_assets.cli.options import Json, ShowAll, workspace
from pip_assets.cli.printing import print_json, print_table, say
from pip_assets.model.decisions import Decision
from pip_assets.model.errors import UsageError
from pip_assets.model.ids import parse_survey_id
from pip_assets.surveys.receipts import CLEANINGS

if TYPE_CHECKING:
    from pip_assets.workspace import Workspace

app = typer.Typer()
_NEXT = {
    "use": "`pip-assets run` builds from this version.",
    "admit": "The admission lapses if the file changes.",
    "withhold": "Later versions are withheld too, unless one is pinned with `use`.",
}


@app.command()
def decide(
    ctx: typer.Context,
    survey_id: Annotated[
        str | None, typer.Argument(help="A survey_id, or the pip_id of a built survey.")
    ] = None,
    decision: Annotated[
        str | None, typer.Argument(help="use (pin this version), admit (though invalid) or withhold.")
    ] = None,
    reason: Annotated[str, typer.Option(help="Why. It stays inside the team.")] = "",
    until: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="The day on which it ends."),
    ] = None,
    author: Annotated[str | None, typer.Option(help="By default your login name.")] = None,
    public_note: Annotated[str, typer.Option(help="What a release's public part says of why.")] = "",
    list_them: Annotated[bool, typer.Option("--list", help="Show the decisions.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the survey's decision back.")] = False,
    run: Annotated[bool, typer.Option("--run", help="Then build what it changes, as `run` does.")] = False,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Pin a survey's version, admit an invalid survey, or withhold one. It writes decisions.csv."""
    opened = workspace(ctx)
    if list_them:
        return print_json(opened.decisions()) if json else _print_decisions(opened.decisions())
    if survey_id is None or (decision is None and not undo):
        raise UsageError("Give a survey and a decision, as in `decide SURVEY_ID withhold`, or --list.")
    if run and json:
        raise UsageError("--json prints one document. Leave out --run, and give `run --json` afterwards.")
    done: Decision | list[Decision]
    if undo:
        done = opened.undo_decision(survey_id, decision)
    else:
        done = opened.decide(
            survey_id, str(decision), reason=reason, until=until, author=author, public_note=public_note
        )
    if json:
        print_json(done)
    elif isinstance(done, list):
        say("\n".join(f"Taken back: {each}" for each in done))
    else:
        say(str(done) if run and done.decision == "use" else f"{done} {_NEXT[done.decision]}")
        _warn_of_other_modules(opened, done)
    return _run(opened) if run else None


def _run(opened: "Workspace") -> None:
    from pip_assets.cli.screens.run import conclude, run_with_progress
    from pip_assets.surveys.request import Request

    conclude(run_with_progress(opened, Request(), json=False), json=False)


def _print_decisions(decisions: list[Decision]) -> None:
    if not decisions:
        return say("There is no decision yet.")
    rows = [
        (d.survey_id, d.decision, d.status, d.author, str(d.date or ""), str(d.until or ""), d.reason)
        for d in decisions
    ]
    headers = ("survey_id", "decision", "status", "author", "date", "until", "reason")
    # Those that need attention come first, then the latest.
    ranks = [(d.status == "in force", -at) for at, d in enumerate(decisions)]
    return print_table(headers, rows, what="decisions", ranks=ranks)


def _warn_of_other_modules(opened: "Workspace", made: Decision) -> None:
    if made.decision != "withhold":
        return
    project = opened.project()
    state = project.store.read()
    withheld = project.decisions(state).withheld(state)
    for other in map(parse_survey_id, CLEANINGS.of(state)):
        if other.key == made.survey.key and other.text not in withheld and other.module != made.survey.module:
            say(f"{other} is another module of the same survey, and stays in releases.", "yellow")
