"""Checks that a file's value labels agree with how its numbers will be read."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from pip_assets.model.columns import AnyTable
from pip_assets.model.findings import Finding
from pip_assets.model.wording import counted, some_of
from pip_assets.quality.validation.label_words import NO_ANSWER, meanings
from pip_assets.stages.numbers import is_numeric, plain
from pip_assets.stages.recode_spec import CODED_IN, LABELS, RANGES

_YES_NO = {"yes": (1,), "no": (0,)}
_IMPROVED = {**_YES_NO, "improved": (1,), "unimproved": (0,)}
_TEN_SECTORS = (
    *("agriculture", "mining", "manufacturing", "utilities", "construction"),
    *("commerce", "transport", "finance", "government"),
)


def _schooling(*codes: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    some_primary, all_primary, some_secondary, all_secondary, tertiary = codes
    return {
        "no education": (1,),
        "some primary": some_primary,
        "all primary": all_primary,
        "primary": some_primary + all_primary,
        "some secondary": some_secondary,
        "all secondary": all_secondary,
        "secondary": some_secondary + all_secondary,
        "tertiary": tertiary,
    }


# By field, without its `_2` or `_year`: the codes under which each meaning may stand.
_CODES: dict[str, Mapping[str, tuple[int, ...]]] = {
    "urban": {**_YES_NO, "urban": (1,), "rural": (0,)},
    "male": {**_YES_NO, "male": (1,), "female": (0,)},
    "educat4": _schooling((2,), (2,), (3,), (3,), (4,)),
    "educat5": _schooling((2,), (3,), (3,), (4,), (5,)),
    "educat7": _schooling((2,), (3,), (4,), (5,), (6, 7)),
    "literacy": {**_YES_NO, "literate": (1,), "illiterate": (0,)},
    "school": _YES_NO,
    "electricity": _YES_NO,
    "imp_wat_rec": _IMPROVED,
    "imp_san_rec": _IMPROVED,
    "lstatus": {"employed": (1,), "unemployed": (2,), "inactive": (3,)},
    "empstat": {"employee": (1,), "unpaid": (2,), "employer": (3,), "own account": (4,)},
    "industrycat4": {"agriculture": (1,), "industry": (2,), "services": (3,)},
    "industrycat10": {sector: (code,) for code, sector in enumerate(_TEN_SECTORS, 1)},
}
_STANDARD = {CODED_IN.get(name, name): labels for name, labels in LABELS.items()}
_MOST_SHOWN = 5


def labelled_columns(names: Sequence[str]) -> list[str]:
    """The columns whose labels are checked."""
    return [name for name in names if name in _STANDARD or name in RANGES or _is_amount(name)]


def check_labels(table: AnyTable, labels: Mapping[str, Mapping[int, str]]) -> Iterator[Finding]:
    """A finding for each column in which rows hold a code whose label says that it would be misread."""
    for name in labelled_columns(sorted(labels)):
        suspect = [code for code, label in sorted(labels[name].items()) if _is_misread(name, code, label)]
        if not suspect or not is_numeric(column := plain(table[name])):
            continue
        values = column.drop_null().to_numpy()
        if len(held := values[np.isin(values, suspect)]):
            yield _finding(name, {int(code): labels[name][int(code)] for code in np.unique(held)}, len(held))


def _is_amount(name: str) -> bool:
    return (
        any(fnmatchcase(name, each) for each in ("welfare*", "weight*", "hhweight*")) and "type" not in name
    )


def _is_misread(name: str, code: int, label: str) -> bool:
    if name in RANGES:
        low, high = RANGES[name]
        return low <= code <= high and bool(meanings(label, [NO_ANSWER]))
    if name not in _STANDARD:  # "No income" is a true zero.
        return bool(meanings(label, [NO_ANSWER]) if code == 0 else label) and label != str(code)
    codes = _CODES[name.removesuffix("_year").removesuffix("_2")]
    found = meanings(label, [NO_ANSWER, *codes])
    if NO_ANSWER in found:  # Cleaning makes other codes missing, and "other or unknown" is a category.
        return code in _STANDARD[name] and not _STANDARD[name][code].startswith("Other")
    return bool(found) and not any(code in codes[meaning] for meaning in found)


def _finding(name: str, labels: Mapping[int, str], count: int) -> Finding:
    shown = some_of((f'{code} "{label[:60]}"' for code, label in labels.items()), _MOST_SHOWN)
    rows = counted(count, "row")
    if name in _STANDARD:
        standard = ", ".join(f"{code} ({label})" for code, label in _STANDARD[name].items())
        message = (
            f"{name} is labelled {shown} in {rows}, but its standard codes are {standard}. "
            "Recode it, or correct the labels if the numbers are right."
        )
        description = f"{name} labels agree with the standard codes"
        return Finding("error", "contrary_label", message, description=description, count=count, key=name)
    if all(any(map(str.isalpha, label)) for label in labels.values()):
        message = (
            f"{name} has the labelled codes {shown} in {rows}, which would be read as amounts. "
            "Set them to missing (in Stata: mvdecode), or remove the labels if they are true amounts."
        )
    else:  # Such labels are households' own amounts, so they are not shown.
        message = (
            f"{name} holds codes whose labels are numbers in {rows}, as Stata's encode leaves them. "
            "Store the amounts themselves (decode, then destring)."
        )
    return Finding(
        "warning" if max(labels) < 0 else "error",  # Cleaning drops the rows of a negative amount.
        "labelled_amount",
        message,
        description=f"{name} holds no labelled codes",
        count=count,
        key=name,
    )
