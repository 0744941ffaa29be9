"""Adds up, deflates and pools the delivered welfare. Each function adds what it counted to `findings`."""

import numpy as np
from numpy.typing import NDArray

from pip_assets.config.dataset_parts import Welfare
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.harmonise.households import (
    household_total,
    household_value,
    share_of_own,
)
from pip_assets.ingest.harmonise.joins import Joined
from pip_assets.ingest.harmonise.keys import NONE, Floats, Indices
from pip_assets.model.findings import Finding, Severity

MOST_DIFFER = 0.5  # Amounts are personal if they differ within this share of households.
_NEGATIVE = {
    "drop": "Cleaning drops those rows.",
    "zero": "It is set to 0.",
    "keep": "National figures keep it, and PPP figures count it as 0.",
}


def count_rows(
    findings: list[Finding],
    rows: NDArray[np.bool_],
    code: str,
    key: str,
    texts: tuple[str, str],
    severity: Severity = "warning",
) -> None:
    """Adds a finding if any of `rows` is true. `texts` says what is the case, and what follows from it."""
    if count := int(np.count_nonzero(rows)):
        message = f"{texts[0]} in {count:,} of {len(rows):,} rows. {texts[1]}"
        findings.append(Finding(severity, code, message, count=count, key=key))


def parts_of(welfare: Welfare, joined: Joined) -> dict[str, Floats]:
    """Each column of welfare as delivered, by the name that the dataset file gives it."""
    return {name: joined.numbers(joined.column(name, "welfare.column"), welfare) for name in welfare.parts}


def added_up(welfare: Welfare, joined: Joined, households: Indices | None, findings: list[Finding]) -> Floats:
    """The sum of the parts, as Stata's `egen rowtotal(), missing` gives it, unless missing parts drop."""
    parts = np.stack(list(parts_of(welfare, joined).values()))
    shared = set(map(name_key, welfare.household_parts or ()))
    for name, part in zip(welfare.parts, parts, strict=True) if households is not None else ():
        assert households is not None
        if welfare.per == "household":
            part[:] = household_value(households, part)
        elif name_key(name) in shared:
            whole = household_value(households, np.where(part == 0, np.nan, part))  # The others may have 0.
            whole = np.where(np.isnan(whole), household_value(households, part), whole)
            part[:] = whole / household_total(households, np.ones(len(part)))
    missing = np.isnan(parts)
    partly = np.asarray(missing.any(axis=0) & ~missing.all(axis=0))
    names = ", ".join(name for name, gaps in zip(welfare.parts, missing, strict=True) if gaps[partly].any())
    texts = f"A part of welfare ({names}) is missing", _missing_part_effect(welfare)
    count_rows(findings, partly, "missing_part", "welfare", texts, "note")
    lost = missing.any(axis=0) if welfare.missing_part == "drop" else missing.all(axis=0)
    return np.where(lost, np.nan, np.where(missing, 0, parts).sum(axis=0))


def _missing_part_effect(welfare: Welfare) -> str:
    return "The sum is missing there." if welfare.missing_part == "drop" else "It counts as 0."


def deflated(values: Floats, welfare: Welfare, joined: Joined, findings: list[Finding]) -> Floats:
    for deflator in welfare.divide_by:
        name, index = deflator.column, joined.amount(deflator, "welfare.divide_by") / deflator.base
        usable = np.isfinite(index) & (index > 0)
        if not usable.any():
            raise DeliveryError(
                f"welfare.divide_by names {name}, which has no value above 0. Name a price index.", "deflator"
            )
        texts = f"The deflator {name} is missing, zero or negative", "Welfare is missing there."
        count_rows(findings, ~usable, "unusable_deflator", name, texts)
        values = values / np.where(usable, index, np.nan)
    return values


def are_members_own(values: Floats, welfare: Welfare, households: Indices) -> bool:
    """Whether amounts are each member's own, and not the household's per head."""
    if welfare.per == "household":
        return False
    if welfare.pooled is not None:
        return welfare.pooled
    return share_of_own(households, values) >= MOST_DIFFER


def pooled(
    values: Floats, welfare: Welfare, households: Indices, size: Floats, findings: list[Finding]
) -> Floats:
    """Shares persons' own amounts among their household."""
    message = "The amounts are members' own, so each household's are added up and shared equally."
    findings.append(Finding("note", "welfare_pooled", message, key="welfare"))
    missing = np.isnan(values)
    has_any = household_total(households, (~missing).astype(float)) > 0
    texts = "A member's amount is missing from the household's sum", _missing_part_effect(welfare)
    count_rows(findings, missing & has_any, "missing_member_amount", "welfare", texts, "note")
    counted = values if welfare.missing_part == "drop" else np.where(missing, 0, values)
    shared = np.where(has_any, household_total(households, counted) / size, np.nan)
    texts = "No household is known to pool with", "Welfare is missing there."
    count_rows(findings, (households == NONE) & ~missing, "household_unknown", "welfare", texts)
    return shared


def with_own_welfare(
    per_head: Floats,
    weight: Floats,
    scale: tuple[Floats, Floats] | None,
    welfare: Welfare,
    findings: list[Finding],
) -> dict[str, Floats]:
    """`welfare`, and the dataset's `own_columns`. `scale` is the household's size and equivalent size."""
    own, columns = per_head, {}
    if scale:
        size, columns["equivalent_size"] = scale
        own = per_head * size / columns["equivalent_size"]
        per_head = np.where(np.isnan(own), np.nan, per_head)
    negative = per_head < 0
    people = np.where((weight > 0) & ~np.isnan(per_head), weight, 0)
    share = people[negative].sum() / people.sum() if 0 < people.sum() < np.inf else 0
    fate = _NEGATIVE[welfare.negative or "drop"]
    effect = f"They stand for {float(f'{100 * share:.2g}'):g}% of the people. {fate}"
    count_rows(findings, negative, "negative_welfare", "welfare", ("Welfare is negative", effect), "note")
    if welfare.counts_negatives:
        per_head = np.where(negative, 0, per_head)
    columns["welfare_own"] = np.where(negative, 0, own) if welfare.negative == "zero" else own
    columns["welfare_negative"] = negative.astype(float)
    return {"welfare": per_head, **{name: columns[name] for name in welfare.own_columns}}
