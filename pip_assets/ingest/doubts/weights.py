"""Which weight applies, and what it adds up to."""

from collections.abc import Iterator

import numpy as np

from pip_assets.config.dataset import MAIN, Dataset
from pip_assets.config.dataset_parts import Weight
from pip_assets.config.editing import inline
from pip_assets.ingest.doubts.amounts import FEWEST_ZEROS, unexplained_zeros, zero_answers
from pip_assets.ingest.doubts.doubt import Answer, Doubt, changed
from pip_assets.ingest.doubts.evidence import Evidence
from pip_assets.ingest.harmonise.keys import Floats

_NEARLY_ALL = 0.95


def unnamed_weights(evidence: Evidence) -> Iterator[Doubt]:
    dataset, matches = evidence.dataset, evidence.named_like("weight")
    if dataset.weight or "weight" in dataset.confirmed:
        return
    others = _other_weights(evidence)
    # One vague name, as of a child's weight, is not enough.
    if len(others) > 1 or any(matches[name] != "possible" and np.nanstd(others[name]) for name in others):
        answers = [
            Answer(f"weight.column: {inline(name)}", "weights by it", _weighted_by(dataset, name))
            for name in others
        ]
        answers.append(Answer("confirmed: [weight]", "counts every person once", dataset))
        seen = f"No weight is named, yet the delivery has {', '.join(others)}."
        yield Doubt("unnamed_weights", "weight.column", seen, "Which weight applies?", answers)


def weight_without_zeros(evidence: Evidence) -> Iterator[Doubt]:
    """Some offices give 0 to those who did not report their income, and a weight that leaves them out."""
    zeros = unexplained_zeros(evidence)
    if evidence.count_households(zeros) < FEWEST_ZEROS:
        return
    rest = evidence.amounts.welfare > 0
    rivals = [
        name
        for name, weight in _other_weights(evidence).items()
        if np.mean(weight[zeros] > 0) < 0.5 and rest.any() and np.mean(weight[rest] > 0) > _NEARLY_ALL
    ]
    if rivals:
        answers = [
            Answer(f"weight.column: {inline(name)}", "leaves them out", _weighted_by(evidence.dataset, name))
            for name in rivals
        ]
        rows, names = evidence.rows(int(zeros.sum())), ", ".join(rivals)
        seen = f"Welfare is 0 in {rows}, and most of those have no weight in {names}."
        yield Doubt(
            "weight_without_zeros",
            "weight.column",
            seen,
            "Did they not answer?",
            [*answers, zero_answers(evidence)[0]],
        )


def size_counted_wrongly(evidence: Evidence) -> Iterator[Doubt]:
    """Where one weight is another times the household's size, it is plain what each adds up to."""
    dataset, size = evidence.dataset, evidence.amounts.size
    if dataset.weight is None or size is None or "weight" in dataset.confirmed:
        return
    own = evidence.joined.amount(dataset.weight, "weight.column")
    rows, named = (size > 1) & (own > 0), dataset.weight.column
    for name, other in _other_weights(evidence).items() if rows.any() else ():
        is_larger, is_smaller = (
            np.mean(np.isclose(own[rows], other[rows] * size[rows] ** power, rtol=0.01)) > _NEARLY_ALL
            for power in (1, -1)
        )
        if is_larger and dataset.rows_are_persons:
            seen = f"{named} is {name} times the household's size, and is on every member's row."
            answer = Answer(
                f"weight.column: {inline(name)}", "counts each person once", _weighted_by(dataset, name)
            )
        elif not dataset.rows_are_persons and (
            is_larger if dataset.weight.per == "household" else is_smaller
        ):
            larger, smaller, per = (named, name, "person") if is_larger else (name, named, "household")
            seen = (
                f"{larger} is {smaller} times the household's size, yet weight.per is {dataset.weight.per}."
            )
            answer = Answer(
                f"weight.per: {per}", "counts each member once", changed(dataset, "weight", per=per)
            )
        else:
            continue
        answers = [answer, Answer("confirmed: [weight]", "leaves it as it is", dataset)]
        yield Doubt(
            "size_counted_wrongly",
            answer.setting.partition(":")[0],
            seen,
            "What do the weights add up to?",
            answers,
        )
        return


def weight_grows_with_size(evidence: Evidence) -> Iterator[Doubt]:
    """A household's weight hardly depends on its size. One in proportion to it counts people already."""
    dataset, size = evidence.dataset, evidence.amounts.size
    if not dataset.weight or size is None or "weight" in dataset.confirmed:
        return
    own = evidence.joined.amount(dataset.weight, "weight.column")
    rows = (size > 0) & (own > 0) & np.isfinite(own + size)
    if dataset.weight.per == "person" or dataset.rows_are_persons or len(np.unique(size[rows])) < 3:
        return
    if (
        evidence.count_households(rows) >= 100
        and np.polyfit(np.log(size[rows]), np.log(own[rows]), 1)[0] > 0.75
    ):
        answers = [
            Answer("weight.per: person", "counts each member once", changed(dataset, "weight", per="person")),
            Answer("confirmed: [weight]", "multiplies it by the size", dataset),
        ]
        seen = f"{dataset.weight.column} grows in step with the household's size, yet is per household."
        yield Doubt("size_counted_wrongly", "weight.per", seen, "What do the weights add up to?", answers)


def stacked_weights(evidence: Evidence) -> Iterator[Doubt]:
    dataset = evidence.dataset
    if dataset.weight and dataset.weight.stacked is None and dataset.is_keyed_by_file(MAIN):
        meanings = {
            "average": "suits files that each do, such as quarters",
            "add": "suits files that share the people, such as regions",
        }
        answers = [
            Answer(f"weight.stacked: {word}", meanings[word], changed(dataset, "weight", stacked=word))
            for word in meanings
        ]
        seen = next(each.message for each in evidence.amounts.findings if each.code == "stacked_weights")
        yield Doubt("stacked_weights", "weight.stacked", seen, "Does each file stand for everyone?", answers)


def _other_weights(evidence: Evidence) -> dict[str, Floats]:
    """The columns named like weights that could be: numbers that are never negative, and mostly above 0."""
    used = {column.name for name in evidence.dataset.used_columns if (column := evidence.joined.find(name))}
    found = {name: evidence.numbers(name) for name in evidence.named_like("weight") if name not in used}
    return {
        name: values
        for name, values in found.items()
        if values is not None and not (values < 0).any() and np.mean(values > 0) > 0.3
    }


def _weighted_by(dataset: Dataset, name: str) -> Dataset:
    if dataset.weight:
        return changed(dataset, "weight", column=name)
    weight = Weight.model_validate({"column": name, "per": "household" if dataset.size else "person"})
    return dataset.model_copy(update={"weight": weight})
