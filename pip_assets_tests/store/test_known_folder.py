import shutil

import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT, two_surveys


@pytest.fixture
def builder(tmp_path):
    """Its store and its release are on another drive."""
    builder = two_surveys(tmp_path / "workspace")
    builder.set_config("store", str(tmp_path / "drive/store"))
    builder.set_config("releases.folder", str(tmp_path / "drive/releases"))
    assert [command(builder.root, *line.split()).status for line in ("run", "release freeze")] == [0, 0]
    return builder


def refusals(root, *lines):
    ended = [command(root, *line.split(), "--json") for line in lines]
    return {(each.status, each.json["error_type"] if each.status else None) for each in ended}


@pytest.mark.parametrize("leaves_a_mount_point", [False, True])
def test_a_missing_store_stops_every_command_until_it_is_back(builder, tmp_path, leaves_a_mount_point):
    store = tmp_path / "drive/store"
    store.rename(tmp_path / "unmounted")
    if leaves_a_mount_point:
        store.mkdir()
        (store / ".DS_Store").touch()
    lines = "run", "plan", "store verify", "store probe", "store gc", "inventory", "log", "controls"
    others = "estimates", "versions", "release check", f"export {FIRST_OUTPUT}"
    assert refusals(builder.root, *lines, *others) == {(1, "store_missing")}
    assert [path.name for path in store.glob("*")] == [".DS_Store"] * leaves_a_mount_point
    assert refusals(builder.root, "release test", "release list") == {(0, None)}

    shutil.rmtree(store, ignore_errors=True)
    (tmp_path / "unmounted").rename(store)
    assert command(builder.root, "run", "--json").json["outcome"] == "no_work"


def test_missing_releases_do_not_free_their_names(builder, tmp_path):
    shutil.rmtree(tmp_path / "drive/releases")
    lines = "release freeze", "release check", "release list", "release promote", "report"
    assert refusals(builder.root, *lines) == {(1, "releases_missing")}
    assert refusals(builder.root, "run") == {(0, None)}
    assert not (tmp_path / "drive/releases").exists()


def test_the_message_gives_the_way_to_start_afresh(builder, tmp_path):
    shutil.rmtree(tmp_path / "drive")
    for line, remedy in (("run", "store forget"), ("release freeze", "store forget --releases")):
        assert f"`pip-assets {remedy}`" in command(builder.root, *line.split(), "--json").json["message"]
        assert refusals(builder.root, remedy, line) == {(0, None)}
    shutil.rmtree(tmp_path / "drive")
    assert refusals(builder.root, "run") == {(1, "store_missing")}


def test_another_setting_or_a_deleted_memory_starts_afresh(builder, tmp_path):
    shutil.rmtree(tmp_path / "drive")
    builder.set_config("store", "another")
    assert refusals(builder.root, "run") == {(0, None)}
    shutil.rmtree(builder.root / "another")
    shutil.rmtree(builder.root / ".pip-assets")
    assert refusals(builder.root, "run", "release freeze") == {(0, None)}


def test_a_copy_without_the_store_starts_afresh_and_a_moved_workspace_learns_its_place(tmp_path):
    root = two_surveys(tmp_path / "workspace").root
    assert refusals(root, "run", "release freeze") == {(0, None)}
    copy = shutil.copytree(root, tmp_path / "copy", ignore=shutil.ignore_patterns("store", "releases"))
    assert refusals(copy, "run", "release freeze") == {(0, None)}

    moved = root.rename(tmp_path / "moved")
    assert command(moved, "run", "--json").json["outcome"] == "no_work"
    shutil.rmtree(moved / "releases")
    assert refusals(moved, "release list") == {(1, "releases_missing")}


@pytest.mark.parametrize("seen_by", ["running", "reading"])
@pytest.mark.parametrize("lost", ["one file", "a whole run"])
def test_the_loss_of_the_newest_manifest_files_is_noticed_and_a_run_mends_it(tmp_path, seen_by, lost):
    builder, colleague = (two_surveys(tmp_path / name) for name in ("ours", "theirs"))
    colleague.set_config("store", str(builder.root / "store"))
    root, manifest = builder.root, builder.root / "store/manifest"
    command(root, "run")
    earlier = set(manifest.iterdir())
    for each in (builder, colleague):
        each.set_cpi(FIRST, 3.0)
    command(root if seen_by == "running" else colleague.root, "run")
    if seen_by == "reading":
        command(root, "inventory")
    for path in sorted(set(manifest.iterdir()) - earlier)[-1 if lost == "one file" else 0 :]:
        path.unlink()

    assert refusals(root, "estimates", "store gc") == {(1, "manifest_damaged")}
    assert command(root, "store", "verify").status == 1
    assert "manifest_damaged" in command(root, "release", "check", "--json").out

    ran = command(root, "run", "--json")
    assert (ran.status, [warning["code"] for warning in ran.json["warnings"]]) == (0, ["manifest_damaged"])
    assert refusals(root, "store verify", "store gc") == {(0, None)}
    means = {row["pip_id"]: row["mean_ppp"] for row in command(root, "estimates", "--json").json}
    assert means[FIRST_OUTPUT] == pytest.approx(builder.expected_mean_ppp(FIRST_OUTPUT))
    assert command(root, "run", "--json").json["warnings"] == []
