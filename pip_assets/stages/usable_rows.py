"""Chooses the microdata rows that stay, and their order."""

import numpy as np
from numpy.typing import NDArray

from pip_assets.model.cleaning import NEGATIVE_WELFARE, DroppedRows
from pip_assets.stages.numbers import Floats, Mask


def usable_rows(welfare: Floats, weight: Floats) -> tuple[Mask, tuple[DroppedRows, ...]]:
    """Marks the rows to keep, and counts each dropped row under its first reason. Zero welfare is kept."""
    usable = (welfare >= 0) & (weight > 0)
    unusable = np.flatnonzero(~usable)
    if not len(unusable):
        return usable, ()
    total = np.sum(weight, where=_counts(weight))
    welfare, weight = welfare[unusable], weight[unusable]
    reasons = {
        "missing welfare": np.isnan(welfare),
        NEGATIVE_WELFARE: welfare < 0,
        "missing weight": np.isnan(weight),
        "zero weight": weight == 0,
        "negative weight": weight < 0,
    }
    dropped = []
    unexplained = np.ones(len(unusable), bool)
    for reason, applies in reasons.items():
        if (lost := weight[applies & unexplained]).size:
            share = np.sum(lost, where=_counts(lost)) / total if total else 0.0
            dropped.append(DroppedRows(reason, lost.size, float(share)))
        unexplained &= ~applies
    return usable, tuple(dropped)


def poorest_first(welfare: Floats, usable: Mask) -> NDArray[np.intp]:
    """The places of the usable rows, in the order of the clean table."""
    if usable.all():
        return stable_order(welfare)
    order = stable_order(welfare[usable])
    return np.flatnonzero(usable).take(order, out=order, mode="clip")


def stable_order(values: Floats) -> NDArray[np.intp]:
    """The order of a stable ascending sort.

    NumPy vectorizes only its unstable sort, which with ties put right afterwards is still faster.
    """
    order = np.argsort(values)
    values = values[order]
    differs = values[1:] != values[:-1]
    if differs.all():
        return order
    # The rank goes in the high bits and the row in the low ones: plain sorting then breaks ties by row.
    row_bits = len(values).bit_length()
    ranks = np.cumsum(differs, dtype=np.intp, out=values[1:].view(np.intp))
    ranks <<= row_bits
    order[1:] |= ranks
    order.sort()
    order &= (1 << row_bits) - 1
    return order


def _counts(weight: Floats) -> Mask:
    return (weight > 0) & (weight < np.inf)
