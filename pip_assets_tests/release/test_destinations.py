"""Where an export may go, and who can read it there."""

import os

import pytest

from pip_assets import Workspace
from pip_assets_tests.release.frozen_workspace import NEW
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import OwnSurvey, files_in
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT, two_surveys

posix = pytest.mark.skipif(os.name == "nt", reason="It needs permission bits and links.")


@pytest.mark.parametrize(
    "place",
    [
        f"surveys/{FIRST}.dta",
        f"elsewhere/../surveys/{FIRST}.dta",
        "store/inventories/pip_inventory.parquet",
        "auxiliary/cpi.csv",
        "waivers.csv",
        f"releases/{NEW}/public/estimates.csv",
        f"releases/{NEW}/public/records.csv",
    ],
)
def test_no_export_writes_over_an_input_or_into_the_store_or_a_release(root, place):
    Workspace(root).plan()  # A copied workspace notes its store when it first reads it.
    before = files_in(root)
    for words in (["export", FIRST_OUTPUT], ["estimates"]):
        assert command(root, *words, "--out", root / place, "--json").json["error_type"] == "protected_path"
    folder = (root / place).parent if "/" in place else root / "store/new"
    for words in (["export", "--all"], ["release", "export"]):
        assert command(root, *words, "--out", folder, "--json").json["error_type"] == "protected_path"
    assert files_in(root) == before


@posix
def test_nor_by_a_link_or_into_a_copy_of_a_release(root, tmp_path):
    (tmp_path / f"{FIRST_OUTPUT}.dta").symlink_to(root / "surveys" / f"{FIRST}.dta")
    assert command(root, "export", "--all", "--format", "dta", "--out", tmp_path).status == 2
    copy = Workspace(root).export_release(tmp_path / "open").path
    assert command(root, "export", FIRST_OUTPUT, "--out", copy / "public").status == 2


def test_a_workspace_that_is_its_own_source_takes_exports_and_keeps_its_inputs(tmp_path):
    builder, own = two_surveys(tmp_path), OwnSurvey(tmp_path)
    builder.set_config("source.path", ".")
    Workspace(tmp_path).run()
    own.describe(current_file=str(own.deliver([{"hhid": 1}]).rename(tmp_path / "sent.csv")))
    places = f"surveys/{FIRST}.dta", "sent.csv", "mine.csv"
    assert [command(tmp_path, "export", FIRST_OUTPUT, "--out", tmp_path / p).status for p in places] == [
        2,
        2,
        0,
    ]


@posix
@pytest.mark.parametrize(("store", "copy"), [(0o700, 0o600), (0o750, 0o640), (0o755, 0o644)])
def test_no_copy_of_records_is_more_readable_than_the_store(tmp_path, request, store, copy):
    mask = os.umask(0o022)
    request.addfinalizer(lambda: os.umask(mask))
    root, out = two_surveys(tmp_path / "workspace").root, tmp_path / "out"
    workspace = Workspace(root)
    workspace.run()
    (root / "store").chmod(store)
    workspace.freeze_release(stata=True)
    workspace.export_many(out=out / "microdata/store")
    workspace.export_many(out=out / "microdata/release", release="20220909")
    workspace.export_release(out / "exported", microdata=True)
    workspace.publish_release(out / "published", microdata=True)
    modes = {path: path.stat().st_mode & 0o777 for path in (*files_in(out), *files_in(root / "releases"))}
    assert [mode for path, mode in modes.items() if "microdata" in path.parts] == [copy] * (16 + 3 * 9)
    assert {mode for path, mode in modes.items() if "public" in path.parts} == {0o644}


@posix
def test_a_file_that_is_written_again_does_not_get_looser_permissions(root, tmp_path):
    (tmp_path / "mine.dta").touch(0o600)
    assert Workspace(root).export(FIRST_OUTPUT, out=tmp_path / "mine.dta").stat().st_mode & 0o777 == 0o600
