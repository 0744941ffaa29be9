"""Whether the ids tell households apart. Sizes, sums of incomes and standard errors all rest on that."""

from collections.abc import Iterator

import numpy as np

from pip_assets.config.dataset import MAIN
from pip_assets.config.dataset_parts import STACKED_FILE, Crosswalk
from pip_assets.config.editing import inline
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.doubts.doubt import Answer, Doubt
from pip_assets.ingest.doubts.evidence import LARGEST_MEAN_SIZE, Evidence
from pip_assets.ingest.harmonise.households import codes_of, copy_columns, household_total, share_differing
from pip_assets.ingest.harmonise.keys import NONE, Floats

_SLIPS, _SHARE_OF_SLIPS = 2, 0.001  # So few repeats are typing slips, which `dataset validate` reports.
_ENOUGH_PAIRS = 30
_MORE_PARTS = Answer("columns.hhid: {from: [A, B]}", "names all the columns that identify a household")


def unnamed_draws(evidence: Evidence) -> Iterator[Doubt]:
    """A column named like the number of an imputed draw, whose values all have as many rows."""
    dataset = evidence.dataset
    if dataset.sources_of("imputation_id") or "columns.imputation_id" in dataset.confirmed:
        return
    for name in filter(evidence.wider.find, evidence.named_like("imputation_id")):
        rows = np.bincount(codes_of(evidence.wider, [name]) + 1)[1:]
        if 1 < len(rows) < rows.min(initial=len(evidence.joined)) == rows.max():
            answers = [_as_draws(name), Answer("confirmed: [columns.imputation_id]", "counts every row")]
            seen = f"{name} has {len(rows):,} values, each in {rows[0]:,} rows."
            yield Doubt("unnamed_draws", "columns.imputation_id", seen, "Are they imputed draws?", answers)
            return


def _as_draws(name: str) -> Answer:
    return Answer(
        f"columns.imputation_id: {{from: {inline(name)}}}",
        "averages over imputed draws, so that people count once",
    )


def repeated_households(evidence: Evidence) -> Iterator[Doubt]:
    """Rows of households that look like the same ones several times over, as imputed draws do."""
    dataset, hhid = evidence.dataset, evidence.dataset.sources_of("hhid") or evidence.dataset.key_columns[:1]
    if not hhid or dataset.sources_of("imputation_id") or dataset.ids_are_lasting is not None:
        return
    person = dataset.sources_of("pid") if dataset.rows_are_persons else []
    if dataset.rows_are_persons and not person:
        return
    ids = _of_main(
        evidence,
        codes_of(evidence.joined, [*copy_columns(dataset), *dataset.cluster_columns, *hhid, *person]),
    )
    times = np.bincount(ids[ids != NONE])
    times = times[times > 0]
    size = evidence.amounts.size if dataset.size else None
    is_steady = size is None or share_differing(ids, _of_main(evidence, size)) < 0.3
    # Draws are few beside the households, and every household has them all.
    is_even = len(times) > times.max(initial=0) == times.min(initial=len(times)) > 1
    is_panel = size is not None and _chance_of_agreeing(size) < 0.5 and times.sum() > 1.5 * len(times)
    if not (is_steady and (is_even or is_panel)):
        return
    rounds = [name for name in dataset.key_columns if name_key(name) not in map(name_key, (*hhid, *person))]
    beside = "with the round's column in `key_columns` " if person and not rounds else ""
    answers = [
        _as_draws(rounds[-1] if rounds else "COLUMN"),
        Answer("keep_rows: {COLUMN: [1]}", "keeps one round of a panel"),
        Answer("same_households: true", f"{beside}keeps every round, if the weights already allow for that"),
        _MORE_PARTS._replace(meaning="tells them apart, if they are different households"),
    ]
    key = ", ".join([*hhid, *person])
    seen = f"The {len(times):,} values of {key} recur {times.mean():.2g} times each, with the same size."
    yield Doubt("repeated_households", "columns.imputation_id", seen, "Why?", answers)


def repeated_key(evidence: Evidence) -> Iterator[Doubt]:
    dataset = evidence.dataset
    person = dataset.sources_of("pid") if dataset.rows_are_persons else []
    # Households may recur. Persons may not, since members are counted and their incomes added up.
    if not dataset.household_columns or (not person if dataset.rows_are_persons else dataset.ids_are_lasting):
        return
    key = list(dict.fromkeys([*dataset.household_columns, *person]))
    ids = _of_main(evidence, codes_of(evidence.joined, [*copy_columns(dataset), *key]))
    repeats = int(np.count_nonzero(ids != NONE)) - len(np.unique(ids[ids != NONE]))
    if repeats <= max(dataset.rules.max_duplicate_keys, _SLIPS, _SHARE_OF_SLIPS * len(ids)):
        return
    answers = [_MORE_PARTS, Answer(f"rules.max_duplicate_keys: {repeats}", "accepts the repeats as they are")]
    if dataset.rows_are_persons:
        answers.insert(
            1, Answer(f"key_columns: {inline(['ROUND', *key])}", "tells apart the rounds of a panel")
        )
    else:
        as_persons = dataset.model_copy(update={"row_unit": "person"})
        answers.insert(1, Answer("row_unit: person", "takes the rows for a household's members", as_persons))
    seen = f"{repeats:,} of {len(ids):,} rows repeat another's {', '.join(key)}."
    yield Doubt("repeated_key", "columns.hhid", seen, "What identifies a household?", answers)


def merged_households(evidence: Evidence) -> Iterator[Doubt]:
    """Household numbers that restart, as in each cluster, put strangers in one household."""
    dataset, households, size = evidence.dataset, evidence.amounts.households, evidence.amounts.size
    if households is None or size is None or evidence.joined.roster or "columns.hhid" in dataset.confirmed:
        return
    members = np.bincount(households[households != NONE])
    name, listed = ", ".join(dataset.household_columns), household_total(households, np.ones(len(size)))
    if members.sum() > LARGEST_MEAN_SIZE * np.count_nonzero(members):
        seen = f"A value of {name} has {members[members > 0].mean():,.0f} persons on average."
    elif dataset.size and share_differing(households, size) > 0.05 and np.mean(listed > size) > 0.05:
        seen = f"Persons with the same {name} often differ in {dataset.size.column}, and outnumber it."
    elif dataset.size and np.mean(listed >= 2 * size) > 0.5:
        seen = f"Most values of {name} have at least twice as many rows as {dataset.size.column} says."
    else:
        return
    answers = [_MORE_PARTS, Answer("confirmed: [columns.hhid]", "takes each for one household", dataset)]
    yield Doubt("merged_households", "columns.hhid", seen, "What identifies a household?", answers)


def unnamed_households(evidence: Evidence) -> Iterator[Doubt]:
    """Rows that share a household's number, where the dataset file does not say who lives together."""
    dataset = evidence.dataset
    keys = [[name] for name in evidence.possible_ids]
    if not keys or "columns.hhid" in dataset.confirmed:
        return
    keys.insert(0, dataset.key_columns[:-1])
    if key := next((key for key in keys if key and _groups_members(evidence, key)), None):
        columns = dataset.columns | {"hhid": Crosswalk.model_validate(key)}
        together = dataset.model_copy(update={"columns": columns, "row_unit": "person"})
        setting = f"columns.hhid: {{from: {inline(key if len(key) > 1 else key[0])}}}"
        answers = [
            Answer(setting, "with `row_unit: person` makes them one household", together),
            Answer("confirmed: [columns.hhid]", "takes each row by itself", dataset),
        ]
        seen = f"Several rows share a value of {', '.join(key)}, and no household id is named."
        is_plain = dataset.rows_are_persons and dataset.size is not None  # They are as many as the size says.
        yield Doubt(
            "unnamed_households", "columns.hhid", seen, "Do they live together?", answers, is_settled=is_plain
        )


def _groups_members(evidence: Evidence, key: list[str]) -> bool:
    if not all(map(evidence.wider.find, key)):
        return False
    ids, size = codes_of(evidence.wider, [*copy_columns(evidence.dataset), *key]), evidence.amounts.size
    members = np.bincount(ids[ids != NONE])
    if not len(members) or not 1.3 < members.mean() < LARGEST_MEAN_SIZE:
        return False
    if size is not None:
        return bool(np.mean(household_total(ids, np.ones(len(ids))) == size) > 0.75)
    if key[0] in evidence.named_like("hhid") or key == evidence.dataset.key_columns[:-1]:
        return True
    # Members are listed together, unlike those of one age. Some households are small, unlike clusters.
    return bool(np.count_nonzero(np.diff(ids)) < 1.1 * len(members) and np.mean(members <= 2) > 0.03)


def recurring_in_files(evidence: Evidence) -> Iterator[Doubt]:
    """An id in two stacked files is a household that was visited again, or a number that restarts."""
    dataset = evidence.dataset
    if (
        not dataset.is_keyed_by_file(MAIN)
        or dataset.ids_are_lasting is not None
        or not dataset.household_columns
    ):
        return
    key = [name for name in dataset.household_columns if name_key(name) != STACKED_FILE]
    if not key or key != dataset.household_columns:
        return
    ids, files = codes_of(evidence.joined, key), codes_of(evidence.joined, [STACKED_FILE])
    rows = np.unique(ids * (files.max() + 1) + files, return_index=True)[1]
    rows = rows[ids[rows] != NONE]
    again = ids[rows[1:]] == ids[rows[:-1]]
    first, second = rows[:-1][again], rows[1:][again]
    if not len(first):
        return
    size, welfare = evidence.amounts.size, evidence.amounts.welfare
    likeness = [_likeness(each[first], each[second]) for each in (welfare, size) if each is not None]
    can_tell = len(first) >= _ENOUGH_PAIRS
    if dataset.weight and dataset.weight.stacked == "add":  # Such files usually cover different people.
        if not (can_tell and all(each > 0.3 for each in likeness)):
            return
    elif can_tell and not np.isnan(likeness).all() and np.nanmax(likeness) < 0.15:
        return
    answers = [
        Answer(
            "same_households: true",
            "counts each as one household of the sample, which gives wider standard errors",
        ),
        Answer(
            "same_households: false", "takes the numbers to restart in each file, which gives narrower ones"
        ),
    ]
    seen = f"{len(np.unique(ids[first])):,} values of {', '.join(key)} are in several of the stacked files."
    yield Doubt("recurring_ids", "same_households", seen, "Are those the same households?", answers)


def _of_main(evidence: Evidence, values: np.ndarray) -> np.ndarray:
    """One for each row of the main file, which a roster repeats."""
    return (
        values[np.unique(evidence.joined.rows[MAIN], return_index=True)[1]]
        if evidence.joined.roster
        else values
    )


def _chance_of_agreeing(values: Floats) -> float:
    return float(((np.unique(values, return_counts=True)[1] / len(values)) ** 2).sum())


def _likeness(ours: Floats, theirs: Floats) -> float:
    """The correlation of ranks, or NaN if either side never varies."""
    known = np.isfinite(ours) & np.isfinite(theirs)
    ranks = np.array([np.searchsorted(np.sort(each[known]), each[known]) for each in (ours, theirs)], float)
    return float(np.corrcoef(ranks)[0, 1]) if ranks.any(axis=1).all() else np.nan
