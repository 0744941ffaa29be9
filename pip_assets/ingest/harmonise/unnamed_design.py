"""Finds columns of a delivery that look like part of the sample's design, though the dataset names none."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from pip_assets.config.dataset import MAIN
from pip_assets.config.dataset_parts import STACKED_FILE
from pip_assets.estimates.design import Design
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.harmonise.families import MANY, Family, numbered_families, replicate_families
from pip_assets.ingest.harmonise.households import codes_of
from pip_assets.ingest.harmonise.keys import Floats
from pip_assets.ingest.harmonise.sampled import Sampled, numbers_of

_UNITS = r"(psu|cluster|unit|ea|upm|grappe|village|school)s?"
_FRAME = re.compile(
    r"fpc|finite|frame|univers|marco|base de sondage|pop\w*[ _.]?size|^n_?h$|^n_?pop|pop_?n$"
    r"|sampl\w*[ _.](frac|rate)|samp_?(frac|rate)|fracci[oó]n|taux de sondage"
    rf"|(^n|num|number|tot|total|count|pop)([ _.]of)?[ _.]?{_UNITS}(\b|_)"
    rf"|{_UNITS}[ _.](in[ _.]|per[ _.]|tot|count|pop)"
)
_NEGLIGIBLE = 0.001  # A smaller sampling fraction moves no error by more than its last printed digit.
_MOST_FAMILIES = 12  # Whose values are looked at, the likeliest first.


def unnamed_replicates(sampled: Sampled) -> str:
    """The pattern of a numbered family whose values are those of replicate weights."""
    dataset, called, others = sampled.dataset, list[Family](), list[Family]()
    used = set(map(name_key, dataset.used_columns)) - {
        name_key(dataset.weight.column if dataset.weight else "")
    }
    for delivery in sampled.joined.deliveries.values():
        names = [name for name in delivery.columns if name_key(name) not in used]
        called += replicate_families(names, delivery.column_labels)
        others += [family for family in numbered_families(names) if family not in called]
    own = name_key(dataset.weight.column) if dataset.weight else ""
    families = sorted([*called, *others], key=lambda f: (f.stem != own, f not in called, -len(f.columns)))
    families = families[:_MOST_FAMILIES]
    values = dict(_numbers(sampled, [name for family in families for name in family.columns[-MANY:]]))
    found = [
        family
        for family in families
        if all(name in values for name in family.columns[-MANY:])
        and _are_replicates(
            np.nan_to_num([values[name] for name in family.columns[-MANY:]], posinf=0, neginf=0),
            sampled.weight,
            family in called,
        )
    ]
    if len(found) > 1 and found[0].stem != own:  # A file may have those of persons and of households.
        found.sort(key=lambda family: misfit(sampled, family.columns))
    return found[0].pattern if found else ""


def misfit(sampled: Sampled, names: Sequence[str]) -> float:
    """How far the mean of these columns is from being in proportion to the weight. It is 0 to 2."""
    total, weight, step = np.zeros(len(sampled.weight)), sampled.weight, sampled.columns_at_once
    for start in range(0, len(names), step):
        for _, values in _numbers(sampled, names[start : start + step]):
            total += np.nan_to_num(values, posinf=0, neginf=0)
    return float(np.abs(total / (total.sum() or 1) - weight / weight.sum()).sum())


def _are_replicates(columns: Floats, weight: Floats, are_called_so: bool) -> bool:
    totals, mean = columns.sum(axis=1), columns.mean(axis=0)
    if not totals.min() > 0 or totals.max() > 2 * totals.min() or (columns == columns[0]).all():
        return False  # Each replicate stands for everyone, and differs from the next.
    follows_weight = bool(np.ptp(weight) and np.ptp(mean) and np.corrcoef(mean, weight)[0, 1] > 0.3)
    is_on_scale = bool((np.abs(totals / weight.sum() - 1) < 0.15).all())
    if are_called_so:
        is_half = len(columns) >= MANY and abs(mean.mean() - 0.5) < 0.1  # Marks of half-samples.
        return (
            follows_weight or abs(mean.mean() - 1) < 0.15 or is_half or 0.4 < mean.sum() / weight.sum() < 1.25
        )
    if len(columns) < MANY:  # They are the whole family, and a jackknife's mean is the weight itself.
        return bool(np.allclose(mean, weight, rtol=0.01))
    if np.ptp(weight) and np.ptp(mean):
        return is_on_scale and follows_weight
    return is_on_scale and weight[0] > 5  # Answers that are coded 0, 1 and 2 may average 1 by chance.


def recurring_units(sampled: Sampled, design: Design) -> str:
    """The columns of the unit, if one has rows in two files that are said to cover different people."""
    dataset = sampled.dataset
    is_added = dataset.weight and dataset.weight.stacked == "add" and dataset.is_keyed_by_file(MAIN)
    unit = dataset.design.psu or dataset.sources_of("psu")
    if not (is_added and unit) or dataset.ids_are_lasting or "design.psu" in dataset.confirmed:
        return ""
    files = codes_of(sampled.joined, [STACKED_FILE])[sampled.kept]
    pairs = np.unique(design.unit_of_row * (files.max() + 1) + files)
    return ", ".join(unit) if len(pairs) > len(design.stratum_of_unit) else ""


def unnamed_frame(sampled: Sampled, design: Design) -> str:
    """A column that is called the frame's count of units or the sampling fraction, and could be that."""
    names = [
        name
        for delivery in sampled.joined.deliveries.values()
        for name in delivery.columns
        if any(_FRAME.search(text.lower()) for text in (name, delivery.column_labels.get(name, "")))
        and not sampled.dataset.design.names(name)
    ]
    for name, values in _numbers(sampled, names):
        if not frame_fault(values, design):
            sizes = design.sizes[design.stratum_of_unit[design.unit_of_row]]
            fractions = sizes / values if values.max() > 1 else values
            # A column that only repeats the sample's own count is no frame.
            if fractions.max() > _NEGLIGIBLE and fractions.min() < 1:
                return name
    return ""


def frame_fault(values: Floats, design: Design) -> str | None:
    """Why the kept rows' values are neither counts of their strata's units nor sampling fractions."""
    stratum, of_stratum = design.stratum_of_unit[design.unit_of_row], np.zeros(len(design.sizes))
    if count := int(np.count_nonzero(~(values >= 0))):
        return f"is missing or negative in {count:,} of the rows"
    of_stratum[stratum] = values
    if count := len(np.unique(stratum[~np.isclose(values, of_stratum[stratum], rtol=1e-6, atol=0)])):
        return f"differs within {count:,} of the strata"
    if values.max() > 1 and (count := int(np.count_nonzero(of_stratum < design.sizes))):
        return f"is less than the number of sampled units in {count:,} of the strata"
    return None


def _numbers(sampled: Sampled, names: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    """The kept rows of those columns that can be read as numbers."""
    with suppress(DeliveryError):
        joined = sampled.look(names) if names else sampled.joined
        for name in names:
            with suppress(DeliveryError):
                yield name, numbers_of(joined, joined.column(name, "design"))[sampled.kept]
