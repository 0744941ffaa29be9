import subprocess
import sys

import pytest

from pip_assets import ConfigError, UsageError, Workspace
from pip_assets_tests.support.two_surveys import FIRST_OUTPUT, two_surveys


@pytest.fixture
def builder(tmp_path):
    return two_surveys(tmp_path / "workspace")


def test_the_steps_of_a_script(builder):
    workspace = Workspace(str(builder.root))
    assert workspace.acquire_and_validate().outcome == "success"
    assert {node.stage for node in workspace.plan().nodes} == {"clean", "metadata", "deflate", "estimates"}
    assert workspace.run().outcome == "success"
    forced = workspace.run(force_surveys=[FIRST_OUTPUT])
    assert [node.entity_id for node in forced.nodes if node.end == "succeeded"][-1] == FIRST_OUTPUT
    assert forced.stages["deflate"].counts["cached"] == 1


def test_a_script_without_a_main_guard_can_use_worker_processes(builder, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        f"from pip_assets import Workspace\nprint(Workspace({str(builder.root)!r}).run(workers=2).outcome)"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("success\n", "")


@pytest.mark.parametrize(
    "arguments", [{"only": "cleaning"}, {"force": "yes"}, {"workers": -1}, {"surveys": [1]}, {"surveys": " "}]
)
def test_a_bad_argument_raises_before_anything_is_written(builder, arguments):
    with pytest.raises(UsageError):
        Workspace(builder.root).run(**arguments)
    assert not (builder.root / "store").exists()


def test_a_run_needs_a_release_and_an_identity(builder):
    (builder.root / "pip-assets.yml").write_text("")
    with pytest.raises(ConfigError, match="release or identity"):
        Workspace(builder.root).run()
