"""Every kind of blocker is provoked, and each command that it offers is typed."""

import shlex

import pytest

from pip_assets import Workspace
from pip_assets_tests.compatibility.conftest import unpacked
from pip_assets_tests.release.gates.blocker_kinds import blocker_kinds
from pip_assets_tests.release.gates.blockers import CASES
from pip_assets_tests.release.gates.released import Released
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import small_world

QUICK = (
    *("gone-dropped_by_the_framework", "failed-corrupt_after_an_invalid_version", "empty-new_store"),
    *("duplicate_data-copy_of_another_year", "household_weights-new_version"),
    *("unsigned_decision-placeholder_in_a_row", "ignored_key-misspelt_dataset_key"),
)


@pytest.fixture(scope="module")
def plain(released_once):
    return released_once


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    site = small_world(tmp_path_factory.mktemp("world"))
    site.set_config("workers", 0)
    site.workspace = Workspace(site.root)
    Released.release(site, "20230101")
    return site


def copy_of(site, root):
    other = site.copy(root)
    other.workspace = Workspace(root)
    return other


def blockers(site):
    return {(f.gate, f.code, f.subject): f for f in site.workspace.check_release().blocking}


def provoked(case, request, folder):
    """The harmed workspace, its blockers, and a way to end a cause that passes by itself."""
    site = copy_of(request.getfixturevalue("world" if case.in_world else "plain"), folder)
    passing_cause = iter(case.provoke(site) or ())
    next(passing_cause, None)
    if case.runs:
        command(site.root, "run")
    return site, blockers(site), lambda: next(passing_cause, None)


def settles(site, name, remedy):
    ended = command(site.root, *shlex.split(remedy.replace('"..."', '"As agreed"'))[1:])
    assert (ended.status, ended.err) == (0, ""), remedy
    after = blockers(site)
    assert name not in after, remedy
    return after


def test_every_kind_of_blocker_has_a_case(plain):
    assert blocker_kinds(plain.workspace.check_release().links) == {(each.gate, each.code) for each in CASES}


@pytest.mark.parametrize(
    "case",
    [pytest.param(c, id=c.name, marks=() if c.name in QUICK else pytest.mark.thorough) for c in CASES],
)
def test_the_first_command_settles_the_blocker(case, request, tmp_path):
    site, before, wait = provoked(case, request, tmp_path / "first")
    wait()
    names = [name for name in before if name[:2] == (case.gate, case.code)]
    assert names, list(before)
    remedies = before[names[0]].remedies
    assert len(remedies) == len(case.offers), remedies
    assert all(words in remedy for words, remedy in zip(case.offers, remedies, strict=True)), remedies
    after = settles(site, names[0], remedies[0])
    assert after.keys() <= before.keys() or remedies[0].startswith("pip-assets run")  # A run shows more.


@pytest.mark.thorough
@pytest.mark.parametrize("case", [each for each in CASES if each.offers[1:]], ids=lambda case: case.name)
def test_so_does_each_of_the_others(case, request, tmp_path):
    for at in range(1, len(case.offers)):
        site, before, wait = provoked(case, request, tmp_path / str(at))
        name = next(name for name in before if name[:2] == (case.gate, case.code))
        settles(site, name, before[name].remedies[at])
        wait()


def test_nothing_offers_to_admit_a_survey_whose_welfare_holds_a_code(tmp_path):
    workspace = Workspace(unpacked("misread_2", tmp_path))
    workspace.run()
    offered = {f.code: f.remedies for f in workspace.check_release().findings}
    assert "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG withhold" in offered["gone"][0]
    assert not any(" admit " in each for each in (*offered["gone"], *offered["invalid"]))
