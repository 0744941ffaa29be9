"""The number of poor in a poverty profile, with its sampling error."""

from pip_assets.analysis.profile.breakdown import figure_of
from pip_assets.analysis.profile.profile import Figure
from pip_assets.estimates.query import Estimate


def number_poor(row: Estimate, *_: object) -> Figure:
    """By the survey's own weights."""
    return figure_of(row, "weighted_poor")
