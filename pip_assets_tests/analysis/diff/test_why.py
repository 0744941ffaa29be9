"""Decisions and tables as the causes of rows that come, go and move."""

from datetime import date, timedelta

import pytest

from pip_assets.model.errors import UsageError
from pip_assets.surveys import project
from pip_assets_tests.release.gates.released import OUTPUT, V1, V2


@pytest.fixture
def site(released_once, tmp_path):
    return released_once.copy(tmp_path / "workspace")


def figures(diff):
    entries = [
        [(e.pip_id, e.cause, e.withheld, e.figures) for e in side] for side in (diff.added, diff.removed)
    ]
    return (
        diff.summary,
        entries,
        [(c.pip_id, c.measure, c.old, c.new, c.causes, c.growth) for c in diff.changed],
    )


def files(site):
    return {path: path.read_bytes() for path in site.root.rglob("*") if path.is_file()}


def decided(site, survey_id, kind, **options):
    """The diff after deciding and running. Fails unless what-if predicted it, and wrote nothing."""
    before = files(site)
    prediction = site.workspace.what_if(**{kind: survey_id}, lines=9)
    assert files(site) == before
    site.workspace.decide(survey_id, kind, reason="The office asked", author="ana", **options)
    site.workspace.run()
    real = site.workspace.diff(lines=9)
    assert figures(prediction) == figures(real)
    return real


def undone(site, survey_id):
    site.workspace.undo_decision(survey_id)
    site.workspace.run()
    return site.workspace.diff()


def is_signed(text):
    return "by ana" in text and "The office asked" in text


def test_withholding_removes_a_row_and_undoing_it_brings_it_back(site):
    [gone] = decided(site, V1, "withhold").removed
    assert (gone.pip_id, gone.cause, gone.withheld, is_signed(gone.reason)) == (
        OUTPUT,
        "decision",
        True,
        True,
    )
    assert [entry.cause for entry in site.workspace.diff("latest").removed] == ["decision"]
    screen = site.command("explain", OUTPUT).out
    assert f"{OUTPUT} [withheld]" in screen and is_signed(screen)
    site.release("20240101")
    assert site.workspace.diff("latest").added == []
    for diff in (undone(site, V1), site.workspace.diff("latest")):
        [back] = diff.added
        assert (back.cause, back.withheld, is_signed(back.decision)) == ("decision", False, True)
        assert "was undone" in back.decision


def test_an_embargo_that_ends_says_so(site, monkeypatch):
    until = date.today() + timedelta(days=3)
    decided(site, V1, "withhold", until=until)
    monkeypatch.setattr(project, "date", type("Later", (date,), {"today": staticmethod(lambda: until)}))
    site.workspace.run()
    [back] = site.workspace.diff().added
    assert (back.cause, "has expired" in back.reason) == ("decision", True)


def test_a_withheld_row_that_moves_is_marked_and_counts_no_people(site):
    decided(site, V1, "withhold")
    site.set_cpi(V1, site.cpi(V1) * 2)
    site.workspace.run()
    diff = site.workspace.diff(lines=9)
    assert {(change.withheld, *change.causes) for change in diff.changed} == {(True, "cpi")}
    assert (diff.summary.withheld, diff.summary.people) == (1, 0)
    assert f"{OUTPUT}, national [withheld]" in site.command("diff").out


@pytest.mark.parametrize("old_file", ["stays", "goes"])
def test_a_pin_moves_figures(site, old_file):
    site.add_survey(V2, site.surveys[V1].assign(welfare=lambda table: table.welfare * 2))
    if old_file == "goes":
        site.remove_survey(V1)
    site.workspace.run()
    assert {cause for change in site.workspace.diff().changed for cause in change.causes} == {"survey"}
    for diff, ratio in ((decided(site, V1, "use"), 0.5), (undone(site, V1), 2)):
        [mean] = (change for change in diff.changed if change.measure == "mean_ppp")
        assert mean.causes == {"decision": pytest.approx(mean.old * (ratio - 1))}
        assert is_signed(mean.decision)


@pytest.mark.parametrize("is_built", [True, False])
@pytest.mark.parametrize(("survey_id", "kind"), [(V2, "admit"), (V1, "use")])
def test_an_invalid_version_goes_by_itself_and_returns_by_a_decision(site, survey_id, kind, is_built):
    site.set_config("admit_invalid", is_built)
    site.add_invalid(V2)
    site.workspace.run()
    assert [entry.cause for entry in site.workspace.diff().removed] == ["survey"]
    for [entry] in (decided(site, survey_id, kind).added, undone(site, survey_id).removed):
        assert (entry.pip_id, entry.cause, is_signed(entry.reason)) == (OUTPUT, "decision", True)


def test_withholding_one_module_hands_over_to_the_next(site):
    site.add_survey(V1.replace("GPWG", "HIST"), site.surveys[V1].assign(welfare=lambda t: t.welfare * 2))
    site.workspace.run()
    diff = decided(site, V1, "withhold")
    assert {(c.old_pip_id, *c.causes) for c in diff.changed} == {(OUTPUT, "decision")} and not diff.removed


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda site: site.remove_cpi(V1), "cpi"),
        (lambda site: site.set_cpi(V1, -1.0), "cpi"),
        (lambda site: site.set_pfw(V1, inpovcal=0), "framework"),
        (lambda site: site.set_pfw(V1, datatype="I"), "framework"),
        (lambda site: site.remove_survey(V1), "survey"),
    ],
)
def test_a_row_that_goes_or_returns_has_the_input_as_its_cause(site, edit, cause):
    edit(site)
    site.workspace.run()
    assert [(e.pip_id, e.cause) for e in site.workspace.diff().removed] == [(OUTPUT, cause)]
    assert [(e.pip_id, e.cause) for e in site.workspace.diff("current", "latest").added] == [(OUTPUT, cause)]


def test_what_cannot_be_tried(site):
    site.add_survey(V2)
    site.workspace.run()
    for options, words in (
        ({}, "Say what to try"),
        ({"admit": V2}, "is valid"),
        ({"use": [V1, V2]}, "one survey"),
    ):
        with pytest.raises(UsageError, match=words):
            site.workspace.what_if(**options)
