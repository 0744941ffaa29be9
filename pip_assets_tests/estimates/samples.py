"""Arrays as the estimating function takes them."""

import numpy as np

from pip_assets.estimates.estimate import estimate
from pip_assets.estimates.query import make_query
from pip_assets.estimates.sample import Classes, Sample


def classes(values):
    names = sorted(set(values))
    return Classes(names, np.array([names.index(value) for value in values], np.int32))


def records(welfare, weight=None, *, price=1.0, **labels):
    """`welfare` is in dollars, and `price` is the local currency that buys one."""
    welfare = np.asarray(welfare, float)
    weight = np.ones(len(welfare)) if weight is None else np.asarray(weight, float)
    named = {name: classes(list(values)) for name, values in labels.items()}
    return Sample(welfare * price, welfare, weight, **named)


def curve(p, lorenz, mean):
    p, lorenz = np.asarray(p, float), np.asarray(lorenz, float)
    weight = np.diff(p, prepend=0)
    return records(mean * np.diff(lorenz, prepend=0) / weight, weight)._replace(lorenz_p=p, lorenz_l=lorenz)


def figures(sample, *lines, populations=None, by_area=False, **options):
    return estimate(sample, make_query(2017, lines, **options), populations or {}, by_area)
