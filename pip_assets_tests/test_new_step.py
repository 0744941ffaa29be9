"""A new step is one module and one line of the list. Here three are added to a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from pip_assets_tests.support.manual import example

TESTS = Path(__file__).parent
SPENDING = example("development.md", "python")
NATIONAL = '''
from pip_assets.engine.step import Key
from pip_assets.surveys.step import Step


class National(Step):
    """The sum over a country's surveys."""

    name, keyed_by, reads = "national", Key.COUNTRY, ("spending",)

    def inputs(self, node):
        return {"setting.threshold": node.settings.estimates.diff_threshold}

    def compute(self, node):
        parts = [each.facts["dollars"] for each in node.parents("spending").values()]
        return node.result({"dollars": sum(parts)})
'''
GLOBAL = '''
from pip_assets.engine.step import Key
from pip_assets.surveys.step import Step


class Everywhere(Step):
    """The sum over the countries."""

    name, keyed_by, reads = "everywhere", Key.NOTHING, ("national",)

    def why_disabled(self, project):
        return "This workspace has no world." if (project.root / "no-world").exists() else None

    def compute(self, node):
        parts = [each.facts["dollars"] for each in node.parents("national").values()]
        return node.result({"dollars": sum(parts)})
'''


def add_step(package, name, source, after):
    (package / "steps" / f"{name}.py").write_text(source, encoding="utf-8")
    listing = package / "steps" / "__init__.py"
    lines = listing.read_text(encoding="utf-8").splitlines(keepends=True)
    [at] = (n for n, line in enumerate(lines) if f'"{after}:' in line)
    lines.insert(at + 1, f'    _step("{name}:{name.title()}"),\n')
    listing.write_text("".join(lines), encoding="utf-8")


def test_new_steps_need_no_other_edit(tmp_path):
    package = shutil.copytree(TESTS.parent / "pip_assets", tmp_path / "pip_assets")
    add_step(package, "spending", SPENDING, after="estimates")
    add_step(package, "national", NATIONAL, after="lineup")
    add_step(package, "everywhere", GLOBAL, after="totals")
    options = ["-q", "--import-mode=append", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'work'}"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, TESTS / "with_new_steps.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{TESTS.parent}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
