import numpy as np
import pytest

from pip_assets.disclosure.binning import bins_of_curve, bins_of_records
from pip_assets.disclosure.bins import Binned
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.sample import Classes, Sample
from pip_assets.lineup.distributions import Fitted

LINES = np.geomspace(0.05, 200, 400)


def sample(welfare, households, weight=None, draws=None):
    weight = np.ones(len(welfare)) if weight is None else weight
    return Sample(welfare, welfare, weight, draws=draws, households=households)


def headcounts(distribution):
    return distribution.below(LINES, np.zeros(len(LINES)))[:, 0]


def households_by_bin(welfare, households, bins):
    """With equal weights, the shares say which rows a bin has."""
    ends = np.rint(np.cumsum(bins.share) * len(welfare)).astype(int)
    return [len(set(own)) for own in np.split(households[np.argsort(welfare)], ends[:-1])]


def test_the_people_of_one_household_count_once():
    random = np.random.default_rng(1)
    households = np.repeat(np.arange(205), random.integers(1, 30, 205))
    welfare = random.lognormal(1, 1, 205)[households]
    bins = bins_of_records(sample(welfare, households), Policy(10)).exact
    assert households_by_bin(welfare, households, bins) == bins.households.tolist() == [10] * 19 + [15]
    assert not np.isin(np.r_[bins.lower_ppp, bins.mean_ppp, bins.upper_ppp], welfare).any()


def test_the_draws_of_one_household_count_once():
    households, draws = np.repeat(np.arange(50), 20), np.tile(np.arange(20, dtype=np.int32), 50)
    welfare = households + np.random.default_rng(2).uniform(0, 3, 1000)
    bins = bins_of_records(sample(welfare, households, draws=Classes([], draws)), Policy(10)).exact
    assert min(households_by_bin(welfare, households, bins)) >= 10
    assert bins.share @ bins.mean_ppp == pytest.approx(welfare.mean())


def test_a_large_survey_is_within_a_twentieth_of_a_point_at_any_line():
    random = np.random.default_rng(3)
    welfare, weight = random.lognormal(1, 0.9, 40_000), random.uniform(1, 3, 40_000)
    bins = bins_of_records(sample(welfare, np.arange(40_000), weight), Policy(10)).exact
    assert len(bins.share) <= 510
    exact = [weight[welfare < line].sum() / weight.sum() for line in LINES]
    assert headcounts(Binned(bins)) == pytest.approx(exact, abs=5e-4)


@pytest.mark.parametrize(
    "welfare", [np.r_[np.zeros(30), np.arange(1.0, 71)], np.full(100, 4.0), np.arange(12.0)]
)
def test_zeros_ties_and_a_single_bin_keep_the_mean_and_have_a_width(welfare):
    bins = bins_of_records(sample(welfare, np.arange(len(welfare))), Policy(10)).exact
    assert (bins.lower_ppp < bins.upper_ppp).all()
    assert np.dot(*Binned(bins).points()) == pytest.approx(welfare.mean())
    assert headcounts(Binned(bins))[-1] == pytest.approx(1)


@pytest.mark.parametrize("means", [[1.0, 1.6, 2.1, 2.6, 3.2, 3.9, 4.8, 6.1, 8.4, 17.0], [1.0, 5.0]])
def test_the_bins_of_grouped_data_follow_their_curve(means):
    curve = Fitted(np.array(means), np.full(len(means), 1 / len(means)))
    assert headcounts(Binned(bins_of_curve(curve))) == pytest.approx(headcounts(curve), abs=2e-4)
