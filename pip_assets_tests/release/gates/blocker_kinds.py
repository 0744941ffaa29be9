"""Reads from the gates' source every kind of blocker that they can give."""

import ast
import inspect
from pathlib import Path
from typing import get_args, get_type_hints

import pip_assets
from pip_assets.inventories.invariants import INVARIANTS
from pip_assets.model import catalog
from pip_assets.model.release_check import Expected
from pip_assets.quality.plausibility.subject import DESCRIPTIONS
from pip_assets.release.gates.candidate import found
from pip_assets.release.gates.totals import gaps

PACKAGE = Path(pip_assets.__file__).parent
NEVER_BLOCK = {
    ("continuity", "withheld_total_moved"),  # A warning, given by the same call as a blocker.
    ("links", "surveys-validation"),  # An output without its validation is not current, so `not_built`.
}


def blocker_kinds(links):
    """Pairs of gate and code. `links` are those of any check."""
    elsewhere = _codes_from_elsewhere(links)
    kinds = set()
    for path in (PACKAGE / "release/gates").rglob("*.py"):
        for function in _nodes(ast.parse(path.read_text("utf-8")), ast.FunctionDef):
            for gate, code in _blocking_calls(function):
                if isinstance(gate, ast.Constant) and isinstance(code, ast.Constant):
                    kinds.add((gate.value, code.value))
                else:  # A KeyError here asks for a new entry below.
                    kinds |= elsewhere[f"{path.stem}.{function.name}"]
                    kinds |= _of(gate.value, _assigned(function, "code")) if _is_text(gate) else set()
    return kinds - NEVER_BLOCK


def _codes_from_elsewhere(links):
    """By the function that passes them on."""
    statuses = set(get_args(get_type_hints(Expected)["status"])) - {"built", "withheld", "failed"}
    return {
        "up_to_date.current": _of("current", _error_codes("sources", "ingest/source/dataset_source.py")),
        "up_to_date._unfinished": set(),
        "up_to_date.inventories": {
            ("keys" if each.name == "unique_keys" else "inventories", each.name) for each in INVARIANTS
        },
        "coverage.findings": _of("complete", statuses),
        "links.orphans": _of("links", {link.name for link in links if link.required}),
        "quality.plausibility": _of(
            "plausibility", {*DESCRIPTIONS, "not_screened", *_codes_in("quality.py")}
        ),
        "totals.gaps": _of(
            "complete", {*_error_codes("lineup", "steps", "analysis/world"), *_compared(gaps)}
        ),
        "totals.since": _of("continuity", (call.args[0].value for call in _calls("Loss", "analysis/world"))),
        "totals._moved": set(),
    }


def _of(gate, codes):
    return {(gate, code) for code in codes}


def _nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def _is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _blocking_calls(function):
    """The gate and code of each call of `found`, unless its severity is plainly not an error."""
    names = list(inspect.signature(found).parameters)
    for call in _nodes(function, ast.Call):
        assert not ast.unparse(call).startswith("partial(found"), "Call `found` itself, so that it is seen."
        if getattr(call.func, "id", "") == "found":
            given = dict(zip(names, call.args, strict=False)) | {k.arg: k.value for k in call.keywords}
            if getattr(given.get("severity"), "value", None) not in ("warning", "note"):
                yield given["gate"], given["code"]


def _assigned(tree, name):
    """The texts that a variable is given."""
    for each in _nodes(tree, ast.Assign):
        (target, *_), value = each.targets, each.value
        is_paired = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
        for variable, given in zip(target.elts, value.elts, strict=True) if is_paired else [(target, value)]:
            if getattr(variable, "id", "") == name:
                yield from (node.value for node in ast.walk(given) if _is_text(node))


def _codes_in(gate_file):
    return set(_assigned(ast.parse((PACKAGE / "release/gates" / gate_file).read_text("utf-8")), "code"))


def _compared(function):
    """The texts that a function compares something with."""
    comparisons = _nodes(ast.parse(inspect.getsource(function)), ast.Compare)
    return {node.value for each in comparisons for node in ast.walk(each) if _is_text(node)}


def _calls(name, *places):
    for place in (PACKAGE / each for each in places):
        for path in place.rglob("*.py") if place.is_dir() else [place]:
            calls = _nodes(ast.parse(path.read_text("utf-8")), ast.Call)
            yield from (call for call in calls if getattr(call.func, "id", "") == name)


def _error_codes(*places):
    """Of each `Finding("error", ...)` in these files and folders."""
    for call in _calls("Finding", *places):
        if ast.unparse(call).startswith("Finding('error'"):
            code = call.args[1]
            yield code.value if _is_text(code) else getattr(catalog, ast.unparse(code), ast.unparse(code))
