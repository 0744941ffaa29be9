import pytest

from pip_assets.analysis.diff.changes import CAUSES, Change, Diff
from pip_assets.estimates.query import Estimate
from pip_assets.report.measures import pair, signed
from pip_assets.report.movers import CAUSE_NAMES, movers_of


def change(pip_id, level="national", line=2.15, **causes):
    return Change(
        pip_id=pip_id, old_pip_id=pip_id, reporting_level=level, measure="headcount", poverty_line=line,
        old=0.2, new=0.2 + sum(causes.values()), causes=causes, remainder=None, people=None, inputs=(),
    )  # fmt: skip


def rankings(changes, **populations):
    same = {
        "reporting_level": "national",
        "observations": 9,
        "poverty_line": 2.15,
        "line_unit": "ppp_per_day",
    }
    rows = {
        name: Estimate(pip_id=name, country_code=name[:3], population=populations.get(name), **same)
        for name in (each.pip_id for each in changes)
    }
    diff = Diff(
        old="a",
        new="b",
        ppp_year=2017,
        threshold=0,
        added=[],
        removed=[],
        changed=changes,
        hidden=0,
        findings=[],
    )
    return {ranking.view: ranking for ranking in movers_of(diff, rows).rankings}


def test_people_and_rates_are_ranked_apart():
    ranked = rankings([change("XAA", cpi=0.01), change("XAB", cpi=-0.05)], XAA=1000, XAB=100)
    assert [(m.row.pip_id, m.net) for m in ranked["people"].movers] == [("XAA", 10), ("XAB", -5)]
    assert [(m.row.pip_id, m.net) for m in ranked["headcount"].movers] == [("XAB", -5), ("XAA", 1)]


@pytest.mark.parametrize(("value", "text"), [(2.22, "+2"), (0.6, "+1"), (0.2, "0"), (1_886_000, "+1.89 m")])
def test_people_are_written_whole(value, text):
    assert signed(value, whole=True) == text


def test_a_small_change_gets_the_digits_that_show_it():
    assert pair(0.047, 0.906, "headcount") == "4.7% → 90.6%"
    assert pair(0.047, 0.0472, "headcount") == "4.70% → 4.72%"
    assert pair(0.047, 0.047012, "headcount") == "4.70% in both"


def test_a_change_that_no_digit_shows_is_not_ranked():
    ranked = rankings([change("XAA", cpi=0.00004), change("XAB", cpi=0.0001)], XAA=1e9, XAB=1e6)
    assert [[mover.row.pip_id for mover in each.movers] for each in ranked.values()] == [["XAB"], ["XAB"]]


def test_every_cause_has_a_name_and_a_colour_of_its_own(page):
    assert {*CAUSES, "decision", "national_accounts", "classification", "method"} <= CAUSE_NAMES.keys()
    colours = page.evaluate(
        """(causes) => causes.map((cause) => {
            const swatch = Object.assign(document.createElement('i'), {className: `swatch ${cause}`});
            return getComputedStyle(document.body.appendChild(swatch)).backgroundColor;
        })""",
        list(CAUSE_NAMES),
    )
    assert len(set(colours) - {"rgba(0, 0, 0, 0)"}) == len(CAUSE_NAMES)


def test_causes_stack_outwards_from_zero():
    [mover] = rankings([change("XAA", survey=0.02, cpi=-0.01, ppp=0.04, code=-0.04)])["headcount"].movers
    assert mover.segments == [("survey", 2, 0), ("cpi", -1, -1), ("ppp", 4, 2), ("code", -4, -5)]
    assert (mover.left, mover.right, mover.net) == (5, 6, 1)


def test_areas_and_further_lines_are_not_counted_again():
    changes = [change("XAA", cpi=0.01), change("XAA", "rural", cpi=0.03), change("XAA", line=6.85, cpi=0.02)]
    assert [mover.net for mover in rankings(changes)["headcount"].movers] == [1]


def test_countries_are_ranked_by_their_largest_change():
    many = [change(f"XAA_{n}", cpi=0.1) for n in range(150)]
    ranking = rankings([change("XAB_1", cpi=0.001), change("XAB_2", cpi=-0.002), *many])["headcount"]
    assert [mover.row.pip_id for mover in ranking.movers] == ["XAA_0", "XAB_2"]
    assert {code: len(others) for code, others in ranking.others.items()} == {"XAA": 149, "XAB": 1}


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (0.00012345, "+0.000123"), (-12.345, "-12.3"), (812_345, "+812,000"), (1_886_000, "+1.89 m")],
)
def test_a_move_is_written_to_three_digits(value, text):
    assert signed(value) == text.replace("-", "\N{MINUS SIGN}")
