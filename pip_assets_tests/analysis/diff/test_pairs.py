import shutil

import pytest

from pip_assets_tests.release.gates.released import OUTPUT, V1

RENAMED, NEW_ID = V1.replace("HBS", "LSMS"), OUTPUT.replace("HBS", "LSMS")


@pytest.fixture
def site(released_once, tmp_path):
    return released_once.copy(tmp_path / "workspace")


@pytest.mark.parametrize("factor", [1, 2])
def test_a_rename_is_neither_a_removal_nor_an_addition(site, factor):
    site.add_survey(RENAMED, site.surveys[V1])
    site.set_cpi(RENAMED, site.cpi(V1) * factor)
    site.remove_survey(V1)
    site.remove_pfw(V1)
    assert site.blocking() == []
    diff = site.workspace.diff("latest")
    assert (diff.added, diff.removed, diff.findings) == ([], [], [])
    assert [(each.old_pip_id, each.pip_id) for each in diff.renamed] == [(OUTPUT, NEW_ID)]
    means = [(c.old_pip_id, c.old / c.new, *c.causes) for c in diff.changed if c.measure == "mean_ppp"]
    assert means == ([] if factor == 1 else [(OUTPUT, pytest.approx(2), "cpi")])
    assert f"{OUTPUT} -> {NEW_ID}" in site.command("diff").out


def test_another_welfare_type_is_no_rename(site):
    site.add_survey(RENAMED, site.surveys[V1])
    site.set_pfw(RENAMED, datatype="I")
    site.remove_survey(V1)
    site.remove_pfw(V1)
    assert [finding.code for finding in site.blocking()] == ["gone"]
    diff = site.workspace.diff()
    assert (len(diff.added), len(diff.removed), diff.renamed) == (1, 1, [])


def test_what_if_says_which_file_is_to_be_renamed(site, tmp_path):
    site.add_survey(RENAMED)
    site.remove_survey(RENAMED)
    site.remove_pfw(V1)
    diff = site.workspace.what_if(shutil.copytree(site.root / "auxiliary", tmp_path / "candidate"))
    assert [(entry.pip_id, entry.cause) for entry in diff.removed] == [(OUTPUT, "framework")]
    assert f"XAA_2018_LSMS in the place of {OUTPUT}" in diff.findings[0].message
