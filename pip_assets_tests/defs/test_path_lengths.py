"""Every path that we make fits Windows' limit, for the longest survey id under the longest root allowed."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pip_assets.formats.file_errors import why
from pip_assets.model.ids import is_survey_id
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

LIMIT, FOLDER_LIMIT, ROOT = 259, 247, 80
LOCAL_DATA = len(rf"C:\Users\{'u' * 64}\AppData\Local")
LONGEST_PID = 7
ACRONYM, COLLECTION = "A" * 40, "C" * 20
# Only the known modules are built, but a file of any module is acquired.
SURVEYS = [
    f"XAA_2018_{ACRONYM}_V100_M_V100_A_{COLLECTION}_{module}" for module in ("GPWG", "GROUP", "M" * 20)
]

# Notes every path that is opened, made or renamed to, temporary ones among them.
_WORK = """
import json, os, sys
from pip_assets import Workspace
from pip_assets_tests.defs.site import STAGES, Site
from pathlib import Path
from types import SimpleNamespace

root, survey, paths = sys.argv[1], sys.argv[2], set()
places = {"open": 0, "os.mkdir": 0, "os.rename": 1, "os.link": 1, "sqlite3.connect": 0}
sys.addaudithook(lambda event, values: event in places and paths.add((event, str(values[places[event]]))))
workspace = Workspace(root)
site = Site(SimpleNamespace(root=Path(root)))
site.run()
assert site.materialize(STAGES, survey).success
store = workspace.project().store
for artifact in store.read().artifacts():
    store.artifacts.mark_damaged(artifact.path)
    store.artifacts.clear_mark(artifact.path)
workspace.freeze_release(stata=True)
workspace.promote_release()
workspace.export_release(os.path.join(root, "exports"), microdata=True)
workspace.export_many(out=os.path.join(root, "exports"))
print(json.dumps([os.getpid(), list(paths)]))
"""


def test_under_a_root_of_80_characters_no_path_is_too_long(tmp_path):
    assert is_survey_id(SURVEYS[2]) and not any(
        is_survey_id(SURVEYS[2].replace(part, f"{part}0")) for part in (ACRONYM, COLLECTION, "V100", "M" * 20)
    )
    builder = WorkspaceBuilder(tmp_path)
    builder.set_config("workers", 0)
    for survey in SURVEYS:
        builder.add_survey(survey)
    printed = subprocess.check_output([sys.executable, "-c", _WORK, tmp_path, SURVEYS[0]], text=True)
    pid, paths = json.loads(printed.splitlines()[-1])

    lengths = {}
    for event, path in paths:
        for top, allowed in ((tmp_path, ROOT), (os.environ["XDG_STATE_HOME"], LOCAL_DATA)):
            if Path(path).is_relative_to(top):
                below = path.removeprefix(str(top)).replace(f"-{pid}-", f"-{'9' * LONGEST_PID}-")
                lengths[below] = allowed + len(below)
                assert lengths[below] <= (FOLDER_LIMIT if event == "os.mkdir" else LIMIT), below
    assert any(SURVEYS[2] in path and "artifacts" in path for path in lengths)
    assert any(".draft-" in path and "welfare_type=consumption" in path for path in lengths)
    assert any(path.endswith("runs.db") for path in lengths)


@pytest.mark.skipif(os.name != "nt", reason="Only Windows has the limit.")
def test_an_error_says_when_its_path_is_over_the_limit():
    error = FileNotFoundError(2, "No such file or directory", "C:\\" + "a" * 257)
    assert why(error).endswith("the path has 260 characters, and Windows allows 259")
