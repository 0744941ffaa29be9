import shutil

from pip_assets_tests.release.frozen_workspace import NEW, OLD, reseal
from pip_assets_tests.support.command import command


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
