"""Codes among amounts, such as 999998 for "Don't know", whether or not the file labels them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pip_assets.config.dataset import Dataset
from pip_assets.config.dataset_parts import Amount, Coded, as_amount
from pip_assets.formats.deliveries.column_types import number_in
from pip_assets.ingest.doubts.doubt import Answer, Doubt, changed
from pip_assets.ingest.doubts.evidence import Evidence
from pip_assets.ingest.doubts.outcomes import POLICY
from pip_assets.ingest.harmonise.joins import Column
from pip_assets.ingest.harmonise.keys import Floats
from pip_assets.model.wording import counted, some_of, visible

# Such as 99, 9998, 999999.99, 88888, -9 and -999.
_LIKE_A_CODE = re.compile(r"-?9+[5-9](?:\.9+[5-9]?)?|-?(?:8{3,}|7{3,})|-[1-9]|-88|-77")
_HEAP = 3  # Households.
_APART, _FAR_APART = 1.5, 10  # Times the largest other value.
_MOST_SHOWN = 8


class _Used(NamedTuple):
    """A column of amounts, and the section of the dataset file that explains its codes."""

    name: str
    key: str
    declared: Coded
    replaced: Callable[[Coded], Dataset]


def codes_in_amounts(evidence: Evidence) -> Iterator[Doubt]:
    for used in _amount_columns(evidence.dataset):
        column = evidence.joined.column(used.name, used.key)
        values = evidence.joined.numbers(column, used.declared)
        if used.key == "household_size":
            values = evidence.kept_sizes(pa.array(values, from_pandas=True)).to_numpy(zero_copy_only=False)
        codes = {
            **dict.fromkeys(_unlabelled(values, evidence, is_money=used.key == "welfare"), ""),
            **_labelled(column, values),
        }
        yield from _doubt(evidence, used, column, values, codes)


def labelled_codes_in_fields(evidence: Evidence) -> Iterator[Doubt]:
    dataset = evidence.dataset
    for name, step in dataset.columns.items():
        field = evidence.dictionary[name]
        if not field.is_numeric or field.codes or step.values is not None:
            continue
        column = evidence.joined.column(step.source, name)
        values = evidence.columns[name].cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        is_own_integer = field.type == "integer" and field.origin != "standard"
        if is_own_integer and all(value in column.labels for value in np.unique(values[~np.isnan(values)])):
            continue  # With a label for every value, it is a category.
        used = _Used(step.source, f"columns.{name}", step, lambda _: dataset)
        for doubt in _doubt(evidence, used, column, values, _labelled(column, values)):
            yield doubt._replace(answers=[answer._replace(dataset=None) for answer in doubt.answers])


def _amount_columns(dataset: Dataset) -> Iterator[_Used]:
    def top(key: str, value: Coded) -> Dataset:
        return dataset.model_copy(update={key: value})

    def of_welfare(key: str, value: Coded) -> Dataset:
        return changed(dataset, "welfare", **{key: value})

    def of_deflator(at: int, value: Coded) -> Dataset:
        return changed(
            dataset, "welfare", divide_by=[*welfare.divide_by[:at], value, *welfare.divide_by[at + 1 :]]
        )

    welfare = dataset.welfare
    yield from (_Used(name, "welfare", welfare, partial(top, "welfare")) for name in welfare.parts)
    for key, amount in (("weight", dataset.weight), ("household_size", dataset.size)):
        if amount:
            yield _Used(amount.column, key, amount, partial(top, key))
    for at, deflator in enumerate(welfare.divide_by):
        yield _Used(deflator.column, "welfare.divide_by", deflator, partial(of_deflator, at))
    for key, own in (
        ("scale", welfare.scale),
        ("children", welfare.children and as_amount(welfare.children)),
    ):
        if isinstance(own, Amount):
            yield _Used(own.column, f"welfare.{key}", own, partial(of_welfare, key))


def _labelled(column: Column, values: Floats) -> dict[float, str]:
    by_number = {
        number: label
        for code, label in column.labels.items()
        if (number := number_in(str(code))) not in (None, number_in(label)) and label.strip()
    }
    present = np.unique(values[np.isin(values, np.array(list(by_number), float))])
    return {float(code): by_number[code] for code in present}


def _unlabelled(values: Floats, evidence: Evidence, is_money: bool) -> Iterator[float]:
    known = np.isfinite(values) & (values != 0)
    pairs = np.unique(values[known] + 1j * evidence.households[known])
    distinct, households = np.unique(pairs.real, return_counts=True)
    # Only values near a run of nines, eights or sevens, or small and negative, need to be spelt out.
    leading = np.abs(distinct) / 10.0 ** np.floor(np.log10(np.abs(distinct)))
    is_code = (leading > 7.6) | (distinct < 0)
    is_code[is_code] = [bool(_LIKE_A_CODE.fullmatch(f"{value:.15g}")) for value in distinct[is_code]]
    others = distinct[~is_code & (distinct > 0)]
    if (
        len(others) > 10
        and others[-1] > _FAR_APART * others[-2]
        and households[distinct == others[-1]][0] >= _HEAP
    ):
        yield float(others[-1])
        others = others[:-1]
    if not len(others):
        return
    for at in np.flatnonzero(is_code):
        value, heap = float(distinct[at]), households[at]
        # True amounts heap on round numbers too, so a heap is judged against what is usual beside it.
        is_heap = heap >= _HEAP and heap >= _HEAP * np.median(households[max(at - 10, 0) : at + 11])
        if value < 0:
            is_found = heap >= _HEAP or value < -90 or not is_money
        else:
            is_found = value > _APART * others[-1] or (is_money and value > 9000 and is_heap)
        if is_found:
            yield value


def _doubt(
    evidence: Evidence, used: _Used, column: Column, values: Floats, codes: dict[float, str]
) -> Iterator[Doubt]:
    real = used.declared.real_values
    codes = {code: codes[code] for code in sorted(codes) if code not in map(number_in, real)}
    if not codes or "all" in map(str.lower, real):
        return
    texts, found = [], []
    for code, label in codes.items():
        text, rows = f"{code:.15g}", values == code
        is_private = not (label or _LIKE_A_CODE.fullmatch(text)) and POLICY.are_too_few(
            evidence.count_households(rows)
        )
        texts.append("ITS_LARGEST_VALUE" if is_private else text)
        shown = "its largest value" if is_private else f"{text} ({visible(label)})" if label else text
        found.append(f"{shown} in {counted(int(rows.sum()), 'row')}")
    listed, declared = f"[{', '.join(texts)}]", used.declared
    missing = declared.model_copy(update={"missing_values": [*declared.missing_values, *map(repr, codes)]})

    def setting(key: str) -> str:
        if isinstance(declared, Amount):  # Its name alone may stand there now.
            return f"{used.key}: {{column: {used.name}, {key}: {listed}}}"
        return f"{used.key}.{key}: {listed}"

    answers = [
        Answer(setting("missing_values"), "takes it as missing", used.replaced(missing)),
        Answer(setting("real_values"), "takes it as a true amount, such as a top code", evidence.dataset),
    ]
    seen = f"{column} is an amount, but holds what looks like a code: {some_of(found, _MOST_SHOWN)}."
    yield Doubt(f"codes_in_{column.name}", f"{used.key}.missing_values", seen, "What does it mean?", answers)
