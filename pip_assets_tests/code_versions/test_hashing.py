import ast
import gc
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import pip_assets
from pip_assets.code_versions import hashing as module
from pip_assets.code_versions.hashing import code_versions as versions_of
from pip_assets.code_versions.syntax import spell_out
from pip_assets.estimates.measure import measure_sample, sample_of
from pip_assets.estimates.quantiles import quantiles_of
from pip_assets.quality.geography import geography_of
from pip_assets.quality.geography_match import compare_geography
from pip_assets.quality.validation.validate import validate
from pip_assets.stages.clean import clean
from pip_assets.stages.deflate import deflate
from pip_assets.stages.metadata import build_metadata
from pip_assets.steps import STEPS
from pip_assets.surveys.project import Project
from pip_assets_tests.support.pipeline import COL, COL_17, COL_17_ID, COL_ID, IDN, IDN_ID, built, reasons

PACKAGE = Path(pip_assets.__file__).parent
# Python 3.12 changed the trees of f-strings, functions and classes.
AWKWARD = """
class Awkward:
    def describe(self, a, /, *b, c=u"x", **d):
        return f"{a!r:>{c}} {{}} " "é" f"{b=}" f"{a:.2f}{a:}" f"", (lambda: -1e-9)(), b"\\xff"
"""


@pytest.fixture
def copy(tmp_path):
    """Laid out as an installation somewhere else."""
    return shutil.copytree(
        PACKAGE, tmp_path / "site/pip_assets", ignore=shutil.ignore_patterns("__pycache__")
    )


def code_versions(folder=PACKAGE):
    return versions_of(STEPS, folder)


def append(path, text):
    path.write_text(path.read_text(encoding="utf-8") + text, encoding="utf-8")


def changed(before, after):
    return {stage for stage in before if before[stage] != after[stage]}


def install(monkeypatch, folder):
    """As if Python were started again, with the rules in this folder."""
    versions = code_versions(folder)
    monkeypatch.setattr(Project, "code", versions)
    monkeypatch.setattr(module, "_loaded_here", lambda _: versions)


def test_place_line_endings_comments_docstrings_and_layout_do_not_count(copy):
    for path in (
        path
        for name in ("steps", "stages", "quality", "estimates", "model")
        for path in (copy / name).rglob("*.py")
    ):
        tree = ast.parse(path.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef):
                node.body.insert(0, ast.Expr(ast.Constant("Another docstring.")))
        text = f"# A comment.\n{ast.unparse(tree)}\n"
        path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert code_versions(copy) == code_versions()


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
def test_each_python_computes_the_same_versions(version):
    found = [*Path.home().glob(f".pyenv/versions/{version}.*/bin/python"), shutil.which(f"python{version}")]
    if not found[0]:
        pytest.skip(f"Python {version} is not installed")
    source = AWKWARD + "".join(path.read_text("utf-8") for path in sorted(PACKAGE.glob("st[ae]*/*.py")))
    script = "import ast, sys, syntax; print(syntax.spell_out(ast.parse(sys.stdin.buffer.read()), []))"
    words = [found[0], "-B", "-c", script]
    printed = subprocess.check_output(words, cwd=PACKAGE / "code_versions", input=source.encode())
    assert printed.decode().strip() == spell_out(ast.parse(source), [])


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("stages/microdata.py", "LIMIT = 1", {"clean"}),
        ("stages/recode_spec.py", "LIMIT = 1", {"recode_spec", "validate"}),
        ("stages/metadata.py", "LIMIT = 1", {"metadata"}),
        ("stages/deflators.py", "LIMIT = 1", {"deflate", "estimates", "lineup"}),
        ("estimates/measure.py", "LIMIT = 1", {"estimates"}),
        ("steps/deflate.py", "def _deflators(node): pass", {"deflate"}),
        ("steps/deflate.py", "LIMIT = 1", set()),
        ("quality/validation/rules.py", "LIMIT = 1", {"validate"}),
        (
            "model/auxiliary.py",
            "MEASURES += ('gni',)",
            {"clean", "metadata", "deflate", "estimates", "lineup"},
        ),
        ("model/errors.py", "class Another(SurveyError): pass", set()),
        ("engine/step.py", "LIMIT = 1", set()),
        ("formats/parquet/write.py", "LIMIT = 1", set()),
    ],
)
def test_an_edit_changes_the_stages_that_run_it(copy, file, text, expected):
    append(copy / file, f"{text}\n")
    assert changed(code_versions(), code_versions(copy)) == expected


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("stages/deflators.py", "Add the row, {RUN_AGAIN}", "Please add {row} and retry.", set()),
        ("stages/clean.py", '"the file has no rows"', 'f"{source.survey} is empty"', set()),
        ("quality/validation/checks.py", "Get the whole file again", "Fetch it again", set()),
        ("stages/clean.py", '"no_rows"', '"empty"', {"clean"}),
        ("stages/recode_spec.py", "Primary incomplete", "Some primary", {"recode_spec", "validate"}),
        ("quality/validation/label_words.py", "no response", "no reply", {"validate"}),
        ("quality/validation/labels.py", '"own account": (4,)', '"self employed": (4,)', {"validate"}),
        ("stages/usable_rows.py", '"zero weight"', '"no weight"', {"clean"}),
    ],
)
def test_rewording_a_message_changes_no_version_but_a_code_or_label_does(copy, file, old, new, expected):
    text = (copy / file).read_text("utf-8")
    assert old in text
    (copy / file).write_text(text.replace(old, new), "utf-8")
    assert changed(code_versions(), code_versions(copy)) == expected


@pytest.mark.parametrize(
    ("statement", "counts"),
    [
        ("message = 'a b' if x else f'{y} c'", False),
        ("LATE_MESSAGE = 'a b' + x", False),
        ("Finding('error', message='a b')", False),
        ("raise SurveyError('a b', 'code')", False),
        ("message = 'c d' if x == 'a b' else ''", True),
        ("message = lookup('a b')", True),
        ("messages = 'a b'", True),
        ("raise errors['a b']", True),
        ("WORDS = ['a b']", True),
        ("name = f'{x} a b'", True),
    ],
)
def test_only_the_wording_of_a_marked_message_is_left_out(statement, counts):
    before, after = (spell_out(ast.parse(text), []) for text in (statement, statement.replace("a b", "a c")))
    assert (before != after) == counts


def test_a_plan_and_a_run_parse_no_rule(unbuilt, monkeypatch):
    monkeypatch.setattr(module, "_cached_hashes", None)
    assert unbuilt.plan().nodes and unbuilt.run().outcome == "success"


def test_rules_can_be_parsed_while_the_garbage_collector_runs_other_code():
    """As a thread of Dask does, when it formats a traceback."""

    def parse_deeply(*_):
        ast.parse("[[[[x]]]]")

    source = (PACKAGE / "stages/deflate.py").read_bytes()
    gc.callbacks.append(parse_deeply)
    try:
        assert module._parse(source).body
    finally:
        gc.callbacks.remove(parse_deeply)
    assert gc.isenabled()


def test_moving_a_rule_to_another_file_changes_no_version(copy):
    (copy / "stages/areas.py").rename(copy / "stages/places.py")
    for path in copy.glob("stages/*.py"):
        path.write_text(path.read_text("utf-8").replace("stages.areas", "stages.places"), "utf-8")
    assert code_versions(copy) == code_versions()


@pytest.mark.parametrize(
    "statement",
    ["from . import extra", "from .extra import RATE", "def late():\n    import pip_assets.stages.extra"],
)
@pytest.mark.parametrize("file", ["extra.py", "extra/__init__.py"])
def test_a_new_helper_is_covered_however_it_is_imported(copy, statement, file):
    append(copy / "stages/deflate.py", f"{statement}\n")
    (helper := copy / "stages" / file).parent.mkdir(exist_ok=True)
    helper.write_text("RATE = 1\n", encoding="utf-8")
    before = code_versions(copy)
    helper.write_text("RATE = 2\n", encoding="utf-8")
    assert changed(before, code_versions(copy)) == {"deflate"}


def functions_run_by_stage(pipeline):
    """Watches a real run: by stage, the file and first line of each of our functions that it called."""
    entries = {
        "validate": (validate, geography_of, compare_geography),
        "clean": (clean,),
        "metadata": (build_metadata,),
        "deflate": (deflate,),
        "estimates": (sample_of, measure_sample, quantiles_of),
    }
    stages = {entry.__code__: stage for stage, functions in entries.items() for entry in functions}
    called, within = {stage: set() for stage in entries}, {}

    def watch(frame, event, _):
        code, thread = frame.f_code, threading.get_ident()
        if code in stages and event in ("call", "return"):
            within[thread] = stages[code] if event == "call" else None
        if event == "call" and within.get(thread) and code.co_filename.startswith(str(PACKAGE)):
            called[within[thread]].add((Path(code.co_filename), code.co_firstlineno))

    threading.setprofile(watch)
    sys.setprofile(watch)
    try:
        assert pipeline.run().outcome == "success"
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    return called


def test_every_function_that_a_stage_really_runs_is_covered(unbuilt):
    unbuilt.add_survey("XAA_2000_HBS_V01_M_V01_A_GMD_GROUP", gd_type="T01")
    unbuilt.add_survey("XAA_2001_HBS_V01_M_V01_A_GMD_BIN", two_measures=True)
    sources = module._sources(PACKAGE)
    before = module._versions(sources, module._entries(STEPS))

    for stage, functions in functions_run_by_stage(unbuilt).items():
        assert len(functions) > 3
        # `Columns` only carries what the reader made, and holds no rule.
        for path in {path for path, _ in functions} - {PACKAGE / "model" / "columns.py"}:
            name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
            lines = {line for file, line in functions if file == path}
            # Only the model is covered definition by definition.
            for line in lines if ".model." in name else [min(lines)]:
                tree = ast.parse(path.read_bytes())
                holder = next(node for node in tree.body if line <= node.end_lineno)
                if hasattr(holder, "body"):
                    holder.body.append(ast.Pass())
                else:
                    holder.value = ast.Constant(0)
                edited = module._versions(
                    {**sources, name: ast.unparse(tree).encode()}, module._entries(STEPS)
                )
                # The recode table has a version of its own, which cleaning depends on.
                assert changed(before, edited) & {stage, "recode_spec"}, (stage, name, line)


def test_a_comment_builds_nothing_and_a_rule_rebuilds_its_stage_with_a_warning(pipeline, copy, monkeypatch):
    append(copy / "stages/deflate.py", "# A comment.\n")
    install(monkeypatch, copy)
    pipeline.assert_builds(())

    append(copy / "stages/deflate.py", "LIMIT = 1\n")
    install(monkeypatch, copy)
    (warning,) = pipeline.plan().warnings
    assert "will rebuild 3 of the store's 3 deflate nodes" in warning.message
    expected = {f"deflate:{pip_id}": {"deflate_code_changed"} for pip_id in (COL_ID, COL_17_ID, IDN_ID)}
    assert reasons(pipeline.run().nodes) == expected  # The tables are the same, so the estimates stay.


def test_a_cleaning_rule_that_changes_no_table_goes_no_further(pipeline, copy, monkeypatch):
    append(copy / "stages/microdata.py", "LIMIT = 1\n")
    install(monkeypatch, copy)
    assert built(pipeline.run()) == {f"clean:{survey_id}" for survey_id in (COL, COL_17, IDN)}


@pytest.mark.parametrize("stage", ["clean", "metadata", "deflate"])
def test_rules_edited_under_a_running_python_are_not_recorded_as_run(pipeline, copy, monkeypatch, stage):
    append(copy / f"stages/{stage}.py", "LIMIT = 1\n")
    monkeypatch.setattr(Project, "code", code_versions(copy))

    result = pipeline.run()

    assert [failure.error_type for failure in result.failures] == ["code_mismatch"]
    assert built(result) == set()
