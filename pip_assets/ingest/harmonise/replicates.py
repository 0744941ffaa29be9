"""Reads and checks the replicate weights that a dataset names."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.config.dataset_design import MAX_REPLICATES, Replicates, matches
from pip_assets.estimates.stated_design import REPLICATE_BASE, StatedDesign, replicate_column
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.harmonise.families import number_of, numbered_families, replicate_families
from pip_assets.ingest.harmonise.keys import Floats
from pip_assets.ingest.harmonise.sampled import Sampled, numbers_of
from pip_assets.ingest.harmonise.stacking import Stack
from pip_assets.ingest.harmonise.unnamed_design import misfit
from pip_assets.model.arrays import Array
from pip_assets.model.wording import counted

KEY = "design.replicates"
_CALIBRATED = 0.15  # How far adjusting each replicate may move a typical row's mean from its weight.
_MANY_WEIGHTS = 20_000
_SAME_SCALE = (0.8, 1.25)


def replicate_columns(sampled: Sampled, stated: Replicates) -> tuple[dict[str, Array], StatedDesign]:
    """The replicates as delivered, what turns them into people, and how they give a variance."""
    names = _without_the_weight(sampled, _matching(sampled, stated, "columns"))
    times = _matching(sampled, stated, "times")
    _check_counts(stated, names, times)
    _refuse_those_of_another_weight(sampled, names)
    kept, columns = sampled.kept, dict[str, Array]()
    (mean, square), is_blank = np.zeros((2, len(kept))), kept.copy()
    for number, (name, values) in enumerate(_read(sampled, names, times), 1):
        is_blank &= (is_missing := ~np.isfinite(values))
        if stated.missing is None and (count := int(np.count_nonzero(is_missing & kept))):
            raise _error(
                f"{name} is missing in {counted(count, 'row')}. Fill it in, or set {KEY}.missing to zero if "
                "a blank means that the replicate leaves the row out."
            )
        values = np.where(is_missing, 0.0, values)
        if kept.any() and not values[kept].sum() > 0:
            raise _error(f"{name} gives no weight to anyone, so it is no replicate. Check {KEY}.columns.")
        mean += values / len(names)
        square += values**2 / len(names)
        columns[replicate_column(number)] = pa.array(_narrowed(values))
    if count := int(np.count_nonzero(is_blank)):
        raise _error(f"Every replicate is missing in {counted(count, 'row')}. Check the file, and any join.")
    mean, square = mean[kept], square[kept]
    noise = math.sqrt(max(square.sum() / (np.square(mean).sum() or 1) - 1, 0) / len(names))
    if stated.multipliers is None and not times:
        _refuse_if_others_fit(sampled, names, mean, noise)
    columns[REPLICATE_BASE] = pa.array(_base(sampled, stated, mean, noise))
    runs = tuple((len(list(run)), each) for each, run in groupby(stated.coefficients(len(names))))
    return columns, StatedDesign(
        method=stated.method or "",
        coefficients=runs,
        centre=stated.centre,
        degrees_of_freedom=stated.degrees_of_freedom,
    )


def _matching(sampled: Sampled, stated: Replicates, key: str) -> list[str]:
    """The columns that a key's entries stand for, each after its table's name if the entry has that."""
    found = dict[str, None]()
    for entry in getattr(stated, key):
        table, _, rest = entry.partition(".")
        deliveries = sampled.joined.deliveries
        places = [*((own, "", entry) for own in deliveries.values())]
        places += [(deliveries[table], f"{table}.", rest)] if table in deliveries else []
        for delivery, prefix, pattern in places:
            parts = delivery.parts if isinstance(delivery, Stack) else [delivery]
            each = [[name for name in part.columns if matches(pattern, name)] for part in parts]
            if len({frozenset(map(name_key, own)) for own in each}) > 1:
                raise _error(
                    f"{entry} stands for different columns in each of {delivery.name}. Make them alike."
                )
            if own := sorted(each[0], key=lambda name: number_of(name) or 0):
                _check_pattern(stated, f"{KEY}.{key}", own, delivery.columns)
                found |= dict.fromkeys(prefix + name for name in own)
                break
        else:
            likely = (f for own in deliveries.values() for f in replicate_families(own.columns))
            hint = next((f"Did you mean {f.pattern}?" for f in likely), "A pattern is such as wgtp[0-9]+.")
            raise _error(f"{KEY}.{key} has {entry}, which matches no column. {hint}")
    return list(found)


def _check_pattern(stated: Replicates, key: str, found: list[str], delivered: list[str]) -> None:
    families = [family for family in numbered_families(delivered) if set(family.columns) & set(found)]
    if len(families) > 1:
        raise _error(f"{key} matches both {families[0]} and {families[1]}. Name those of the weight alone.")
    # Any part of a bootstrap is a bootstrap. The other methods need every replicate.
    if families and len(found) > 1 and stated.method != "bootstrap":
        (family,) = families
        if {name for name in family.columns if number_of(name)} - set(found):
            raise _error(
                f"{key} matches only {len(found)} of {family}. Use {family.pattern}, or list those meant."
            )


def _without_the_weight(sampled: Sampled, names: list[str]) -> list[str]:
    """A pattern may match the full sample's weight too, or a copy of it that is numbered 0."""
    weight = sampled.dataset.weight
    own = name_key(weight.column.rpartition(".")[2]) if weight else None
    names = [name for name in names if name_key(name.rpartition(".")[2]) != own]
    if names and number_of(names[0]) == 0:
        ((_, values),) = _read(sampled, names[:1], [])
        if _departure(values[sampled.kept] / sampled.weight, 0.99) < 0.01:
            sampled.tell(
                "full_weight", KEY, f"{names[0]} is the full weight, and no replicate.", is_note=True
            )
            return names[1:]
    return names


def _check_counts(stated: Replicates, names: list[str], times: list[str]) -> None:
    if not 2 <= len(names) <= MAX_REPLICATES:
        raise _error(
            f"{KEY}.columns gives {counted(len(names), 'replicate')}, and from 2 to {MAX_REPLICATES:,} are "
            "taken. A pattern is such as wgtp[0-9]+."
        )
    for key, count, allowed in (("times", len(times), (0,)), ("factors", len(stated.factors), (0, 1))):
        if count not in (*allowed, len(names)):
            raise _error(f"{KEY}.{key} gives {count:,} for {len(names):,} replicates. Give one for each.")


def _refuse_those_of_another_weight(sampled: Sampled, names: list[str]) -> None:
    """A file of persons may have both pwgtp and wgtp, each with its replicates."""
    weight = sampled.dataset.weight
    delivered = [name for own in sampled.joined.deliveries.values() for name in own.columns]
    families = {family.stem: family for family in numbered_families(delivered)}
    if weight and (own := families.get(weight.column.lower())) and names[-1] not in own.columns:
        others = (f for stem, f in families.items() if stem in map(name_key, delivered))
        if other := next((family for family in others if names[-1] in family.columns), None):
            raise _error(
                f"{KEY}.columns names the replicates of {other.stem}, but the weight is {weight.column}. "
                f"Use {own.pattern}, or change weight.column."
            )


def _refuse_if_others_fit(sampled: Sampled, names: list[str], mean: Floats, noise: float) -> None:
    """Names do not always tell whose they are, as with repwt and repwtp."""
    weight = sampled.weight
    if not (len(weight) and mean.sum() > 2 * len(mean)):  # Multipliers are like no weight.
        return
    own = np.abs(mean / mean.sum() - weight / weight.sum()).sum()
    for delivery in sampled.joined.deliveries.values() if own > max(noise, 0.02) * 1.2 else ():
        for other in replicate_families(delivery.columns, delivery.column_labels):
            if names[-1].rpartition(".")[2] not in other.columns and misfit(sampled, other.columns) < own / 2:
                raise _error(
                    f"{other} average out to the weight more closely than those that {KEY}.columns names. "
                    f"Use {other.pattern}, or else state {KEY}.multipliers as false."
                )


def _read(sampled: Sampled, names: Sequence[str], times: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    step = sampled.columns_at_once // (2 if times else 1)
    for start in range(0, len(names), step):
        own, factors = names[start : start + step], times[start : start + step]
        joined = sampled.look([*own, *factors])
        for at, name in enumerate(own):
            values = numbers_of(joined, joined.column(name, f"{KEY}.columns"))
            if factors:
                values = values * numbers_of(joined, joined.column(factors[at], f"{KEY}.times"))
            yield name, values
        del joined
        pa.default_memory_pool().release_unused()


def _narrowed(values: Floats) -> NDArray[np.floating]:
    """Single precision halves a large survey. Among so many different weights, its errors cancel out."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    is_varied = len(np.unique(single[:: len(single) // (5 * _MANY_WEIGHTS) + 1])) > _MANY_WEIGHTS
    return single if (single == values).all() or (is_varied and np.isfinite(single).all()) else values


def _base(sampled: Sampled, stated: Replicates, mean: Floats, noise: float) -> Floats:
    """`mean` is each kept row's mean replicate, which is near its weight, or near 1 if they multiply it.

    `noise` is how far off chance alone would leave it, as a part of it.
    """
    weight, amounts = sampled.weight, sampled.amounts
    if not len(weight):
        return amounts.per_weight
    as_whole, as_multipliers = mean / weight, mean
    multiplies = stated.multipliers
    if multiplies is None:
        multiplies = bool(np.square(as_multipliers - 1).sum() < np.square(as_whole - 1).sum())
    ratios = as_multipliers if multiplies else as_whole
    if not _departure(ratios, 0.5) <= _CALIBRATED + noise:
        message = "The replicates do not average out to the weight, so they may belong to another."
        if stated.multipliers is None or not ratios.mean() > 0:
            raise _error(f"{message} Check {KEY}.columns, or else state {KEY}.multipliers as true or false.")
        sampled.tell("replicates_differ", KEY, f"{message} Check {KEY}.columns and {KEY}.multipliers.")
    size = float(np.average(ratios, weights=weight))
    base = amounts.weight if multiplies else amounts.per_weight
    if _SAME_SCALE[0] < size < _SAME_SCALE[1]:
        return base
    # Implied decimals, or halves that were not doubled. Only the number of poor depends on it.
    power = 10.0 ** round(math.log10(size))
    size = power if _SAME_SCALE[0] < size / power < _SAME_SCALE[1] else size
    ratio = max(size, 1 / size)
    if stated.multipliers is None and size != power and abs(ratio / round(ratio) - 1) > 0.03:
        raise _error(
            f"The replicates add up to {size:.3g} times the weight. If other columns say how often a row "
            f"was drawn, name them as {KEY}.times. Or else state {KEY}.multipliers as true or false."
        )
    message = f"The replicates add up to {size:.3g} times the weight, and are divided by that."
    sampled.tell("replicates_scaled", KEY, message, is_note=True)
    return base / size


def _departure(ratios: Floats, share: float) -> float:
    """How far from their mean this share of the ratios lie, as a part of it."""
    mean = ratios.mean() if len(ratios) else 0.0
    return float(np.quantile(np.abs(ratios / mean - 1), share)) if mean > 0 else math.inf


def _error(message: str) -> DeliveryError:
    return DeliveryError(message, "bad_design")
