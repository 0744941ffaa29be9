"""Nothing that is passed on gives a household's welfare away, and each rule of the policy is needed."""

from itertools import chain

import pytest

from pip_assets import Workspace
from pip_assets.disclosure.estimates import _Table
from pip_assets.disclosure.lineup import PublicLineup
from pip_assets.disclosure.policy import Policy
from pip_assets.ingest.questions.question_file import Question, raise_questions
from pip_assets.release.contents import figures
from pip_assets.release.contents import world as released_world
from pip_assets.report import rendering
from pip_assets_tests.disclosure.lopsided import KINDS, LopsidedWorld, surveys_of
from pip_assets_tests.disclosure.outsider import Outsider, text_of, words_in
from pip_assets_tests.support.delivered_survey import deliver, describe

# These are measured on the public bins, so they are not true of the records.
FROM_BINS = {"percentile", "watts", "line-up's poverty_gap", "line-up's poverty_severity", "line-up's watts"}


def two_releases(outsider):
    yield from outsider.release()
    outsider.revise()
    yield from outsider.release()


def everything(outsider):
    yield from chain(outsider.breakdowns(), outsider.profiles(), outsider.release(), outsider.dagster())
    yield from outsider.plain_breakdowns()
    outsider.revise()
    yield from chain(
        outsider.plain_breakdowns(), outsider.release(), outsider.dagster(), outsider.deliveries()
    )


@pytest.mark.parametrize(
    ("seeds", "floor"),
    [
        ([0], False),
        pytest.param([1, 2, 3], False, marks=pytest.mark.thorough),
        pytest.param([4], True, marks=pytest.mark.thorough),
        pytest.param([5], True, marks=pytest.mark.thorough),
    ],
)
def test_no_household_is_recovered(tmp_path, seeds, floor):
    outsider = Outsider(LopsidedWorld(tmp_path, seeds, floor=floor))

    leaks = list(everything(outsider))

    assert not leaks, "\n".join(map(str, leaks))
    # An outsider who misread a figure would find nothing in it.
    assert not {each for each in outsider.unfitting if each[2] not in FROM_BINS}
    assert outsider.fitting >= {
        *("mean_ppp", "mean_lcu", "median_ppp", "gini", "decile", "poverty_gap", "Lorenz curve"),
        *("relative line", "gap at a relative line", "bin", "line-up's mean"),
    }


@pytest.mark.thorough
def test_no_household_is_recovered_from_small_cells_at_random(tmp_path):
    outsider = Outsider(LopsidedWorld(tmp_path, range(1, 101), ["small cells"]))

    leaks = list(chain(outsider.breakdowns(), outsider.release()))

    assert not leaks, "\n".join(map(str, leaks))


def every_label(table, shown):
    return chain.from_iterable(shown.values())


def exact_lineup(country, terms, households, binnings, exact):
    return PublicLineup(country, {key: each.public for key, each in binnings.items()})


# What to replace, the kind of survey that then gives a household away, and to whom.
WITHOUT = {
    "small groups": ({(Policy, "are_too_few"): lambda *_: False}, "three households", Outsider.breakdowns),
    "rare labels": ({(_Table, "_without_rare_labels"): every_label}, "group of one", Outsider.breakdowns),
    "dominance": ({(Policy, "is_dominant"): lambda *_: False}, "most of the weight", Outsider.breakdowns),
    "few on one side": ({(_Table, "_is_thin"): lambda *_: False}, "one poor", Outsider.breakdowns),
    "further blanks": ({(Policy, "further_blanks"): lambda *_: set()}, "group of one", Outsider.breakdowns),
    "slices": ({(Policy, "may_slice"): lambda *_: True}, "ten households", Outsider.breakdowns),
    "quantiles": ({(Policy, "quantile"): lambda _, value, *__: value}, "area prices", Outsider.breakdowns),
    "rounding": ({(Policy, "step"): lambda *_: 0.0}, "one dropped", two_releases),
    "line-up": ({(released_world, "public_lineup"): exact_lineup}, "one dropped", two_releases),
}


@pytest.mark.parametrize("rule", WITHOUT)
def test_a_household_is_recovered_without_any_one_rule(tmp_path, monkeypatch, rule):
    """The test above has the same survey, with every rule on."""
    replacements, kind, look = WITHOUT[rule]
    for (owner, name), replacement in replacements.items():
        monkeypatch.setattr(owner, name, replacement)

    leaks = look(Outsider(LopsidedWorld(tmp_path, [0], [kind])))

    assert any(leak.kind == kind for leak in leaks)


@pytest.mark.thorough
def test_without_the_policy_every_kind_of_survey_gives_a_household_away(tmp_path):
    world = LopsidedWorld(tmp_path, [0])
    world.set_config("estimates.min_households", 1)
    outsider = Outsider(world)

    leaks = list(chain(outsider.breakdowns(), two_releases(outsider)))

    assert {leak.kind for leak in leaks} >= set(KINDS)
    assert not outsider.unfitting


LOGIN, AUTHOR, WAIVER = "qquibble", "Quentin Quibble", "Wilhelmina Waverley"
REASONS = "The minister objects", "The provider is slow to answer"
QUESTION = "Was rent left out on purpose"
NOTES = "A revision is expected", "Checked with the statistical office"


@pytest.mark.parametrize("has_rule", [True, False])
def test_the_teams_words_stay_inside(tmp_path, monkeypatch, has_rule):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.setenv(name, LOGIN)
    if not has_rule:
        for module in (figures, rendering):
            monkeypatch.setattr(module, "public_check", lambda check: check)
    world = LopsidedWorld(tmp_path, [0], ["one dropped", "two years", "one revised"])
    records = surveys_of("one dropped", 1, "XAA")[0][0].delivered().query("pid == '1'")
    delivery = records.assign(code=records.hhid, spend=records.welfare / 6, wt=records.weight, size=2)
    keys = deliver(tmp_path, "hh.csv", delivery[["code", "spend", "wt", "size"]])
    framework = {"welfare_type": "consumption", "survey_year": 2015}
    describe(
        tmp_path, survey_id="XAA_2015_LCS_V01_M_V01_A_GMD_GPWG", framework=framework, columns=None, **keys
    )
    workspace = Workspace(tmp_path)
    raise_questions(tmp_path, "lcs", "explore", [Question("rent", QUESTION, priority="blocker")])

    def released():
        assert workspace.run().outcome == "success"
        for gate in {finding.gate for finding in workspace.check_release().blocking}:
            workspace.waive(gate, reason=REASONS[1], who=WAIVER, public_note=NOTES[1])
        report, public = text_of(workspace.report()), workspace.freeze_release().path / "public"
        workspace.promote_release()
        return report, public

    _, first = released()
    world.set_config("release", "20230101")
    workspace.decide(
        world.before[2].survey_id, "withhold", reason=REASONS[0], author=AUTHOR, public_note=NOTES[0]
    )
    workspace.decide(world.before[3].survey_id, "withhold", reason=REASONS[0])
    report, second = released()

    inside = [*REASONS, AUTHOR, WAIVER, LOGIN, QUESTION]
    assert all(word in report for word in inside)
    # The first release was never published, so the second must not quote it on a survey that is withheld.
    assert ("Its poverty rate was" in report, words_in(second, ["Its poverty rate was"])) == (True, set())
    assert {word for word, _ in words_in(second, NOTES)} == set(NOTES)
    found = {word for public in (first, second) for word, _ in words_in(public, inside)}
    assert found == (set() if has_rule else set(inside))
