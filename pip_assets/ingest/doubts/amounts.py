"""Whose the amounts of welfare are, and what its negative, missing and zero values mean."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pip_assets.config.editing import inline
from pip_assets.formats.deliveries.column_types import number_in
from pip_assets.ingest.doubts.doubt import Answer, Doubt, changed
from pip_assets.ingest.doubts.evidence import Evidence
from pip_assets.ingest.harmonise.households import SLIPS, share_differing, share_of_own
from pip_assets.ingest.harmonise.welfare import added_up

_MANY_ZEROS, FEWEST_ZEROS = 0.1, 5
_INDEX_OF_100 = (20, 2000)  # Where the median of such an index lies.


def household_amount_differs(evidence: Evidence) -> Iterator[Doubt]:
    dataset, households = evidence.dataset, evidence.amounts.households
    if households is None or dataset.welfare.per == "person" or "welfare.per" in dataset.confirmed:
        return
    personal = [name for name, part in evidence.parts.items() if share_differing(households, part) > SLIPS]
    if not personal:
        return
    shared = [name for name in evidence.parts if name not in personal]
    beside = f"with `welfare.household_parts: {inline(shared)}` " if shared else ""
    answers = [
        Answer(
            "welfare.per: person",
            f"{beside}adds up the members' amounts",
            changed(dataset, "welfare", per="person", pooled=True, household_parts=shared),
        ),
        Answer(
            "columns.hhid: {from: [A, B]}", "names more columns, if the id puts different households together"
        ),
        Answer("confirmed: [welfare.per]", "takes each member's amount for the whole household's", dataset),
    ]
    seen = f"welfare is per household, yet {', '.join(personal)} differs among the members of one."
    yield Doubt("household_amount_differs", "welfare.per", seen, "Whose amount is it?", answers)


def some_members_differ(evidence: Evidence) -> Iterator[Doubt]:
    """Too many for slips in amounts per head, and too few for personal incomes."""
    dataset, households = evidence.dataset, evidence.amounts.households
    welfare = dataset.welfare
    if (
        households is None
        or welfare.per == "household"
        or welfare.pooled is not None
        or evidence.amounts.is_pooled
    ):
        return
    share = share_of_own(households, added_up(welfare, evidence.joined, households, []))
    if share > SLIPS:
        answers = _choices(
            evidence,
            "pooled",
            {True: "adds up each household's and shares them", False: "leaves each member's as it is"},
        )
        seen = f"Members' amounts differ in {share:.0%} of the households that have several."
        yield Doubt("some_members_differ", "welfare.pooled", seen, "Are they each member's own?", answers)


def shared_parts(evidence: Evidence) -> Iterator[Doubt]:
    """A household's rent or transfer, repeated on each member's row, would be added once for each."""
    dataset, households = evidence.dataset, evidence.amounts.households
    if households is None or not evidence.amounts.is_pooled or dataset.welfare.household_parts is not None:
        return
    has_company = np.bincount(households + 1)[households + 1] > 1
    shared = [
        name
        for name, part in evidence.parts.items()
        if np.nan_to_num(part[has_company]).any()
        and share_differing(households, part, missing_differs=True) <= SLIPS
    ]
    if shared and len(shared) < len(evidence.parts):
        answers = [
            Answer(
                f"welfare.household_parts: {inline(names)}",
                meaning,
                changed(dataset, "welfare", household_parts=names),
            )
            for names, meaning in (
                (shared, "counts it once for the household"),
                ([], "counts it for each member"),
            )
        ]
        seen = (
            f"All members have the same {', '.join(shared)}, while the other parts of welfare are their own."
        )
        yield Doubt("shared_parts", "welfare.household_parts", seen, "Is it the whole household's?", answers)


def missing_parts(evidence: Evidence) -> Iterator[Doubt]:
    what = {"missing_part": "A part of welfare", "missing_member_amount": "A member's amount"}
    seen = [
        f"{what[code]} is missing in {evidence.rows(n)}." for code in what if (n := evidence.counted(code))
    ]
    if seen and evidence.dataset.welfare.missing_part is None:
        answers = _choices(
            evidence, "missing_part", {"zero": "counts it as 0", "drop": "leaves the whole sum out"}
        )
        yield Doubt(
            "missing_parts",
            "welfare.missing_part",
            " ".join(seen),
            "Was there none, or is it unknown?",
            answers,
        )


def negative_welfare(evidence: Evidence) -> Iterator[Doubt]:
    if (count := evidence.counted("negative_welfare")) and evidence.dataset.welfare.negative is None:
        meanings = {
            "keep": "counts those people as poor, with their losses",
            "zero": "counts them as poor, with nothing",
            "drop": "leaves them out, which lowers the poverty rate",
        }
        seen, answers = (
            f"Welfare is negative in {evidence.rows(count)}.",
            _choices(evidence, "negative", meanings),
        )
        yield Doubt("negative_welfare", "welfare.negative", seen, "How are losses counted?", answers)


def unexplained_zeros(evidence: Evidence) -> NDArray[np.bool_]:
    """The rows that count with no welfare at all, unless the dataset file says that this is true."""
    real = evidence.dataset.welfare.real_values
    is_stated = 0 in map(number_in, real) or "all" in map(str.lower, real)
    result = evidence.amounts
    was_negative = result.own.get("welfare_negative", 0) > 0
    return np.asarray(
        (result.welfare == 0) & (result.weight > 0) & ~np.asarray(was_negative) & (not is_stated)
    )


def zero_answers(evidence: Evidence) -> list[Answer]:
    dataset = evidence.dataset
    missing = changed(dataset, "welfare", missing_values=[*dataset.welfare.missing_values, "0"])
    answers = [
        Answer(
            f"welfare.real_values: [{', '.join([*dataset.welfare.real_values, '0'])}]",
            "counts them as people who have nothing",
            dataset,
        )
    ]
    if len(evidence.parts) == 1 and not evidence.amounts.is_pooled:  # Or else 0 is also a part's true amount.
        answers.append(
            Answer(
                f"welfare.missing_values: [{', '.join(missing.welfare.missing_values)}]",
                "leaves them out, as not having answered",
                missing,
            )
        )
    return [*answers, Answer("keep_rows: {COLUMN: [1]}", "keeps only those who belong to the survey")]


def many_zeros(evidence: Evidence) -> Iterator[Doubt]:
    zeros = unexplained_zeros(evidence)
    if evidence.count_households(zeros) >= FEWEST_ZEROS and zeros.mean() > _MANY_ZEROS:
        answers = zero_answers(evidence)
        if evidence.amounts.households is None and evidence.amounts.size is None:
            answers.append(
                Answer("columns.hhid: {from: COLUMN}", "with `row_unit: person` adds up members' own incomes")
            )
        answers.append(
            Answer("weight.column: COLUMN", "names a weight that leaves them out, if the file has one")
        )
        seen = f"Welfare is 0 in {evidence.rows(int(zeros.sum()))}."
        yield Doubt(
            "many_zeros", "welfare.real_values", seen, "Do those people really have nothing?", answers
        )


def index_of_100(evidence: Evidence) -> Iterator[Doubt]:
    deflators = evidence.dataset.welfare.divide_by
    for deflator in (each for each in deflators if "base" not in each.model_fields_set):
        index = evidence.joined.amount(deflator, "welfare.divide_by")
        if _INDEX_OF_100[0] < np.median(index[index > 0]) < _INDEX_OF_100[1]:
            answers = []
            for base, meaning in ((100, "divides by a hundredth of it"), (1, "divides by it as it is")):
                based = [
                    each.model_copy(update={"base": base}) if each is deflator else each for each in deflators
                ]
                setting = (
                    f"welfare.divide_by: {inline([each.model_dump(exclude_unset=True) for each in based])}"
                )
                answers.append(
                    Answer(setting, meaning, changed(evidence.dataset, "welfare", divide_by=based))
                )
            seen = f"The deflator {deflator.column} is far above 1."
            yield Doubt("index_of_100", "welfare.divide_by", seen, "Is it an index of 100?", answers)


def _choices(evidence: Evidence, key: str, meanings: dict[str, str] | dict[bool, str]) -> list[Answer]:
    return [
        Answer(
            f"welfare.{key}: {inline(value)}", meaning, changed(evidence.dataset, "welfare", **{key: value})
        )
        for value, meaning in meanings.items()
    ]
