"""Manifests of formats 1 and 2, in which five steps had tables of their own."""

import json

import pytest

from pip_assets import Workspace
from pip_assets.store.store import Store
from pip_assets_tests.compatibility.conftest import unpacked
from pip_assets_tests.support.pipeline import files_in
from pip_assets_tests.support.receipts import receipts_of

STAGES = {
    "acquisitions": "acquire",
    "validations": "validate",
    **{s: s for s in ("clean", "metadata", "deflate")},
}


@pytest.fixture(params=["workspace_1", "workspace_2"])
def root(request, tmp_path):
    return unpacked(request.param, tmp_path)


def test_every_receipt_and_file_of_every_segment_is_read(root):
    store, seen = Store(root / "store"), set()
    for path in sorted((root / "store/manifest").glob("*.segment")):
        text = path.read_text("utf-8").splitlines()[1]
        old, new = json.loads(text)["changes"], store.manifest.segment(int(path.stem)).changes
        for table, stage in STAGES.items():
            ids = {key: each and each["version_id"] for key, each in old.get(table, {}).items()}
            assert {key: each and each.version_id for key, each in receipts_of(stage, new).items()} == ids
            seen |= {stage} if ids else set()
        assert all(each.path in text for each in new.artifacts())
    assert seen == set(STAGES.values())
    assert {each.path.split("/")[1] for each in store.read().artifacts()} >= {
        "raw",
        "clean",
        "metadata",
        "deflated",
    }


def test_a_run_leaves_the_old_segments_and_spares_later_readers_their_conversion(root, monkeypatch):
    before = {
        name: data for name, data in files_in(root / "store/manifest").items() if "segment" in str(name)
    }
    Workspace(root).run()
    assert before.items() <= files_in(root / "store/manifest").items()
    monkeypatch.setattr("pip_assets.store.manifest.upgraded", None)
    assert receipts_of("deflate", Store(root / "store").read())
