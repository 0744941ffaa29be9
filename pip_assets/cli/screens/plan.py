"""A plan for people: how much and why, then the values that changed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from pip_assets.cli.printing import print_findings, print_list, print_table, say
from pip_assets.model.nodes import Reason, Value
from pip_assets.model.wording import counted
from pip_assets.runs.plan import Plan

_SHOWN, _INPUTS_SHOWN = 20, 8
_HASH = re.compile(r"[0-9a-fA-F]{16,}")


def print_plan(plan: Plan) -> None:
    if plan.nodes:
        totals = Counter(
            (node.stage, code)
            for node in plan.nodes
            for code in dict.fromkeys(r.reason for r in node.reasons)
        )
        print_table(
            ("stage", "reason", "nodes"), [(*key, count) for key, count in totals.items()], what="reasons"
        )
        say()
    print_list(list(_changes(plan)), _print_change, what="surveys and countries", most=_SHOWN)
    print_list([f"{r.survey_id} will be retired: {r.reason}" for r in plan.retirements], what="retirements")
    failures = dict.fromkeys(node.expected_failure for node in plan.nodes if node.expected_failure)
    print_list(list(failures), lambda text: say(f"Expected to fail: {text}", "red"), what="expected failures")
    decisions = sorted(plan.decisions, key=lambda each: each.status == "in force")
    decided = [f"{each}{'' if each.status == 'in force' else f' ({each.status})'}" for each in decisions]
    print_list(decided, lambda text: say(f"Decision: {text}", "dim"), what="decisions", is_minor=True)
    print_findings(plan.warnings, what="warnings")
    if plan.nodes or plan.retirements:
        say()
        surveys = counted(len({node.survey_id for node in plan.nodes} - {""}), "survey")
        say(f"`pip-assets run` would build {counted(len(plan.nodes), 'node')} of {surveys}.")
    else:
        say("Nothing to do: everything selected is current.", "green")


def _changes(plan: Plan) -> Iterator[tuple[str, list[str]]]:
    """A block for each survey. Being new needs no detail."""
    stages: defaultdict[str, dict[str, None]] = defaultdict(dict)
    details: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for node in plan.nodes:
        stages[name := node.survey_id or node.entity_id][node.stage] = None
        follows = bool(details[name])  # Then it goes without saying that later stages follow.
        told = (r for r in node.reasons if not (follows and r.reason == "upstream_output_changed"))
        details[name] |= {describe(reason): None for reason in told if reason.reason != "new_entity"}
    for name, lines in sorted(details.items(), key=lambda item: not item[1]):
        heading = f"{name}: {', '.join(stages[name])}"
        yield heading if lines else f"{heading} (new)", list(lines)


def _print_change(change: tuple[str, list[str]]) -> None:
    say(change[0])
    print_list([f"  {line}" for line in change[1]], what="inputs", most=_INPUTS_SHOWN)


def describe(reason: Reason) -> str:
    if reason.old is None and reason.new is None:
        return f"{reason.reason.replace('_', ' ')}: {reason.input}"
    # Four decimals, or as many as it takes to tell the two apart.
    digits = next((n for n in range(4, 17) if _value(reason.old, n) != _value(reason.new, n)), 4)
    return f"{reason.input}: {_value(reason.old, digits)} -> {_value(reason.new, digits)}"


def _value(value: Value, digits: int) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value.is_integer() and value >= 10_000 else f"{value:.{digits}f}"
    if isinstance(value, str) and _HASH.fullmatch(value):
        return value[: 2 * digits]
    return "absent" if value is None else str(value)
