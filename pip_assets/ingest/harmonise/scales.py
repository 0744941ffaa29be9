"""Equivalence scales: how many adults a household counts as."""

import numpy as np

from pip_assets.config.dataset import Dataset
from pip_assets.config.dataset_parts import Amount, Coded, as_amount
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.harmonise.crosswalk import standardise
from pip_assets.ingest.harmonise.households import household_total, households_of_persons, is_personal
from pip_assets.ingest.harmonise.joins import Joined
from pip_assets.ingest.harmonise.keys import Floats
from pip_assets.ingest.harmonise.welfare import count_rows
from pip_assets.model.findings import Finding

# What each further adult and each child counts for. The first member counts for 1.
OECD_SCALES = {"oecd": (0.7, 0.5), "oecd_modified": (0.5, 0.3)}
ADULT_AGE = 14
# EU-SILC gives -1 to a child born after the income year.
_YOUNGEST, _OLDEST = -1, 125


def equivalent_size(dataset: Dataset, joined: Joined, size: Floats, findings: list[Finding]) -> Floats:
    """For each row, its household's equivalent adults, or NaN where they are unknown."""
    scale = dataset.welfare.scale
    if isinstance(scale, Amount):
        adults = joined.amount(scale, "welfare.scale")
        cause = f"{scale.column} or the household's size is missing or not above 0"
    elif scale == "sqrt":
        adults, cause = np.sqrt(size), "the household's size is missing"
    else:
        children, cause = _children(dataset, joined, size, findings)
        adult, child = OECD_SCALES[scale]
        others = size - children
        adults = np.where(others > 0, 1 + adult * (others - 1) + child * children, 1 + child * (children - 1))
        texts = f"The household has nobody aged {ADULT_AGE} or more", "Its first child counts for 1."
        count_rows(findings, others == 0, "children_only", "welfare", texts, "note")
    known = np.isfinite(adults) & (adults > 0) & ~np.isnan(size)
    if not known.any():
        raise DeliveryError(
            f"welfare.scale is unknown for every household: {cause}. Check those columns.", "scale_unknown"
        )
    texts = "The equivalence scale is unknown", f"There, {cause}, so welfare is missing."
    count_rows(findings, ~known, "scale_unknown", "welfare", texts)
    return np.where(known, adults, np.nan)


def _children(dataset: Dataset, joined: Joined, size: Floats, findings: list[Finding]) -> tuple[Floats, str]:
    """For each row its household's members under 14, and what makes that number unknown."""
    if stated := dataset.welfare.children:
        amount = as_amount(stated)
        counts = joined.amount(amount, "welfare.children")
        cause = f"{amount.column} is missing, negative or above the household's size"
        return np.where((counts >= 0) & (counts <= size), counts, np.nan), cause
    households, ages = households_of_persons(dataset, joined), _ages(dataset, joined)
    if households is None or ages is None:
        raise DeliveryError(
            f"welfare.scale is {dataset.welfare.scale}, which needs each member's age: a roster under "
            "`tables` or rows of persons with hhid, and `age` under `columns`. Otherwise name the "
            f"column that counts the members under {ADULT_AGE} as welfare.children.",
            "ages_missing",
        )
    texts = "Age is -1", "That counts as a baby. If it means missing, list it in columns.age.missing_values."
    count_rows(findings, ages == _YOUNGEST, "negative_age", "age", texts)
    is_child = np.where((ages >= _YOUNGEST) & (ages <= _OLDEST), ages < ADULT_AGE, np.nan)
    all_listed = household_total(households, np.ones(len(ages))) == size
    cause = "a member's age is missing or impossible, or the members listed are not as many as the size"
    return np.where(all_listed, household_total(households, is_child), np.nan), cause


def _ages(dataset: Dataset, joined: Joined) -> Floats | None:
    """Each row's own age: the field, or else a column named age. A household's row has only its head's."""
    step = dataset.columns.get("age")
    delivered = [joined.find("age", [file]) for file in joined.rows]
    for column in [joined.column(step.source, "columns.age")] if step else delivered:
        if column and (dataset.rows_are_persons or is_personal(dataset, joined, column)):
            if step is None:
                return joined.numbers(column, Coded())
            values, _ = standardise(column, Dictionary()["age"], step)
            return np.asarray(joined.spread(column, values).to_numpy(zero_copy_only=False), np.float64)
    return None
