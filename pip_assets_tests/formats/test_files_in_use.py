"""Files that another program has open."""

import re
from types import SimpleNamespace

import pandas as pd
import pytest

from pip_assets.formats import atomic
from pip_assets.formats.sheets import read_sheets
from pip_assets.model.errors import PipAssetsError
from pip_assets.store.storage import DRAFTS, Storage
from pip_assets_tests.support.command import command
from pip_assets_tests.support.held_file import held
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

FIRST, SECOND = (f"XAA_{year}_HBS_V01_M_V01_A_GMD_GPWG" for year in (2018, 2019))
OLD = b"a,b\n1,2\n"
# Each gives what shows that it was done.
OPERATIONS = {
    "replace": (lambda path: atomic.write_atomically(path, b"new") or path.read_bytes(), b"new"),
    "store": (lambda path: Storage(path.parent).write(path.name, b"new") or path.read_bytes(), b"new"),
    "delete": (lambda path: Storage(path.parent).delete(path.name) or path.exists(), False),
    "read": (lambda path: Storage(path.parent).read(path.name), OLD),
    "table": (lambda path: len(read_sheets(path, len)[0].rows), 2),
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / DRAFTS).mkdir()
    (tmp_path / "cpi.csv").write_bytes(OLD)
    return tmp_path / "cpi.csv"


def instead_of_pausing(monkeypatch, action):
    monkeypatch.setattr(atomic, "time", SimpleNamespace(sleep=action), raising=False)


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_file_that_is_held_for_a_moment_is_waited_for(path, monkeypatch, name):
    (operation, expected), pauses = OPERATIONS[name], []
    with held(path, readable=False) as let_go:
        instead_of_pausing(monkeypatch, lambda pause: let_go() if len(pauses) == 2 else pauses.append(pause))
        assert operation(path) == expected
    assert len(pauses) == 2


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_file_that_stays_held_is_named_and_left_as_it_was(path, monkeypatch, name):
    instead_of_pausing(monkeypatch, (pauses := []).append)
    message = re.escape(str(path)) + ".*open in another program.*Close it"
    with held(path, readable=False), pytest.raises(PipAssetsError, match=message):
        OPERATIONS[name][0](path)
    assert 1 < sum(pauses) < 3
    assert (path.read_bytes(), list(path.parent.rglob(".draft-*"))) == (OLD, [])


def test_other_errors_are_not_waited_for(path, monkeypatch):
    instead_of_pausing(monkeypatch, pytest.fail)
    with pytest.raises(FileNotFoundError):
        atomic.read_bytes(path.with_name("absent"))
    with pytest.raises(FileExistsError), atomic.AtomicFile(path.parent) as new:
        new.commit(path, overwrite=False)


@pytest.mark.parametrize("readable", [True, False])
def test_a_run_succeeds_while_an_inventory_is_open_and_the_next_rewrites_it(tmp_path, monkeypatch, readable):
    instead_of_pausing(monkeypatch, lambda pause: None)
    builder = WorkspaceBuilder(tmp_path)
    builder.set_config("workers", 0)
    builder.add_survey(FIRST)
    assert command(tmp_path, "run").status == 0
    builder.add_survey(SECOND)
    names = ("dlw_gmd_inv", "gmd_valid_inv", "pip_inventory")
    paths = [tmp_path / "store" / "inventories" / f"{name}.parquet" for name in names]

    with held(paths[0], readable=readable):
        ended = command(tmp_path, "run", "--json")
    assert (ended.status, ended.json["outcome"]) == (0, "success")
    (warning,) = (each for each in ended.json["warnings"] if each["code"] == "inventory_in_use")
    assert str(paths[0]) in warning["message"]
    assert [len(pd.read_parquet(path)) for path in paths] == [1, 2, 2]
    assert command(tmp_path, "release", "freeze").status == 1

    assert command(tmp_path, "run").status == 0
    assert [len(pd.read_parquet(path)) for path in paths] == [2, 2, 2]
    assert command(tmp_path, "release", "freeze").status == 0
