"""Runs a request at the terminal, and says how it ended."""

import sys
from collections import Counter
from contextlib import AbstractContextManager, nullcontext

import typer

from pip_assets.auxiliary.tables import NO_PPP_TABLE
from pip_assets.cli.options import FAILED, INTERRUPTED, PARTIAL
from pip_assets.cli.printing import print_findings, print_json, print_list, print_table, say
from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.model.outcomes import NODE_ENDS, RunResult
from pip_assets.runs.warnings import RETIRED
from pip_assets.surveys.request import Request
from pip_assets.workspace import Workspace
from pip_assets.workspace.verbose import Verbose

_SHOWN = 10
_FIRST = (RETIRED, "mean_off", "unit_errors", "surveys_withheld", "outputs_flagged")  # Never cut off.
_CLOSING = {
    "success": ("Done.", "green"),
    "no_work": ("Nothing to do: everything selected is current.", "green"),
    "partial": ("Partly done. Mend the causes above and run again; finished work is kept.", "yellow"),
    "failed": ("The run failed. Mend the causes above and run again; finished work is kept.", "red"),
}


def run_with_progress(
    workspace: Workspace, request: Request, json: bool, create_inventory: bool = True, verbose: bool = False
) -> RunResult:
    watching: AbstractContextManager[Observer | None] = nullcontext(Verbose() if verbose else None)
    if sys.stderr.isatty() and not (json or verbose):
        from pip_assets.cli.screens.progress import progress_bars

        watching = progress_bars()
    try:
        with watching as observer:
            return workspace.execute(request, observer, create_inventory=create_inventory)
    except KeyboardInterrupt:
        say("Interrupted. Finished work is kept, and the next run goes on from it.", "yellow", stderr=True)
        raise typer.Exit(INTERRUPTED) from None


def conclude(result: RunResult, json: bool) -> None:
    if json:
        print_json(as_document(result))
    else:
        print_summary(result)
    exit_for(result)


def exit_for(result: RunResult) -> None:
    raise typer.Exit({"failed": FAILED, "partial": PARTIAL}.get(result.outcome, 0))


def as_document(result: RunResult) -> dict[str, object]:
    """Without the nodes, of which there are several for each survey."""
    return {name: getattr(result, name) for name in result.__struct_fields__ if name != "nodes"}


def print_summary(result: RunResult) -> None:
    rows = [
        (stage, ended.outcome.replace("_", " "), *(ended.counts[end] for end in NODE_ENDS))
        for stage, ended in result.stages.items()
        if ended.reason != "disabled"
    ]
    print_table(("stage", "outcome", *NODE_ENDS), rows)
    say()
    _print_skips(result)
    warnings = sorted(result.warnings, key=lambda warning: not warning.code.startswith(_FIRST))
    print_findings(warnings, what="warnings", most=_SHOWN)
    if result.log.message:
        say(f"The run's log was not written. {result.log.message}", "yellow")
    if below := [control.control_id for control in result.controls if control.passed is False]:
        say(f"Below their thresholds: {', '.join(below)}. See `pip-assets controls`.", "yellow")
    _print_failures(result)
    only_retired = result.outcome == "no_work" and any(w.code == RETIRED for w in result.warnings)
    say(*(("Nothing was built.", "yellow") if only_retired else _CLOSING[result.outcome]))


def _print_skips(result: RunResult) -> None:
    skipped = {
        node.survey_id or node.entity_id: node.code
        for node in reversed(result.nodes)
        if node.end == "skipped"
    }
    if reasons := Counter(skipped.values()).most_common():
        say(f"Skipped: {', '.join(f'{count:,} {code}'.replace('_', ' ') for code, count in reasons)}.")
    if NO_PPP_TABLE in skipped.values():
        say("Lines in local currency need no table: try `pip-assets estimates --line-lcu X --se`.")


def _print_failures(result: RunResult) -> None:
    # One cause can fail every country's line-up.
    failures = list({(each.survey_id, each.condition_msg): each for each in result.failures}.values())
    texts = [
        f.condition_msg if (f.survey_id or "") in f.condition_msg else f"{f.survey_id}: {f.condition_msg}"
        for f in failures
    ]
    advice = "See `pip-assets log`."
    print_list(texts, lambda text: say(text, "red"), what="failures", most=_SHOWN, advice=advice)
