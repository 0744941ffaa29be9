import errno
import os
import shutil
from itertools import count

import pytest
import yaml

from pip_assets import Workspace
from pip_assets.model.errors import StoreError
from pip_assets_tests.release.frozen_workspace import NEW, OLD, reseal
from pip_assets_tests.support.command import command
from pip_assets_tests.support.platforms import needs_symlinks


def latest(root):
    return (root / "releases" / "latest.txt").read_text().strip()


def test_promoting_an_earlier_release_rolls_back(root):
    assert command(root, "release", "promote", "--json").json["replaced"] == OLD
    assert latest(root) == NEW
    assert command(root, "release", "promote", OLD[:8]).status == 0
    assert latest(root) == OLD
    assert [row["latest"] for row in command(root, "release", "list", "--json").json] == [True, False]


def test_another_release_under_a_frozen_name_is_not_promoted(root):
    folder = root / "releases" / NEW
    (folder / "public" / "README.md").write_text("Rewritten")
    reseal(folder)
    assert command(root, "release", "promote", "--json").json["error_type"] == "replaced"
    shutil.rmtree(folder)
    shutil.copytree(folder.with_name(OLD), folder)
    assert command(root, "release", "promote", "--json").json["error_type"] == "renamed"
    assert latest(root) == OLD


def test_an_export_leaves_the_records_behind_unless_told(root, tmp_path):
    assert command(root, "release", "export", "--out", tmp_path / "open").status == 0
    assert [path.name for path in (tmp_path / "open" / NEW).iterdir()] == ["public"]
    assert command(root, "release", "test", tmp_path / "open" / NEW, "--public-only").status == 0
    assert command(root, "release", "export", "--out", tmp_path / "open").status == 2

    assert command(root, "release", "export", OLD, "--out", tmp_path / "whole", "--microdata").status == 0
    assert command(root, "release", "test", tmp_path / "whole" / OLD).status == 0


def test_an_altered_file_is_not_exported(root, tmp_path):
    (root / "releases" / NEW / "public" / "estimates.csv").write_text("Altered")
    assert command(root, "release", "export", "--out", tmp_path / "open").status == 1
    assert list((tmp_path / "open").iterdir()) == []


def test_whichever_write_fails_a_failed_promotion_leaves_no_trace(root, monkeypatch):
    workspace, real, ends = Workspace(root), os.fsync, []
    workspace.promote_release(OLD)
    # The record and latest.txt are each flushed, and so are their folders, which Windows does not allow.
    expected = ["failed"] * (2 if os.name == "nt" else 3) + ["promoted"]
    while len(ends) < len(expected):
        calls = count()

        def fsync(descriptor, calls=calls):
            if next(calls) == len(ends):
                raise OSError(errno.EIO, "The share went away")
            real(descriptor)

        monkeypatch.setattr(os, "fsync", fsync)
        try:
            workspace.promote_release()
            ends.append("promoted")
        except StoreError:
            ends.append("failed")
        new = workspace.releases()[1]
        assert (new.latest, bool(new.promoted_at)) == (ends[-1] == "promoted",) * 2
    assert ends == expected


@needs_symlinks
def test_a_register_that_cannot_be_written_leaves_latest_as_it_was(root):
    shutil.rmtree(promotions := root / "releases/.register/promotions")
    promotions.symlink_to("nowhere")
    assert command(root, "release", "promote").status == 1
    assert latest(root) == OLD


def test_the_files_that_excel_and_file_browsers_leave_are_ignored(root, tmp_path):
    releases, listed = root / "releases", command(root, "release", "list", "--json").json
    for folder in [releases, *(path for path in releases.rglob("*") if path.is_dir())]:
        for name in ("~$estimates.csv", ".~lock.estimates.csv#", "._README.md", "thumbs.db", ".DS_Store"):
            (folder / name).write_bytes(b"\0\5\xff")
    assert command(root, "release", "list", "--json").json == listed
    assert command(root, "release", "promote").status == 0
    assert command(root, "release", "export", "--out", tmp_path / "open").status == 0
    assert list((tmp_path / "open").rglob("~*")) == []
    (releases / NEW / "public" / "estimates (1).csv").touch()
    assert command(root, "release", "promote").status == 1


@pytest.mark.parametrize("verb", ["publish", "export"])
def test_a_release_with_a_lower_minimum_than_the_workspaces_stays_inside(root, tmp_path, verb):
    settings = yaml.safe_load((root / "pip-assets.yml").read_text())
    settings.setdefault("estimates", {})["min_households"] = 30
    (root / "pip-assets.yml").write_text(yaml.safe_dump(settings))
    ended = command(root, "release", verb, tmp_path / "outside", "--json")
    assert (ended.status, ended.json["error_type"]) == (1, "not_safe_to_publish")
    assert "min_households is 30" in ended.json["message"] and not (tmp_path / "outside").exists()
