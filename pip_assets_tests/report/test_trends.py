from types import SimpleNamespace

import pytest

from pip_assets.estimates.query import Estimate
from pip_assets.model.ids import parse_survey_id
from pip_assets.report.line_chart import BOTTOM, LEFT, RIGHT, TOP, line_chart
from pip_assets.report.trends import trends_of


def trend(*surveys, **figures):
    """A survey is "YEAR ACRONYM WELFARE LEVEL [COMPARABILITY]", and each figure has a value for each."""
    rows, outputs, spells = [], {}, {}
    for at, words in enumerate(surveys):
        year, acronym, welfare, level, *spell = words.split()
        survey = parse_survey_id(f"XAA_{year}_{acronym}_V01_M_V01_A_GMD_GPWG")
        outputs[words] = SimpleNamespace(survey=survey, framework=SimpleNamespace(coverage="national"))
        spells |= {survey.key: spell[0]} if spell else {}
        own = {name: values[at] for name, values in figures.items()}
        row = Estimate(
            pip_id=words, country_code="XAA", survey_year=int(year), welfare_type=welfare,
            reporting_level=level, observations=9, poverty_line=2.15, line_unit="ppp_per_day", **own,
        )  # fmt: skip
        rows.append(row)
    return trends_of(rows, outputs, spells, ())["XAA"]


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ("2004 B income national 0", ""),
        ("2004 A income national 1", "Not comparable with the survey before"),
        ("2004 A income urban 0", "Coverage goes from national to urban"),
        ("2004 A consumption national 0", "Welfare goes from income to consumption"),
    ],
)
def test_what_breaks_a_series(second, reason):
    found = trend("2000 A income national 0", second)
    assert [(point.break_year, point.break_reason) for point in found.breaks] == [(2002, reason)] * bool(
        reason
    )
    assert len(found.spells) == 1 + bool(reason)


def test_without_comparability_a_new_survey_name_is_a_break():
    found = trend("2000 A income national", "2001 A income national", "2002 B income national")
    assert [point.year for point in found.breaks] == [2002]


def test_a_second_welfare_measure_beside_the_first_is_no_break():
    found = trend("2000 A income national 0", "2002 A consumption national 0", "2002 A income national 0")
    assert (found.breaks, [len(spell) for spell in found.spells]) == ([], [2, 1])


def test_marks_stand_level_with_their_values():
    found = trend("2000 A income national", "2010 A income national", headcount=[0.4, 0.1])
    chart = line_chart(found, "headcount")
    height = {label: y for y, label in chart.levels}
    assert (height["0%"], height["40%"]) == (BOTTOM, TOP)
    assert [mark.y for mark in chart.spells[0]] == [height["40%"], height["10%"]]
    assert [mark.x for mark in chart.spells[0]] == [x for x, year in chart.years if year in (2000, 2010)]


@pytest.mark.parametrize("measure", ["headcount", "mean_ppp", "gini"])
@pytest.mark.parametrize("value", [0.0, 1e-9, 0.3, 1.0])
def test_a_single_survey_is_drawn_inside_its_axes(measure, value):
    chart = line_chart(trend("2000 A income national", **{measure: [value]}), measure)
    [[mark]] = chart.spells
    assert LEFT < mark.x < RIGHT
    assert TOP <= mark.y <= BOTTOM
    assert len({label for _, label in chart.levels}) == len(chart.levels) > 2
    assert len({year for _, year in chart.years}) == len(chart.years) > 2


def test_an_unknown_figure_is_not_drawn():
    assert line_chart(trend("2000 A income national", gini=[None]), "gini") is None
