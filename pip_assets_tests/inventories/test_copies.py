"""Each state of an artifact fact, reached by a store that misbehaves."""

import pandas as pd
import pytest

from pip_assets.model.errors import StoreError
from pip_assets.store.storage import Storage
from pip_assets_tests.support.intake import SURVEYS, A, break_writes, failed, in_folder

site = pytest.fixture(in_folder)
NEW = A.replace("2018", "2019")
# attempted, success, trustworthy, skipped, reconciled
WRITTEN = (True, True, True, False, False)
NOT_NEEDED = (False, None, True, True, False)
HELD_BACK = (False, False, True, False, False)
NOT_REACHED = (False, False, False, False, False)


def state(fact):
    return fact.attempted, fact.success, fact.trustworthy, fact.skipped, fact.reconciled


def facts(result):
    validation = result.validation.artifacts
    return result.acquisition.artifacts["inventory"], validation["report"], validation["inventory"]


def states(result):
    return list(map(state, facts(result)))


def versions(result):
    return [fact.version_id for fact in facts(result)]


def test_each_table_is_written_once_and_the_report_before_its_inventory(site, monkeypatch):
    names = break_writes(monkeypatch, "no such path")
    first, second = site.take_in(), site.take_in()
    written = [name[12:-8] for name in names if name.startswith("inventories/") and "pip_" not in name]
    assert written == ["dlw_gmd_inv", "validation_report", "gmd_valid_inv"]
    assert (states(first), states(second)) == ([WRITTEN] * 3, [NOT_NEEDED] * 3)
    assert versions(first) == versions(second) and len(set(versions(first)) - {None}) == 3


def test_a_write_that_took_effect_despite_an_error_is_reconciled(site, monkeypatch):
    break_writes(monkeypatch, "inventories/", lambda data: data)
    result = site.take_in()
    assert (result.outcome, states(result)) == ("success", [(True, True, True, False, True)] * 3)


@pytest.mark.parametrize("raises", [True, False])
@pytest.mark.parametrize("torn", [True, False])
def test_a_report_that_was_not_verified_holds_its_inventory_back(site, torn, raises):
    before = site.take_in()
    site.add_survey(NEW)
    with pytest.MonkeyPatch.context() as patch:
        break_writes(patch, "validation_report", lambda data: data[:44] if torn else None, raises=raises)
        result = site.take_in()
    assert (result.acquisition.outcome, result.validation.outcome) == ("success", "failed")
    assert (failed(result), list(result.failures.phase)) == ({"": "storage"}, ["persistence"])
    assert states(result) == [WRITTEN, (True, False, not torn, False, True), HELD_BACK]
    assert versions(result)[1:] == [None if torn else versions(before)[1], versions(before)[2]]
    assert site.copy("gmd_valid_inv")["survey_id"].to_pylist() == list(SURVEYS)

    assert states(site.take_in()) == [NOT_NEEDED, WRITTEN, WRITTEN]
    assert site.copy("gmd_valid_inv").num_rows == 4


def test_a_retry_needs_only_the_inventory_when_the_report_is_current(site):
    with pytest.MonkeyPatch.context() as patch:
        break_writes(patch, "gmd_valid_inv")
        assert site.command("run", "--only", "acquire,validate").status == 3
    assert set(site.copy("validation_report")["table_name"].to_pylist()) == set(SURVEYS)
    result = site.take_in()
    assert (result.outcome, states(result)) == ("no_work", [NOT_NEEDED, NOT_NEEDED, WRITTEN])
    assert site.copy("gmd_valid_inv")["pipeline_version"].to_pylist() == [1, 1, 1]


def test_a_write_that_cannot_be_read_back_is_not_trusted(site, monkeypatch):
    real = Storage.sha256

    def sha256(storage, name):
        if site.copy_path("dlw_gmd_inv").exists() and "dlw_gmd_inv" in name:
            raise StoreError(f"Cannot read {name}.")
        return real(storage, name)

    monkeypatch.setattr(Storage, "sha256", sha256)
    result = site.take_in()
    assert (result.outcome, states(result)) == (
        "failed",
        [(True, False, False, False, False), *[HELD_BACK] * 2],
    )


@pytest.mark.parametrize("took_effect", [True, False])
def test_an_uncertain_commit_is_settled_by_rereading(site, took_effect):
    site.workspace.acquire()
    real = Storage.create

    def create(storage, name, data):
        if b'"validate:' not in data:
            return real(storage, name, data)
        if took_effect:
            real(storage, name, data)
        raise StoreError(f"Cannot create {name}: the share went away.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Storage, "create", create)
        result = site.workspace.validate()
    if took_effect:
        assert (result.outcome, len(result.inventory)) == ("success", 3)
    else:
        assert (result.outcome, result.inventory, result.summary["succeeded"]) == ("failed", None, 0)
        assert list(map(state, result.artifacts.values())) == [NOT_REACHED] * 2
    site.workspace.validate()
    assert site.validated("pipeline_version") == dict.fromkeys(SURVEYS, 1)


def test_a_copy_that_someone_deleted_or_changed_is_written_again(site):
    site.take_in()
    paths = [site.copy_path(name) for name in ("dlw_gmd_inv", "validation_report")]
    contents = [path.read_bytes() for path in paths]
    paths[0].unlink()
    paths[1].write_bytes(contents[1][:44])
    assert states(site.take_in()) == [WRITTEN, WRITTEN, NOT_NEEDED]
    assert [path.read_bytes() for path in paths] == contents


def test_a_report_written_in_parts_has_every_row_in_order(site, monkeypatch):
    monkeypatch.setattr("pip_assets.inventories.tables._SURVEYS_IN_A_PART", 2)
    site.take_in()
    report = pd.read_parquet(site.root / "store" / "inventories" / "validation_report.parquet")
    assert len(SURVEYS) > 2 and report.table_name.unique().tolist() == sorted(SURVEYS)
    assert report.table_name.is_monotonic_increasing and not report.duplicated().any()
