"""Codes among amounts, such as 999998 for "Don't know", whether or not the file labels them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pip_assets.config.dataset import Dataset
from pip_assets.config.dataset_parts import Amount, Coded, as_amount
from pip_assets.config.editing import inline
from pip_assets.formats.deliveries.column_types import number_in
from pip_assets.ingest.doubts.doubt import Answer, Doubt, changed
from pip_assets.ingest.doubts.evidence import Evidence
from pip_assets.ingest.doubts.outcomes import POLICY
from pip_assets.ingest.harmonise.joins import Column
from pip_assets.ingest.harmonise.keys import Floats, Indices
from pip_assets.model.wording import counted, some_of, visible

# Such as 99, 9998, 999999.99, 88888, -9 and -999. In single precision, many nines become a power of ten.
_LIKE_A_CODE = re.compile(r"-?9+[5-9](?:\.9+[5-9]?)?|-?(?:8{3,}|7{3,})|-[1-9]|-88|-77|10{7,}")
_HEAP = 3  # Households.
_APART, _FAR_APART = 1.5, 10  # Times the largest other value.
_MOST_SHOWN = 8


class _Used(NamedTuple):
    """Columns of amounts, and the section of the dataset file that explains their codes."""

    names: list[str]
    key: str
    declared: Coded
    replaced: Callable[[Coded], Dataset]


class _Found(NamedTuple):
    column: Column
    values: Floats
    codes: dict[float, str]  # Each with its label, or blank.


def codes_in_amounts(evidence: Evidence) -> Iterator[Doubt]:
    for used in _amount_columns(evidence.dataset):
        found = []
        for name in used.names if "all" not in map(str.lower, used.declared.real_values) else ():
            column = evidence.joined.column(name, used.key)
            values = evidence.joined.numbers(column, used.declared)
            if used.key == "household_size":
                values = evidence.kept_sizes(pa.array(values, from_pandas=True)).to_numpy(
                    zero_copy_only=False
                )
            codes = _labelled(column, values)
            explained = [*codes, *filter(None, map(number_in, used.declared.real_values))]
            rest = np.where(np.isin(values, explained), np.nan, values)
            unlabelled, limit = _unlabelled(rest, evidence.households, is_money=used.key == "welfare")
            found.append(_Found(column, values, dict.fromkeys(unlabelled, "") | codes))
            if limit:
                yield _far_values(evidence, used, name, limit, int(np.count_nonzero(rest > limit)))
        yield from _doubt(evidence, used, found)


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
        used = _Used([step.source], f"columns.{name}", step, lambda _: dataset)
        for doubt in _doubt(evidence, used, [_Found(column, values, _labelled(column, values))]):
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
    yield _Used(welfare.parts, "welfare", welfare, partial(top, "welfare"))
    for key, amount in (("weight", dataset.weight), ("household_size", dataset.size)):
        if amount:
            yield _Used([amount.column], key, amount, partial(top, key))
    for at, deflator in enumerate(welfare.divide_by):
        yield _Used([deflator.column], "welfare.divide_by", deflator, partial(of_deflator, at))
    for key, own in (
        ("scale", welfare.scale),
        ("children", welfare.children and as_amount(welfare.children)),
    ):
        if isinstance(own, Amount):
            yield _Used([own.column], f"welfare.{key}", own, partial(of_welfare, key))


def _labelled(column: Column, values: Floats) -> dict[float, str]:
    by_number = {
        number: label
        for code, label in column.labels.items()
        if (number := number_in(str(code))) not in (None, number_in(label)) and label.strip()
    }
    present = np.unique(values[np.isin(values, np.array(list(by_number), float))])
    return {float(code): by_number[code] for code in present}


def _unlabelled(values: Floats, households: Indices, is_money: bool) -> tuple[list[float], float | None]:
    """The values that look like codes, and a limit if there are far-off ones that cannot be listed."""
    known = np.isfinite(values) & (values != 0)
    distinct, heaps = np.unique(np.unique(values[known] + 1j * households[known]).real, return_counts=True)
    # Only values near a run of nines, eights or sevens, or negative ones, need to be spelt out.
    leading = np.abs(distinct) / 10.0 ** np.floor(np.log10(np.abs(distinct)))
    is_code = (leading > 7.6) | (distinct < 0) | (distinct >= 1e7)
    is_code[is_code] = [bool(_LIKE_A_CODE.fullmatch(f"{value:.15g}")) for value in distinct[is_code]]
    plain = ~is_code & (distinct > 0)
    others, codes, limit = distinct[plain], list[float](), None
    if not len(others):
        return codes, limit
    near = _before_gap(others, heaps[plain])
    if len(others) - near <= _MOST_SHOWN and not any(map(POLICY.are_too_few, heaps[plain][near:])):
        codes += others[near:].tolist()
    else:  # Some may be a household's own, so a round number in the gap stands for them.
        limit = float(10 ** np.floor(np.log10(others[near] / 1.001)))
    for at in np.flatnonzero(is_code):
        value, heap = float(distinct[at]), heaps[at]
        # True amounts heap on round numbers too, so a heap is judged against what is usual beside it.
        is_heap = heap >= _HEAP and heap >= _HEAP * np.median(heaps[max(at - 10, 0) : at + 11])
        if value < 0:
            is_found = heap >= _HEAP or not is_money or (value < -90 and set(f"{-value:g}") == {"9"})
        elif np.log10(value).is_integer():
            is_found = value > _FAR_APART * others[near - 1]
        else:
            is_found = value > _APART * others[near - 1] or (is_money and value > 9000 and is_heap)
        codes += [value] * bool(is_found)
    return codes, limit


def _before_gap(values: Floats, heaps: Indices) -> int:
    """How many of the sorted values lie below a wide gap that leaves a minority of households beyond it."""
    beyond = np.cumsum(heaps[::-1])[::-1]
    is_gap = (values[1:] > _FAR_APART * values[:-1]) & (beyond[1:] > 1) & (beyond[1:] < beyond[0] / 2)
    return int(next((at + 1 for at in np.flatnonzero(is_gap) if at >= 10), len(values)))


def _setting(used: _Used, key: str, value: str) -> str:
    if (
        isinstance(used.declared, Amount) and used.key != "welfare.divide_by"
    ):  # Its name alone may stand there.
        return f"{used.key}: {{column: {inline(used.names[0])}, {key}: {value}}}"
    return f"{used.key}.{key}: {value}"


def _far_values(evidence: Evidence, used: _Used, name: str, limit: float, rows: int) -> Doubt:
    bound = f"column_rules: {{{inline(name)}: {{max: {limit:.0f}}}}}"
    answers = [
        Answer(bound, "with `rules.drop_out_of_bounds: true` takes them as missing"),
        Answer(_setting(used, "real_values", "all"), "takes them as true amounts"),
    ]
    seen = f"In {evidence.rows(rows)}, {name} is above {limit:,.0f} and over ten times any other value."
    return Doubt(f"far_values_in_{name}", f"{used.key}.real_values", seen, "Are those codes?", answers)


def _with_rows(code: float, label: str, values: Floats) -> str:
    named = f"{code:.15g} ({visible(label)})" if label else f"{code:.15g}"
    return f"{named} in {counted(int(np.count_nonzero(values == code)), 'row')}"


def _doubt(evidence: Evidence, used: _Used, found: list[_Found]) -> Iterator[Doubt]:
    declared, seen, new = used.declared, [], set[float]()
    for column, values, codes in found if "all" not in map(str.lower, declared.real_values) else ():
        new.update(own := sorted(set(codes) - set(map(number_in, declared.real_values))))
        texts = [_with_rows(code, codes[code], values) for code in own]
        if texts:
            seen.append(
                f"{column} is an amount, but holds what looks like a code: {some_of(texts, _MOST_SHOWN)}."
            )
    if not new:
        return

    def answer(key: str, meaning: str) -> Answer:
        """It has the values that are listed already, so that it can be typed as it is."""
        values = [*getattr(declared, key), *(f"{code:.15g}" for code in sorted(new))]
        typed = ", ".join(text if number_in(text) is not None else inline(text) for text in values)
        dataset = used.replaced(declared.model_copy(update={key: values}))
        return Answer(_setting(used, key, f"[{typed}]"), meaning, dataset)

    answers = [
        answer("missing_values", "takes it as missing"),
        answer("real_values", "takes it as a true amount, such as a top code"),
    ]
    yield Doubt(
        f"codes_in_{used.names[0]}",
        f"{used.key}.missing_values",
        " ".join(seen),
        "What does it mean?",
        answers,
    )
