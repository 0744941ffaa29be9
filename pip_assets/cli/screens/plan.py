"""A plan for people: how much and why, then the values that changed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from pip_assets.cli.printing import ROWS_SHOWN, print_findings, print_table, say, say_rest
from pip_assets.engine.planning.plan import Plan
from pip_assets.model.nodes import Reason, Value
from pip_assets.model.wording import counted

_HASH = re.compile(r"[0-9a-fA-F]{16,}")


def print_plan(plan: Plan, show_all: bool) -> None:
    if plan.nodes:
        totals = Counter(
            (node.stage, code)
            for node in plan.nodes
            for code in dict.fromkeys(r.reason for r in node.reasons)
        )
        print_table(("stage", "reason", "nodes"), [(*key, count) for key, count in totals.items()])
        say()
    _print_blocks(list(_changes(plan)), show_all)
    _print_blocks([f"{r.survey_id} will be retired: {r.reason}" for r in plan.retirements], show_all)
    failures = dict.fromkeys(node.expected_failure for node in plan.nodes if node.expected_failure)
    _print_blocks([f"Expected to fail: {message}" for message in failures], show_all, "red")
    decided = [f"{each}{'' if each.status == 'in force' else f' ({each.status})'}" for each in plan.decisions]
    _print_blocks([f"Decision: {line}" for line in decided], show_all, "dim")
    print_findings(plan.warnings)
    if plan.nodes or plan.retirements:
        surveys = counted(len({node.survey_id for node in plan.nodes} - {""}), "survey")
        say(f"`pip-assets run` would build {counted(len(plan.nodes), 'node')} of {surveys}.")
    else:
        say("Nothing to do: everything selected is current.", "green")


def _changes(plan: Plan) -> Iterator[str]:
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
        yield "\n  ".join((heading, *lines)) if lines else f"{heading} (new)"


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


def _print_blocks(blocks: list[str], show_all: bool, style: str = "") -> None:
    shown = blocks if show_all else blocks[: ROWS_SHOWN // 2]
    if shown:
        say("\n".join(shown), style)
        say_rest(len(blocks) - len(shown))
        say()
