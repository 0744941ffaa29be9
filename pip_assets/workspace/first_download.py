"""Asks before the first download from Datalibweb, and before a name that may be mistyped is created."""

import sys

from pip_assets.model.errors import CancelledError, StoreError
from pip_assets.model.outcomes import Problem, RunResult
from pip_assets.model.wording import visible
from pip_assets.runs.outcomes import Tally
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import held_in
from pip_assets.surveys.request import Request


def refusal(project: Project, request: Request) -> RunResult | None:
    """The failed result to give where nobody can be asked, or None to go on."""
    stages = tuple(step.name for step in request.selected(project))
    name = request.inventory or project.settings.inventory
    is_remote = project.settings.source.type == "datalibweb"
    if "acquire" not in stages or not (is_remote or name != project.settings.inventory):
        return None
    project.require_release()
    _ = project.source  # A missing token is a set-up error, which comes before any question.
    try:
        if held_in(project.store.read(), name):
            return None
    except StoreError:
        return None  # The run reports it.
    absent = f"There is no acquisition inventory {name} yet."
    if is_remote and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        narrowed = request.surveys is not None or request.countries is not None
        _ask(f"{absent} Creating it downloads every survey {'selected' if narrowed else 'in the catalog'}.")
        return None
    tally = Tally(project.steps, stages, unfinished=stages)
    how = "To start the first download," if is_remote else "Check its spelling. To create it,"
    message = f"{absent} {how} use `acquire --create-inventory` (create_inventory=True)."
    tally.fail("acquire", "inventory_load", Problem("inventory_missing", message))
    return tally.result()


def _ask(situation: str) -> None:
    print(visible(situation), file=sys.stderr)
    while True:
        print("[D]ownload or [A]bort? ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if line.strip().lower() in ("d", "download"):
            return
        if not line or line.strip().lower() in ("a", "abort"):
            raise CancelledError("Aborted. Nothing was downloaded.")
