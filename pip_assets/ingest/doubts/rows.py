"""Whether a row is a household or a person, which decides if its weight is multiplied by the size."""

from collections.abc import Iterator

import numpy as np

from pip_assets.ingest.doubts.doubt import Answer, Doubt
from pip_assets.ingest.doubts.evidence import LARGEST_MEAN_SIZE, Evidence
from pip_assets.ingest.harmonise.households import codes_of, copy_columns, household_total
from pip_assets.ingest.harmonise.keys import NONE

_MOST, _ENOUGH_TO_TELL = 0.75, 10


def persons_as_households(evidence: Evidence) -> Iterator[Doubt]:
    dataset, size = evidence.dataset, evidence.amounts.size
    if dataset.row_unit or dataset.rows_are_persons or evidence.joined.roster:
        return
    welfare = next(iter(evidence.parts.values()))
    if key := dataset.sources_of("hhid") or dataset.key_columns[:-1] or dataset.key_columns:
        households = codes_of(evidence.joined, [*copy_columns(dataset), *key])
        known = (households != NONE) & (welfare > 0)
        count, distinct = np.count_nonzero(known), len(np.unique(households[known] + 1j * welfare[known]))
        if distinct < _MOST * count and count < LARGEST_MEAN_SIZE * (households.max() + 1):
            yield _doubt(evidence, "Many rows repeat a household and its welfare.")
            return
    if size is not None and np.count_nonzero(shared := (size > 1) & (welfare > 0)) >= _ENOUGH_TO_TELL:
        copies = codes_of(evidence.joined, names)[shared] if (names := copy_columns(dataset)) else 0
        pairs, rows = np.unique(welfare[shared] + 1j * (size[shared] + 1000 * copies), return_counts=True)
        if rows[rows % (pairs.imag % 1000) == 0].sum() > _MOST * rows.sum():
            yield _doubt(evidence, "Most amounts recur once for each member.")


def households_as_persons(evidence: Evidence) -> Iterator[Doubt]:
    dataset, size, households = evidence.dataset, evidence.amounts.size, evidence.amounts.households
    if dataset.row_unit or not dataset.rows_are_persons or households is None or size is None:
        return
    members = household_total(households, np.ones(len(households)))[size > 1]
    if len(members) >= _ENOUGH_TO_TELL and np.mean(members == 1) > _MOST:
        yield _doubt(evidence, "pid makes the rows persons, yet most larger households have one row.")


def _doubt(evidence: Evidence, seen: str) -> Doubt:
    meanings = {"person": "counts each row once", "household": "counts each row for all its members"}
    answers = [
        Answer(f"row_unit: {unit}", meaning, evidence.dataset.model_copy(update={"row_unit": unit}))
        for unit, meaning in meanings.items()
    ]
    return Doubt("row_unit", "row_unit", seen, "Is a row a person or a household?", answers)
