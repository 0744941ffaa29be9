"""Passing over settled countries saves time, and changes nothing else."""

import random
from datetime import timedelta

import pytest

from pip_assets import Workspace
from pip_assets.model.errors import TableError
from pip_assets.surveys import settled
from pip_assets.surveys.project import Project
from pip_assets.surveys.scope import Scope
from pip_assets_tests.support.own_survey import OwnSurvey
from pip_assets_tests.support.pipeline import built, damage, ended, files_in
from pip_assets_tests.support.world_builder import survey_id

XAA, XAA_ID, XAB = survey_id("XAA", 2010), "XAA_2010_HBS_CON_GPWG", survey_id("XAB", 2014)
EVERYWHERE = {"XAA", "XAB", "XAD", "wor"}


@pytest.fixture
def world(world_once, tmp_path):
    world = world_once.copy(tmp_path)
    assert world.run().outcome == "no_work"
    return world


@pytest.fixture
def decided(world, monkeypatch):
    """The first letters of the scopes that were looked at."""
    seen, begin = set(), Scope.begin_next_step
    monkeypatch.setattr(Scope, "begin_next_step", lambda scope: (seen.add(scope.name[:3]), begin(scope)))
    return seen


def told(result):
    return sorted(result.nodes, key=str), result.warnings, [each.counts for each in result.stages.values()]


def rewrite(world, table, old, new):
    path = world.root / "auxiliary" / f"{table}.csv"
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def test_an_unchanged_run_reads_no_table_decides_nothing_and_tells_the_same(world, decided, monkeypatch):
    (world.root / "auxiliary" / "gdm old.csv").touch()
    world.set_cpi(XAB, -1, base_year=2011)
    world.remove_survey(XAB)
    world.run()
    expected = world.run()
    assert {each.code for each in expected.warnings} == {"auxiliary_file_unread", "bad_auxiliary_row"}
    decided.clear()
    monkeypatch.setattr(Project, "read_auxiliary", None)
    assert told(world.run()) == told(expected)
    assert world.plan().nodes == []
    assert decided == set()


@pytest.mark.parametrize(
    "change",
    [
        lambda world: world.set_cpi(XAA, 1.5),
        lambda world: world.set_gdp("XAA", 2012, 1500),
        lambda world: world.set_pfw(XAA, inpovcal=0),
        lambda world: world.replace_survey(XAA, seed=5),
        lambda world: world.remove_survey(XAA),
        lambda world: world.add_even_survey("XAA", 2013, 5),
        lambda world: world.decide(f"{XAA},withhold,Embargo,ana,"),
        lambda world: damage(world.path(XAA_ID, "deflate"), "deleted"),
        lambda world: damage(world.path(XAA_ID, "raw"), "resized"),
        lambda world: world.store.artifacts.mark_damaged(world.output(XAA_ID).clean_file.path),
    ],
)
def test_a_change_in_one_country_leaves_the_others_undecided(world, decided, change):
    change(world)
    with world.unsettled():
        expected = world.plan()
    decided.clear()
    assert world.plan() == expected
    assert built(world.run())
    assert decided == {"XAA", "wor"}
    with world.unsettled():
        assert world.plan().nodes == []


@pytest.mark.parametrize(
    "change",
    [
        lambda world: world.set_config("lineup.floor", 1),
        lambda world: rewrite(world, "cpi", "cpi2017", "cpi2018"),
        lambda world: rewrite(world, "cpi", "XAA", "X?A"),
        lambda world: world.set_gdp("XAC", 2017, 1000),
        lambda world: (world.root / "auxiliary" / "income_groups.csv").unlink(),
    ],
)
def test_a_change_in_what_all_countries_share_has_them_all_decided(world, decided, change):
    change(world)
    world.run()
    assert decided == EVERYWHERE


def test_another_countrys_numbers_can_change_what_a_cell_means(world):
    path = world.root / "auxiliary" / "gdp.csv"

    def write(other):
        rows = [f"XAA;national;{year};1,500" for year in range(2010, 2017)]
        rows += [f"{code};national;{year};{other}" for code in ("XAB", "XAD") for year in range(2010, 2017)]
        path.write_text("\n".join(["country_code;data_level;year;gdp", *rows, ""]), "utf-8")

    write("1500,5")
    assert world.run().outcome == "success" and world.run().outcome == "no_work"
    write("1,500.5")
    assert {node.entity_id[:3] for node in world.plan_both_ways().nodes} == {"XAA", "wor"}


def test_a_country_without_surveys_still_counts_in_the_world(world, decided):
    world.set_pop("XAC", 2012, 2_000_000)
    assert built(world.run()) == {"totals:world"}
    assert decided == {"wor"}


def test_an_embargo_ends_on_its_day_with_no_file_changed(world):
    world.decide(f"{XAA},withhold,Embargo,ana,{world.today + timedelta(2)}")
    assert built(world.run()) == {"lineup:XAA", "totals:world"}
    world.today += timedelta(1)
    assert not built(world.run())
    world.today += timedelta(1)
    assert built(world.run()) == {"lineup:XAA", "totals:world"}


def test_a_colleagues_run_is_noticed_even_if_it_left_the_same_files(world):
    with world.unsettled():
        world.set_cpi(XAA, 2.0)
        world.run()
    world.set_cpi(XAA, 1.0)
    world.run()
    world.run()
    with world.unsettled():
        world.set_cpi(XAA, 2.0)
        world.run()
    world.set_cpi(XAA, 1.0)
    assert f"deflate:{XAA_ID}" in built(world.run())


def test_a_failure_is_tried_again_each_time(world):
    world.corrupt_survey(XAA)
    for _ in range(3):
        assert ended(world.run(), "failed") == {f"validate:{XAA}"}


def test_a_run_that_forces_or_narrows_passes_nothing_over(world):
    before = (world.root / settled.FILE).read_bytes()
    assert f"clean:{XAB}" in built(world.run(force_surveys=(XAB,)))
    assert {node.entity_id[:3] for node in world.run(countries=("XAD",)).nodes} == {"XAD", "wor"}
    assert (world.root / settled.FILE).read_bytes() == before


def test_other_code_trusts_no_earlier_decision(world, decided, monkeypatch):
    monkeypatch.setattr(settled, "_INSTALLED", "another")
    assert world.run().outcome == "no_work"
    assert decided == EVERYWHERE


@pytest.mark.parametrize("how", ["deleted", "resized", "flipped", "newer", "a folder"])
def test_losing_the_note_costs_only_time(world, decided, how):
    expected, path = world.run(), world.root / settled.FILE
    if how == "newer":
        path.write_bytes(b'{"format_version": 99}\n')
    elif how == "a folder":
        path.unlink()
        path.mkdir()
    else:
        damage(path, how)
    assert told(world.run()) == told(expected)
    assert decided == EVERYWHERE


def test_a_folder_of_tables_that_cannot_be_opened_is_not_taken_for_an_absent_one(tmp_path):
    own = OwnSurvey(tmp_path)
    own.describe(in_release=True)
    workspace = Workspace(own.root)
    assert [workspace.run().outcome for _ in range(2)] == ["success", "no_work"]
    (own.root / "auxiliary").touch()
    with pytest.raises(TableError, match="cannot be opened"):
        Workspace(own.root).run()


def test_a_plan_writes_no_note(world):
    (world.root / settled.FILE).unlink()
    before = files_in(world.root)
    world.plan()
    assert files_in(world.root) == before


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.thorough) for n in range(2, 20))])
def test_after_any_history_of_a_world_the_note_changes_no_plan(world, seed):
    pick = random.Random(seed).choice
    names = sorted(world.paths)

    def colleague():
        with world.unsettled():
            world.set_gdp("XAD", 2013, 1100)
            world.run()
        world.set_gdp("XAD", 2013, 1000)

    def delete_artifact():
        pick(sorted((world.root / "store" / "artifacts").glob("*/*"))).unlink()

    changes = [
        lambda: world.set_cpi(pick(names), pick([1.0, 1.5, -1])),
        lambda: world.set_pop(pick(list(world.regions)), 2014, pick([1_000_000, 1_500_000])),
        lambda: world.set_pfw(pick(names), inpovcal=pick([0, 1])),
        lambda: world.decide(f"{pick(names)},withhold,Embargo,ana,{world.today + timedelta(1)}"),
        lambda: setattr(world, "today", world.today + timedelta(1)),
        lambda: world.replace_survey(pick(names), seed=pick([1, 2])),
        lambda: world.shuffle_rows(pick([1, 2])),
        colleague,
        delete_artifact,
    ]
    for _ in range(12):
        pick(changes)()
        world.plan_both_ways()
        for _ in range(pick([0, 1, 2, 2])):
            world.run()
    world.run()
    with world.unsettled():
        expected = world.run()
    assert told(world.run()) == told(expected)
