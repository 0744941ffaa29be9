"""`format_1` was written once and is never made again: every later release must open it."""

import shutil
from pathlib import Path

import pytest

from pip_assets.model.errors import NewerFormatError
from pip_assets.model.nodes import Reason
from pip_assets.store.gc import collect_garbage
from pip_assets.store.receipts import Changes
from pip_assets.store.store import Store
from pip_assets.store.writer import writing
from pip_assets.surveys.outputs import current_outputs
from pip_assets_tests.support.pipeline import files_in

SURVEY, PIP_ID = "XAA_2018_HBS_V01_M_V02_A_GMD_GROUP", "XAA_2018_HBS_CON_GROUP"


@pytest.fixture
def golden(tmp_path):
    return Store(shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "store"))


@pytest.mark.parametrize("with_snapshot", [True, False])
def test_a_manifest_of_format_1_opens_and_takes_more_commits(golden, with_snapshot):
    (snapshot,) = golden.root.glob("manifest/*.snapshot")
    if not with_snapshot:
        snapshot.unlink()
    else:
        assert golden.manifest.snapshot(int(snapshot.stem)) is not None

    state = golden.read()

    assert (state.newly_lost, state.unaccounted, state.holder.purpose) == (set(), {}, "a run")
    output = current_outputs(state)[PIP_ID]
    assert (output.survey.text, output.validation.facts.status, output.clean.facts.rows) == (
        SURVEY,
        "valid",
        10,
    )
    assert output.deflate.reasons == (Reason("aux_cpi_changed", "CPI XAA HBS 2018, 2017 base", 1.25, 1.5),)
    assert output.metadata.fingerprint["cpi.2017_national"] == 1.5
    assert [tombstone.reason for tombstone in state.retired.values()] == ["superseded"]
    assert [skip.reason for skip in state.skips.values()] == ["superseded"]
    assert [failure.error_type for failure in state.failures.values()] == ["corrupt_file"]
    assert "pip_inventory" in state.tables

    with writing(golden, "a run") as writer:
        writer.commit(Changes(pipeline_versions={SURVEY: 2}))
    assert golden.read().number == state.number + 2


@pytest.mark.parametrize("pattern", ["store.json", "manifest/*.snapshot", "manifest/*.segment"])
def test_a_newer_format_is_refused_and_nothing_is_changed(golden, pattern):
    path = max(golden.root.glob(pattern))
    path.write_bytes(path.read_bytes().replace(b'"format_version":1', b'"format_version":4', 1))
    before = files_in(golden.root)

    for action in (
        golden.read,
        writing(golden, "a run").__enter__,
        lambda: collect_garbage(golden, apply=True),
    ):
        with pytest.raises(NewerFormatError, match=r"format version 4.*Upgrade pip-assets"):
            action()
    assert files_in(golden.root) == before
