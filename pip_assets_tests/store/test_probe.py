import errno
import os
import shutil

import pytest

from pip_assets.store.probe import has_passed_probe, probe
from pip_assets.store.storage import Storage
from pip_assets.store.store import Store


def faults(result):
    return {finding.code: finding.message for finding in result.findings if finding.severity == "error"}


def test_a_local_disk_passes_for_as_long_as_the_store_stays_there(store, tmp_path):
    names = set(store.storage.names(""))
    assert not has_passed_probe(store)

    result = probe(store)

    assert (result.passed, len(result.findings), has_passed_probe(store)) == (True, 5, True)
    assert set(store.storage.names("")) == {*names, "probe.result"}
    assert not has_passed_probe(Store(shutil.copytree(store.root, tmp_path / "moved")))


def no_links(*_):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.mark.parametrize(("claim", "cause"), [(os.replace, "replaced the file"), (no_links, "not permitted")])
def test_a_share_without_exclusive_creation_fails(store, monkeypatch, claim, cause):
    probe(store)
    monkeypatch.setattr(os, "rename" if os.name == "nt" else "link", claim)

    found = faults(probe(store))

    assert set(found) == {"exclusive_creation", "exclusive_race"}
    assert cause in found["exclusive_creation"]
    assert not has_passed_probe(store)


def test_a_share_that_shows_part_of_a_renamed_file_fails(store, monkeypatch):
    def read(self, name, real=Storage.read):
        data = real(self, name)
        return data[:100] if data and name.startswith("whole") else data

    monkeypatch.setattr(Storage, "read", read)
    assert set(faults(probe(store))) == {"atomic_rename"}


def test_a_share_whose_listing_lags_fails(store, monkeypatch):
    monkeypatch.setattr(Storage, "sizes", lambda self, folder: {})
    assert set(faults(probe(store))) == {"rename_replaces"}
