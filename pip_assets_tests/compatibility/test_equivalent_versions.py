"""The proof behind each equivalent version.

Workspaces that earlier code built are built again. Every output must be the one that was stored, and the
rebuild must run every statement of the rules, so that no changed rule can go untried.
"""

import ast
import json
import shutil
import sys
import threading
from pathlib import Path

import msgspec
import pytest

from pip_assets import Workspace
from pip_assets.code_versions import hashing as code_versions
from pip_assets.code_versions.equivalent import EQUIVALENT
from pip_assets.code_versions.syntax import spell_out
from pip_assets.steps import STEPS
from pip_assets.store.store import Store
from pip_assets.surveys.receipts import CLEANINGS
from pip_assets_tests.compatibility.conftest import unpacked
from pip_assets_tests.support.receipts import receipts_of

PACKAGE = code_versions._PACKAGE_FOLDER
SOURCES = code_versions._sources(PACKAGE)
# By archive: a setting to build it with, and its number of nodes. Little memory makes the reader code text.
STORED = {"rules_1": ("ppp_versions: all", 158), "rules_2": ("memory_gb: 0.000000001", 48)}
# In the rules' files, but called by no step.
UNUSED = ("table", "clean_places", "clean_order", "ordering_columns")
# Each guards against a table that the Stata reader or cleaning never gives.
GUARDING = ("plain", "_require_complete", "usable_versions")
GUARDS = ("return column.cast(pa.int8())", "Clean it again", "'missing_column')", "of the clean table's rows")
GUARDS += ("but no row has an area",)


def outputs_in(root):
    """By node: the hash of its file and its facts, or the type of its error. Messages may be reworded."""
    state = Store(root / "store").read()
    found = {key: failure.error_type for key, failure in state.failures.items()}
    made = {
        f"clean:{name}": (receipt.files[name], each.facts)
        for receipt in CLEANINGS.of(state).values()
        for name, each in receipt.facts.items()
    }
    for stage in ("metadata", "deflate"):
        made |= {
            f"{stage}:{name}": (each.artifact, each.facts) for name, each in receipts_of(stage, state).items()
        }
    for key, (file, own) in made.items():
        facts = msgspec.to_builtins(own) or {}
        findings = [{**finding, "message": ""} for finding in facts.get("findings", ())]
        found[key] = file.content_hash, {"weight_source": "weight", **facts, "findings": findings}
    return {key: value for key, value in found.items() if key.partition(":")[0] in EQUIVALENT}


def lines_run(action):
    """The file and number of each line of the rules that it runs."""
    files, lines = {str(path_of(module)) for module in SOURCES}, set()

    def watch(frame, *_):
        if frame.f_code.co_filename in files:
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            return watch
        return None

    earlier = sys.gettrace()
    threading.settrace(watch)
    sys.settrace(watch)
    try:
        action()
    finally:
        sys.settrace(earlier)
        threading.settrace(earlier)
    return lines


def path_of(module):
    return PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")


def unreached(stage, lines):
    """The function and text of each statement in the stage's version that is not among these lines."""
    (entry,) = (entry for entry in code_versions._entries(STEPS) if entry.name == stage)
    for module, name in code_versions._covered(SOURCES, entry):
        if module.startswith("pip_assets.model."):  # Types and ids, which hold no rule of a stage.
            continue
        body, file = ast.parse(SOURCES[module]).body, str(path_of(module))
        bound = (part for each in body for own, part in code_versions._bindings(each) if own == name)
        nodes = (node for each in (body if name == "*" else bound) for node in ast.walk(each))
        for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
            for node in ast.walk(function):
                if isinstance(node, ast.stmt) and not hasattr(node, "body") and spell_out(node, []):
                    span = range(node.lineno, node.end_lineno + 1)
                    if not any((file, line) in lines for line in span):
                        yield function.name, ast.unparse(node)


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    """By archive, its folder and what it had stored; and the lines that building them again ran."""
    stored, lines = {}, set()
    for name, (setting, _) in STORED.items():
        root = unpacked(name, tmp_path_factory.mktemp(name))
        stored[name] = root, outputs_in(root)
        shutil.rmtree(root / "store")
        with (root / "pip-assets.yml").open("a", encoding="utf-8") as settings:
            settings.write(f"{setting}\n")
        workspace = Workspace(root)
        lines |= lines_run(lambda w=workspace: w.run(only="acquire,validate,clean,metadata,deflate"))
    return stored, lines


@pytest.mark.parametrize("name", STORED)
def test_todays_code_gives_the_stored_outputs_and_errors(rebuilt, name):
    root, stored = rebuilt[0][name]
    assert outputs_in(root) == stored
    assert len(stored) == STORED[name][1]


@pytest.mark.parametrize("stage", sorted(EQUIVALENT.keys() - {"recode_spec"}))
def test_building_them_runs_every_statement_of_the_rules(rebuilt, stage):
    missed = [
        (function, text)
        for function, text in unreached(stage, rebuilt[1])
        if function not in UNUSED and not (function in GUARDING and any(part in text for part in GUARDS))
    ]
    assert missed == [], "Store a case that reaches these with the earlier code, or pin a new version."


@pytest.mark.parametrize("name", STORED)
def test_no_limit_or_table_of_the_rules_has_changed(rebuilt, name):
    """Running a rule does not try each of a table's words, or both sides of a limit."""
    stored = json.loads(Path(rebuilt[0][name][0], "constants.json").read_bytes())
    today = {
        target.id: ast.unparse(statement.value)
        for module in sorted(SOURCES)
        if module.startswith("pip_assets.stages.")
        for statement in ast.parse(SOURCES[module]).body
        if isinstance(statement, ast.Assign | ast.AnnAssign)
        for target in ast.walk(statement.targets[0] if hasattr(statement, "targets") else statement.target)
        if isinstance(target, ast.Name)
    }
    assert {"RANGES", "SLOPE_TOLERANCE"} <= stored.keys()
    assert {name: ast.dump(ast.parse(today.get(name, ""))) for name in stored} == {
        name: ast.dump(ast.parse(text)) for name, text in stored.items()
    }
