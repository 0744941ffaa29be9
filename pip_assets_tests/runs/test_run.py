"""A run as a whole: what it touches, when it commits, and where its store may be."""

import json
import shutil
import subprocess
import sys

import pytest

from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.model.errors import CancelledError
from pip_assets.runs.run import run
from pip_assets.steps import open_project
from pip_assets.store import writer
from pip_assets.store.probe import probe
from pip_assets.store.writer import writing
from pip_assets.surveys.receipts import CLEANINGS
from pip_assets.surveys.request import Request
from pip_assets.surveys.verify import verify
from pip_assets_tests.engine.writer_process import receipts_in
from pip_assets_tests.support.pipeline import COL, COL_ID, built, files_in, offered, priced, project_of
from pip_assets_tests.support.receipts import receipts_of

UNCHANGED_RUN = """
import json, sys
from pathlib import Path
opened = []
sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
from pip_assets.runs.plan import plan
from pip_assets.surveys.project import Project
from pip_assets.steps import open_project
from pip_assets.surveys.request import Request
from pip_assets.runs.run import run
nodes = plan(open_project(Path(sys.argv[1])), Request()).nodes
outcome = run(open_project(Path(sys.argv[1])), Request()).outcome
print(json.dumps([nodes, outcome, opened, list(sys.modules)]))
"""


def test_an_unchanged_run_opens_no_survey_and_imports_no_table_library(pipeline):
    printed = subprocess.check_output([sys.executable, "-c", UNCHANGED_RUN, pipeline.root])
    nodes, outcome, opened, modules = json.loads(printed)

    assert (nodes, outcome) == ([], "no_work")
    assert any(path.endswith("cpi.csv") for path in opened)
    assert [path for path in opened if "store/artifacts/" in path or path.endswith(".dta")] == []
    assert {"pandas", "pyarrow", "numpy", "dagster", "loky", "requests"} & set(modules) == set()


def test_a_plan_writes_nothing(unbuilt):
    unbuilt.plan()
    assert not unbuilt.store.root.exists()
    unbuilt.run()
    unbuilt.replace_survey(COL)
    before = files_in(unbuilt.root)
    assert unbuilt.plan(force=True).nodes
    assert files_in(unbuilt.root) == before


def test_a_store_moved_to_another_folder_is_still_current(pipeline, tmp_path):
    before, moved = offered(pipeline.store), tmp_path / "another share" / "store é"
    shutil.move(pipeline.store.root, moved)
    for folder in ("drafts", "leases", "damaged"):
        (moved / folder).rmdir()  # Many copying tools leave out an empty folder.
    pipeline.set_config("store", str(moved))

    pipeline.assert_builds(())

    store = open_project(pipeline.root).store
    assert (store.root, offered(store), verify(project_of(store)).findings) == (moved, before, [])


def test_a_workspace_copied_with_new_file_times_is_still_current(pipeline, tmp_path):
    copy = shutil.copytree(pipeline.root, tmp_path / "copy", copy_function=shutil.copyfile)
    assert run(open_project(copy), Request(workers=0)).outcome == "no_work"


@pytest.mark.parametrize("size", [1, 4])
def test_checkpoints_keep_to_their_size_and_no_receipt_comes_before_its_parents(unbuilt, size):
    unbuilt.run(checkpoint_size=size, checkpoint_seconds=float("inf"))

    made = {}
    for segment in unbuilt.store.manifest.history():
        receipts = receipts_in(segment.changes)
        assert len(CLEANINGS.changed_by(segment.changes)) <= size
        made |= dict.fromkeys(receipts, segment.number)
    assert made[f"acquire:dlw_gmd_inv/{COL}"] <= made[f"validate:{COL}"] <= made[f"clean:{COL}"]
    assert made[f"clean:{COL}"] <= min(made[f"metadata:{COL_ID}"], made[f"deflate:{COL_ID}"])


def test_success_is_told_only_after_its_commit(unbuilt):
    class Checking(Observer):
        told = 0

        def ended(self, outcome):
            if outcome.stage in ("clean", "metadata", "deflate"):
                assert outcome.entity_id in receipts_of(outcome.stage, unbuilt.store.read())
                self.told += 1

    unbuilt.run(observer := Checking())
    assert observer.told == 9


@pytest.mark.parametrize("error", [KeyboardInterrupt(), CancelledError("Cancelled.")], ids=repr)
def test_an_interrupt_propagates_and_keeps_finished_work(pipeline, error):
    class Interrupting(Observer):
        def ended(self, outcome):
            if (outcome.stage, outcome.entity_id) == ("deflate", COL_ID):
                raise error

    pipeline.set_gdp("COL", 2018, 1.0)
    with pytest.raises(type(error)):
        pipeline.run(Interrupting())
    pipeline.assert_builds(())


def test_a_run_that_waited_for_the_lease_uses_the_tables_as_they_are_then(pipeline, monkeypatch):
    other = writing(pipeline.store, "a run")
    other.__enter__()

    def meanwhile(_):
        pipeline.set_cpi(COL, 2.0)
        other.__exit__(None, None, None)

    monkeypatch.setattr(writer.time, "sleep", meanwhile)
    assert built(pipeline.run(wait_seconds=200)) == priced(COL_ID)


def test_a_prod_run_warns_until_the_probe_has_passed(pipeline):
    pipeline.set_config("identity", "PROD")
    assert [warning.code for warning in pipeline.run().warnings] == ["probe_not_passed"]
    probe(pipeline.store)
    assert pipeline.run().warnings == []
