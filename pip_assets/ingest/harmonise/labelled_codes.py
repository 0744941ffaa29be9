"""Refuses codes such as 999998 "Don't know" in a column of amounts, until the dataset file explains them."""

from collections.abc import Mapping

import numpy as np

from pip_assets.config.dataset_parts import Coded
from pip_assets.config.value_types import Code
from pip_assets.formats.deliveries.column_types import number_in
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.harmonise.keys import Floats
from pip_assets.model.wording import counted, some_of

_MOST_SHOWN = 8
# These take a column's name, and so must be written out to hold further keys.
_BARE_NAMES = ("household_size", "welfare.divide_by", "welfare.children")


def refuse_labelled_codes(
    column: str, labels: Mapping[Code, str], values: Floats, declared: Coded, setting: str
) -> None:
    """Raises if `values`, which no longer hold the codes for missing, have a label that is not declared."""
    if not labels or "all" in (word.lower() for word in declared.real_values):
        return
    real = set(map(number_in, declared.real_values))
    by_number = {
        number: label
        for code, label in labels.items()
        if (number := number_in(str(code))) not in (None, *real, number_in(label)) and label.strip()
    }
    codes, rows = np.unique(values[np.isin(values, np.array(list(by_number), float))], return_counts=True)
    if not len(codes):
        return
    found = (
        f"{code:.15g} ({_printable(by_number[code])}) in {counted(int(count), 'row')}"
        for code, count in zip(codes, rows, strict=True)
    )
    section = setting.removesuffix(".column")
    form = ", written as {column: NAME, missing_values: [...]}" if section in _BARE_NAMES else ""
    raise DeliveryError(
        f"{column} is an amount, but holds labelled codes: {some_of(found, _MOST_SHOWN)}. List each in "
        f"`missing_values`, or in `real_values` if it is a true amount, under {section}{form}.",
        "labelled_codes",
    )


def _printable(label: str) -> str:
    return "".join(c if c.isprintable() else " " for c in label)
