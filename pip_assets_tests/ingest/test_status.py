import shutil

import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import SURVEY_ID, households


def test_each_step_records_its_stage_and_the_next_is_named(own):
    def standing():
        (row,) = command(own.root, "dataset", "status", "--json").json
        return row["stage"], row["outcome"], row["open_blockers"], row["next"]

    assert "no dataset yet" in command(own.root, "dataset", "status").out
    own.explore(holding=True)
    assert "holding" in command(own.root, "dataset", "status").out
    own.workspace.scaffold_dataset("budget", survey_id=SURVEY_ID)
    assert standing() == ("scaffold", "ok", 0, "decide welfare.period, welfare.per, weight.per")
    own.describe(rules={"min_rows": 200})
    assert standing()[3] == "dataset ingest"
    own.workspace.ingest_dataset("budget")
    assert standing() == ("ingest", "ok", 0, "dataset validate")
    assert not own.workspace.dataset_status("budget")[0].holding
    assert command(own.root, "dataset", "validate", "budget").status == 1
    assert standing() == ("validate", "failed", 1, "settle the blockers")
    own.deliver(households(200))
    assert command(own.root, "dataset", "validate", "budget").status == 0
    assert standing() == ("validate", "ok", 0, "set in_release: true")


def test_a_broken_file_hides_no_other_dataset(own):
    own.explore()
    own.file.with_stem("broken").write_text("a: [", "utf-8")
    broken, budget = own.workspace.dataset_status()
    assert ("not valid YAML" in broken.next, budget.next) == (True, "dataset scaffold")


def test_nothing_is_written_outside_a_workspace(own, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    ended = command(tmp_path / "elsewhere", "dataset", "explore", own.root / "deliveries" / "budget.csv")
    assert (ended.status, list((tmp_path / "elsewhere").iterdir())) == (2, [])


@pytest.mark.parametrize("with_its_folder", [False, True])
def test_a_deleted_dataset_leaves_and_its_name_can_start_again(own, with_its_folder):
    own.explore()
    own.describe()
    own.workspace.ingest_dataset("budget")
    own.file.unlink()
    if with_its_folder:
        shutil.rmtree(own.file.with_suffix(""))
    assert own.workspace.dataset_status() == []
    own.explore()
    assert [(row.stage, row.next) for row in own.workspace.dataset_status()] == [
        ("explore", "dataset scaffold")
    ]


def test_an_explored_dataset_leaves_with_its_folder(own):
    own.explore()
    shutil.rmtree(own.file.with_suffix(""))
    assert own.workspace.dataset_status() == []
