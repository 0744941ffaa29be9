"""In 2016 the north was (250,000 + 600,000) / 4,000,000 poor, of 5,000,000, and the south had 200,000."""

import shutil

import pandas as pd
import pytest
import yaml

from pip_assets import Workspace
from pip_assets.model.errors import NotBuiltError
from pip_assets_tests.compatibility.conftest import unpacked
from pip_assets_tests.release.notes.two_releases import NAME, NEW, NOTE, OLD, REASON, freeze, revise
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import YEARS, even_records, survey_id


def notes_of(world, *names):
    return Workspace(world.root).release_notes(*names)


def in_2016(notes, line=2.0):
    own = (each for each in notes.totals if (each.reporting_year, each.poverty_line) == (2016, line))
    return {each.group: (each.old, each.new, each.causes) for each in own}


def listed(notes):
    return [(each.status, each.pip_id or each.old_pip_id, each.reason) for each in notes.surveys]


def figures(notes):
    return {(f.pip_id[:8], f.measure): (round(f.old, 12), round(f.new, 12), f.causes) for f in notes.figures}


def test_totals_with_their_causes(two_releases_once):
    notes = notes_of(two_releases_once, OLD, NEW)
    # A northern country passes a quarter of its change on to XAC.
    north = {"decision": 312_500, "cpi": 187_500}
    assert in_2016(notes) == {
        "NTH": (1_062_500, 1_562_500, north),
        "STH": (200_000, 100_000, {"survey": -100_000}),
        "WLD": (1_262_500, 1_662_500, north | {"survey": -100_000}),
    }
    assert (notes.headline_year, notes.cautions, notes.is_whole) == (2016, [], True)


def test_a_total_that_has_not_moved_is_there_too(two_releases_once):
    totals = {(t.group, t.reporting_year): t for t in notes_of(two_releases_once, OLD, NEW).totals}
    assert set(totals) == {(group, year) for group in ("NTH", "STH", "WLD") for year in YEARS}
    south = totals["STH", 2010]
    assert (south.old, south.new, south.causes) == (200_000, 200_000, {})
    assert (totals["STH", 2016].old_estimate_type, totals["STH", 2016].estimate_type) == (
        "projection",
        "actual",
    )


def test_country_years_with_their_reasons(two_releases_once):
    notes = notes_of(two_releases_once, OLD, NEW)
    assert listed(notes) == [
        ("new", "XAD_2016_HBS_CON_GPWG", "A new survey."),
        ("dropped", "XAA_2016_HBS_CON_GPWG", f"It is left out of this release. {NOTE}"),
        ("renamed", "XAD_2011_LSMS_CON_GPWG", "HBS 2011 is now LSMS 2011."),
        ("revised", "XAB_2014_HBS_CON_GPWG", "Revised CPI."),
    ]
    new, dropped, *_, revised = notes.surveys
    assert new.figures == pytest.approx({"headcount": 0.05, "mean_ppp": 20, "gini": 1 / 3}, abs=1e-3)
    assert (dropped.figures, revised.country_name) == ({}, NAME)
    assert figures(notes) == {
        ("XAB_2014", "headcount"): (0.2, 0.25, {"cpi": pytest.approx(0.05)}),
        ("XAB_2014", "mean_ppp"): (5, 4, {"cpi": -1}),
    }


def test_current_gives_what_freezing_it_would(two_releases_once):
    frozen, draft = (notes_of(two_releases_once, OLD, new) for new in (NEW, "current"))
    assert (draft.totals, draft.surveys, draft.figures) == (frozen.totals, frozen.surveys, frozen.figures)
    assert draft.cautions == ['This is a draft: "current" is not a frozen release.']


def test_identical_releases(one_release_once):
    notes = notes_of(one_release_once, OLD, OLD)
    assert (notes.surveys, notes.figures) == ([], [])
    assert in_2016(notes)["WLD"] == (1_262_500, 1_262_500, {})
    shown = command(one_release_once.root, "release", "notes", OLD, OLD).out
    assert "No country-year is new" in shown and f"in {notes.headline_year}, as before." in shown


def test_two_causes_of_one_figure_add_up_between_the_public_figures(world):
    name = survey_id("XAB", 2014, version=2)
    world.add_even_survey("XAB", 2014, 12.3456789, version=2)
    world.set_cpi(name, 1.1)
    public = pd.read_csv(freeze(world, NEW) / "public/estimates.csv").set_index("pip_id")
    notes = notes_of(world, OLD, NEW)
    old, new, causes = figures(notes)["XAB_2014", "mean_ppp"]
    assert (old, new) == (5, public.mean_ppp["XAB_2014_HBS_CON_GPWG"]) == (5, 5.61)
    assert causes == pytest.approx({"survey": 1.17284 * 1.05 / 1.1, "cpi": -5.58642 / 11}, abs=0.01)
    assert sum(causes.values()) == pytest.approx(new - old, abs=1e-12)
    assert (
        listed(notes)[0][2] == "Revised survey data. Revised CPI. Version V02_M_V01_A replaces V01_M_V01_A."
    )


def test_a_waivers_public_note_says_why_a_survey_was_dropped(world):
    world.remove_pfw(survey_id("XAA", 2010))
    freeze(world, NEW, public_note="Its sample was faulty.")
    reason = "The price framework no longer selects it. Its sample was faulty."
    assert listed(notes_of(world, OLD, NEW)) == [("dropped", "XAA_2010_HBS_CON_GPWG", reason)]


def test_a_survey_that_was_never_released_is_not_named(world):
    workspace, name = Workspace(world.root), world.add_even_survey("XAB", 2016, 7)
    workspace.run(workers=0)
    workspace.decide(name, "withhold", reason=REASON)
    refused = command(world.root, "release", "notes", OLD, "current")
    assert refused.status and "in spite of a decision to withhold" in " ".join(refused.err.split())
    workspace.run(workers=0)
    world.set_cpi(name, 2.0)
    workspace.run(workers=0)
    assert workspace.diff().changed
    for old in (OLD, "previous"):
        notes = notes_of(world, old)
        assert (notes.surveys, notes.figures, in_2016(notes)["WLD"][2]) == ([], [], {})


def test_an_earlier_version_follows_todays_decisions(world):
    workspace, name = Workspace(world.root), world.add_even_survey("XAB", 2016, 7)
    workspace.run(workers=0)
    version = workspace.project().store.read().number
    assert listed(notes_of(world, OLD, version)) == [("new", "XAB_2016_HBS_CON_GPWG", "A new survey.")]
    workspace.decide(name, "withhold", reason=REASON)
    workspace.run(workers=0)
    for names in ((OLD, version), (version, "current")):
        with pytest.raises(NotBuiltError, match="XAB_2016_HBS_CON_GPWG, in spite of a decision"):
            notes_of(world, *names)


def test_a_survey_that_failed_is_not_said_to_be_gone(world):
    world.paths[survey_id("XAA", 2010)].write_bytes(b"not a survey")
    Workspace(world.root).run(workers=0)
    notes = notes_of(world, OLD)
    assert listed(notes) == [("dropped", "XAA_2010_HBS_CON_GPWG", "Its data could not be processed.")]
    assert notes.cautions[1:] == [
        "Dropped only because current could not process the data: XAA_2010_HBS_CON_GPWG.",
        "Regions and the world are not compared, as those of current wait for a survey that failed.",
    ]
    assert listed(notes_of(world, "current", OLD))[0][2] == "Its data could not be processed before."


def test_a_survey_that_shrinks_to_a_few_households_gives_no_figure(world):
    name = survey_id("XAA", 2010)
    world.replace_survey(name, even_records(name, 40, rows=5))
    world.add_even_survey("XAB", 2016, 70, rows=5)
    Workspace(world.root).run(workers=0)
    notes = notes_of(world, OLD)
    assert [(each.status, any(each.figures.values())) for each in notes.surveys] == [
        ("new", False),
        ("revised", False),
    ]
    assert notes.figures == []

    freeze(world, NEW)
    world.set_config("estimates.min_households", 1)
    assert notes_of(world, OLD, NEW).figures == []


def test_a_line_that_the_old_release_lacked(world):
    world.set_config("estimates.lines", [2.0, 4.0])
    revise(world)
    freeze(world, NEW)
    notes = notes_of(world, OLD, NEW)
    assert in_2016(notes, 4.0)["STH"] == (400_000, 200_000, {"survey": -200_000})
    assert notes.cautions == [f"{notes.old} gave no figures at $4.00. They are computed from its surveys."]


@pytest.mark.parametrize("had_prices", [True, False])
def test_another_ppp_round(world, had_prices):
    """The new dollar buys half as much, so $5 is what $2.50 was."""
    year, version = 2021, "ppp_2021_v1_v1"
    old = OLD
    for name in world.paths:
        world.set_cpi(name, 1.0, base_year=year)
        world.set_ppp(name[:3], 0.5, version=version)
    if had_prices:
        freeze(world, old := "20221001")
    world.set_config("ppp_year", year)
    world.set_config("estimates.lines", {2017: [2.0], year: [5.0, 9.0]})
    freeze(world, NEW)
    notes = notes_of(world, old, NEW)
    assert in_2016(notes, 5.0)["STH"] == (200_000, 240_000, {"ppp": 40_000})
    assert {(t.old_poverty_line, t.poverty_line) for t in notes.totals} == {(2, 5)}
    assert {(each.status, each.reason) for each in notes.surveys} == {("revised", "Revised PPP.")}
    assert {f.poverty_line for f in notes.figures} == {None, 5}
    assert figures(notes)["XAB_2014", "mean_ppp"] == (5, 10, {"ppp": 5} if had_prices else {})
    assert figures(notes)["XAB_2014", "headcount"][:2] == (0.2, 0.25)
    assert "$5.00 with $2.00" in notes.cautions[0] and "$9.00" in notes.cautions[-1]
    assert any("only one of the two rounds" in each for each in notes.cautions) != had_prices


def test_a_region_that_only_one_release_has(world):
    world.regions["XAD"] = "EST"
    world.write_countries()
    freeze(world, NEW)
    notes = notes_of(world, OLD, NEW)
    assert (in_2016(notes)["STH"], in_2016(notes)["EST"]) == ((200_000, None, {}), (None, 200_000, {}))
    assert notes.cautions == [
        "Only one of the two has totals of EST, STH, so these have no change or causes."
    ]
    assert "EST (new only" in command(world.root, "release", "notes", OLD, NEW).out


def test_a_release_without_a_line_up(world):
    (world.root / "auxiliary/country_list.csv").unlink()
    world.set_cpi(survey_id("XAB", 2014), 1.25)
    freeze(world, NEW)
    notes = notes_of(world, OLD, NEW)
    assert (notes.totals, notes.headline_year, len(notes.figures)) == ([], None, 2)
    assert notes.cautions == [
        f"Regions and the world are not compared, for lack of a line-up in {notes.new}."
    ]


def test_lost_records_make_the_notes_partial_or_stop_them(world):
    world.set_config("estimates.lines", [3.5])
    world.set_cpi(survey_id("XAB", 2014), 1.25)
    Workspace(world.root).run(workers=0)
    [records] = world.root.glob("releases/*/microdata")
    [file] = records.glob("*XAB/**/*.parquet")
    file.chmod(0o600)
    file.unlink()
    ended = command(world.root, "release", "notes", OLD, "--json")
    assert (ended.status, ended.json["is_whole"]) == (3, False)
    assert "XAB_2014_HBS_CON_GPWG" in ended.json["cautions"][-1] and "parquet" not in ended.out
    shutil.move(records, world.root / "moved")
    ended = command(world.root, "release", "notes", OLD)
    assert ended.status == 1 and "only its public part" in ended.err


@pytest.mark.parametrize("golden", ["workspace_1", "workspace_2"])
def test_an_older_format_gets_todays_rounding(golden, tmp_path):
    workspace = Workspace(unpacked(golden, tmp_path))
    settings = yaml.safe_load((path := tmp_path / "pip-assets.yml").read_text("utf-8"))
    settings.setdefault("estimates", {})["min_households"] = 2
    path.write_text(yaml.safe_dump(settings), "utf-8")
    prices = pd.read_csv(path := tmp_path / "auxiliary/cpi.csv")
    prices.assign(cpi2017=prices.cpi2017 * 1.2345678).to_csv(path, index=False)
    workspace.run(force=True, workers=0)
    exact = {(c.pip_id, c.reporting_level): c for c in workspace.diff("latest", measures="mean_ppp").changed}
    means = [each for each in workspace.release_notes("latest").figures if each.measure == "mean_ppp"]
    of_records = [each for each in means if each.pip_id.endswith("GPWG")]
    assert of_records
    for each in of_records:
        change = exact[each.pip_id, each.reporting_level]
        assert (each.old, each.new) == pytest.approx((change.old, change.new), rel=0.01)
        assert (each.old, each.new) == (round(each.old, 4), round(each.new, 4))
