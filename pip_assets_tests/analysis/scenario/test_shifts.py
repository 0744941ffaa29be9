"""The rule, against the same people moved one by one."""

import numpy as np
import pytest
from msgspec.structs import replace

from pip_assets.analysis.scenario.shifts import Shift, shifted
from pip_assets.disclosure.bins import Binned, Bins
from pip_assets.lineup.distributions import Fitted, Quantiles
from pip_assets.lineup.methods import method_named
from pip_assets.lineup.poverty import measured
from pip_assets.lineup.results import Chosen, LinedUp, Terms

LINES = (0.2, 1.0, 3.0, 8.3)
RURAL = np.array([0.1, 0.5, 0.9, 1.7, 2.2, 2.9, 4.1, 9.0])
URBAN = np.array([1.1, 2.6, 3.3, 5.2, 7.7, 12.0, 19.0, 41.0])


def country(areas, method="pip-2025", lines=LINES):
    """`areas` has a distribution, its mean and its people for each level."""
    terms = Terms(
        method=method_named(method, 2021), ppp_year=2021, lines=lines, first_year=2024, last_year=2030
    )
    rows = [
        LinedUp(
            level=level,
            year=2024,
            welfare_type="consumption",
            estimation_type="survey",
            surveys=(Chosen("X", 2024, 1.0, mean, mean),),
            mean_ppp=mean,
            population=people,
        )
        for level, (_, mean, people) in areas.items()
    ]
    distributions = {("X", level): own[0] for level, own in areas.items()}
    return measured(rows, distributions, terms), distributions, terms


def records(welfare, people, floor=0.28):
    return (
        Quantiles(welfare, np.full(len(welfare), 1 / len(welfare))),
        np.maximum(welfare, floor).mean(),
        people,
    )


@pytest.mark.parametrize(("method", "floor"), [("pip-2025", 0.28), ("pip-2024", 0.28), ("pip-2022", 0)])
@pytest.mark.parametrize(("growth", "fall"), [(1.3, 0), (0.4, 0), (1, 0.06), (1.1, 0.5), (0.9, -0.2)])
def test_every_figure_is_that_of_the_moved_people(method, floor, growth, fall):
    first = floor if method == "pip-2025" else 0
    areas = {"rural": records(RURAL, 300, first), "urban": records(URBAN, 100, first)}
    rows, distributions, terms = country(areas, method)
    mean = (3 * np.maximum(RURAL, floor).mean() + URBAN.mean()) / 4
    moved = [
        np.maximum(growth * ((1 - fall) * np.maximum(own, floor) + fall * mean), floor)
        for own in (RURAL, URBAN)
    ]
    median = np.median(np.r_[np.repeat(moved[0], 3), moved[1]])

    for row, y in zip(rows, moved, strict=True):
        (found,) = shifted(row, rows, [Shift(growth, fall)], distributions, terms)
        for z, poverty in zip(LINES, found.poverty, strict=True):
            gaps, watts = np.maximum(1 - y / z, 0), np.log(z / y[(y < z) & (y > 0)]).sum() / len(y)
            assert poverty == pytest.approx(((y < z).mean(), gaps.mean(), (gaps**2).mean(), watts), abs=1e-12)
        assert found.median_ppp == pytest.approx(median)
        assert found.societal_headcount == (y < max(3, 1.3 + median / 2)).mean()
        assert found.prosperity_gap == pytest.approx((28 / np.maximum(y, 0.28)).mean())
        assert not first or found.mean_ppp == pytest.approx(y.mean())


def test_the_societal_line_moves_with_a_median_that_the_release_does_not_hold():
    rows, distributions, terms = country({"national": records(URBAN, 100)})
    rows = [replace(row, median_ppp=None) for row in rows]

    (found,) = shifted(rows[0], rows, [Shift(2.0)], distributions, terms)

    assert (found.societal_line, found.societal_headcount) == pytest.approx((1.3 + (5.2 + 7.7) / 2, 3 / 8))


def test_the_country_s_gini_falls_by_exactly_the_share():
    rural = RURAL[1:]
    rows, distributions, terms = country({"rural": records(rural, 300), "urban": records(URBAN, 100)})

    def gini(fall):
        """The integral of F(1 - F) over the mean, with each step of F read from a headcount."""
        mean = (3 * rural.mean() + URBAN.mean()) / 4
        steps = np.sort((1 - fall) * np.r_[rural, URBAN] + fall * mean)
        at = replace(terms, lines=(*(steps[:-1] + 1e-9), *(steps[1:] - 1e-9)))
        own = [shifted(row, rows, [Shift(1, fall)], distributions, at)[0] for row in rows]
        after, before = np.average([[p.headcount for p in r.poverty] for r in own], 0, [3, 1]).reshape(2, -1)
        assert after == pytest.approx(before)
        return (after * (1 - after) * np.diff(steps)).sum() / ((3 * own[0].mean_ppp + own[1].mean_ppp) / 4)

    y, w = np.r_[rural, URBAN], np.r_[[0.75 / 7] * 7, [0.25 / 8] * 8]
    base = w @ np.abs(y[:, None] - y) @ w / (2 * w @ y)
    assert gini(1 - 0.99**6) == pytest.approx(base * 0.99**6, rel=1e-12)


EDGES = np.linspace(0, 10, 11)
MIDDLES, TENTHS = EDGES[1:] - 0.5, np.full(10, 0.1)


@pytest.mark.parametrize(
    "even", [Fitted(MIDDLES, TENTHS), Binned(Bins(TENTHS, EDGES[:-1], MIDDLES, EDGES[1:]))]
)
def test_grouped_data_and_bins_repeat_the_base_year_and_leave_it_smoothly(even):
    (row,), distributions, terms = country({"national": (even, 5.0, 100)}, "pip-2022", (3.0,))

    same, near, far = shifted(row, [row], [Shift(), Shift(1 + 1e-12), Shift(1.25, 0.2)], distributions, terms)

    assert same == row
    assert near.poverty[0] == pytest.approx(row.poverty[0], abs=1e-9)
    # Even from 0 to 10 becomes even from 1.25 to 11.25.
    assert far.poverty[0][:2] == pytest.approx((0.175, 0.175 * 0.875 / 3), abs=1e-3)
