"""`release publish`, to a folder."""

import errno
import shutil
from itertools import count

import fsspec
import pytest
from fsspec.implementations.local import LocalFileSystem

from pip_assets import Workspace
from pip_assets.model.errors import PipAssetsError
from pip_assets_tests.release.frozen_workspace import NEW, OLD, files_of, reseal
from pip_assets_tests.support.command import command


@pytest.fixture
def url(tmp_path):
    return str(tmp_path / "open data")


def published(url):
    return dict(fsspec.get_mapper(url))


def publish(root, *arguments):
    return command(root, "release", "publish", *arguments, "--json")


def test_the_public_folder_is_copied_and_only_the_promoted_release_becomes_the_latest(root, url):
    done = publish(root, url).json
    assert published(url) == files_of(root, NEW)
    assert (done["copied"], done["files"]) == (len(files_of(root, NEW)),) * 2
    assert (done["latest"], done["replaced"], done["promoted"]) == (None, None, False)
    assert publish(root, url, "latest").json["latest"] == OLD
    assert "release promote" in command(root, "release", "publish", url).out
    assert published(url)["latest.txt"] == (root / "releases/latest.txt").read_bytes() == f"{OLD}\n".encode()

    Workspace(root).promote_release()
    assert publish(root, url, "--no-latest").json["latest"] == OLD
    again = Workspace(root).publish_release(url)
    assert (again.copied, again.latest, again.replaced, again.promoted) == (0, NEW, OLD, True)
    assert publish(root, url, OLD).json["latest"] == NEW
    assert published(url)["latest.txt"] == f"{NEW}\n".encode()


def test_a_file_url_reaches_the_folder_that_it_spells(root, tmp_path):
    assert publish(root, (folder := tmp_path / "open données 100%").as_uri()).status == 0
    assert (set(tmp_path.iterdir()), published(str(folder))) == ({root, folder}, files_of(root, NEW))


def test_records_go_only_when_asked_and_the_copy_keeps_the_contract(root, tmp_path):
    assert publish(root, tmp_path / "out").status == 0
    assert command(root, "release", "test", tmp_path / "out" / NEW, "--public-only").status == 0
    assert not (tmp_path / "out" / NEW / "microdata").exists()
    confidential = [path for path in (root / "releases" / NEW / "microdata").rglob("*") if path.is_file()]
    assert publish(root, tmp_path / "out", "--microdata").json["copied"] == len(confidential) == 3 + 9
    assert command(root, "release", "test", tmp_path / "out" / NEW).status == 0
    assert publish(root, tmp_path / "out").json["copied"] == 0


def test_it_can_be_repeated_after_any_write_was_broken_off(root, tmp_path, monkeypatch):
    workspace, whole, real = Workspace(root), files_of(root, NEW), LocalFileSystem.pipe_file
    monkeypatch.setattr("pip_assets.release.publishing.require_contract", lambda *_, **__: None)  # For speed.
    workspace.promote_release()
    for failing in range(len(whole)):
        url, writes = str(tmp_path / str(failing)), count()
        fsspec.get_mapper(url, auto_mkdir=True)["latest.txt"] = OLD.encode()

        def pipe_file(files, path, data, writes=writes, failing=failing, **options):
            if next(writes) == failing:
                real(files, path, data[: len(data) // 2], **options)
                raise OSError(errno.ECONNRESET, "Connection reset")
            real(files, path, data, **options)

        with monkeypatch.context() as patch, pytest.raises(PipAssetsError, match="Connection reset"):
            patch.setattr(LocalFileSystem, "pipe_file", pipe_file)
            workspace.publish_release(url)
        assert published(url)["latest.txt"] == OLD.encode()
        workspace.publish_release(url)
        assert published(url) == whole | {"latest.txt": f"{NEW}\n".encode()}


def test_a_file_that_arrives_altered_keeps_latest_from_moving(root, url, monkeypatch):
    Workspace(root).promote_release()
    real = LocalFileSystem.pipe_file

    def pipe_file(files, path, data, **options):
        real(files, path, data[::-1] if path.endswith("estimates.csv") else data, **options)

    monkeypatch.setattr(LocalFileSystem, "pipe_file", pipe_file)
    assert publish(root, url).json["error_type"] == "copy_differs"
    assert not {"latest.txt", f"{NEW}/public/manifest.json"} & published(url).keys()


@pytest.mark.parametrize("lacks", [[], ["manifest.json"], ["manifest.json", "manifest.sha256"]])
def test_another_release_of_the_name_is_never_overwritten_even_if_unfinished(root, url, tmp_path, lacks):
    other = shutil.copytree(root / "releases" / NEW, tmp_path / "other" / "releases" / NEW)
    (other / "public" / "README.md").write_text("Another team's")
    reseal(other)
    theirs = {k: v for k, v in files_of(tmp_path / "other", NEW).items() if k.split("/")[-1] not in lacks}
    fsspec.get_mapper(url, auto_mkdir=True).update(theirs)
    assert publish(root, url).json["error_type"] == "name_taken"
    assert published(url) == theirs


def test_a_release_that_breaks_its_contract_is_not_published(root, url):
    next((root / "releases" / NEW / "microdata").rglob("*.parquet")).write_bytes(b"Altered")
    assert publish(root, url).json["error_type"] == "contract_failed"
    assert published(url) == {}


@pytest.mark.parametrize("place", ["releases", "store/out", f"releases/{OLD}"])
def test_the_workspaces_own_folders_are_no_place_to_publish(root, place):
    assert publish(root, root / place).json["error_type"] == "protected_path"
    assert (root / "releases/latest.txt").read_text() == f"{OLD}\n"
