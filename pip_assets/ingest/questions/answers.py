"""Translates between answers to questions and keys of the dataset file, so nobody types one twice."""

import re
from collections.abc import Collection
from pathlib import Path

from pip_assets.config.dataset import Dataset
from pip_assets.formats.deliveries.options import find_column
from pip_assets.ingest.doubts.doubt import Doubt
from pip_assets.ingest.questions.question_file import Question, given_answers

_UNITS = {"person": "person|persons|people|capita|individuals?", "household": "households?"}
_CHOICES = {
    "welfare.period": {
        "day": "day|daily",
        "week": "week|weekly",
        "month": "month|monthly",
        "year": "year|yearly|annual|annually",
    },
    "welfare.per": _UNITS,
    "weight.per": _UNITS,
    "framework.welfare_type": {"income": "income", "consumption": "consumption|expenditures?"},
    "welfare.negative": {word: word for word in ("keep", "zero", "drop")},
    "welfare.missing_part": {word: word for word in ("zero", "drop")},
    "weight.stacked": {word: word for word in ("average", "add")},
    "same_households": {"true": "true|yes", "false": "false|no"},
}
# The doubts that one word answers.
DOUBTED = ("welfare.negative", "welfare.missing_part", "weight.stacked", "same_households")
_COLUMNS = ("welfare.column", "weight.column", "household_size")


def question_of(doubt: Doubt) -> Question:
    """It need not be a blocker, since the dataset is not ingested until its file has the answer."""
    topic = doubt.key if doubt.key in DOUBTED else f"doubt {doubt.code}"
    context = " ".join(map(str, doubt.answers))
    return Question(
        topic, f"{doubt.seen} {doubt.question}", context, priority="high" if doubt.stops else "low"
    )


def answered_keys(root: Path, dataset: str, columns: Collection[str]) -> dict[str, str]:
    """The keys of the dataset file that answers decide. An answer must be the word itself, and no more."""
    decided = {}
    for key, answer in given_answers(root, dataset, (*_CHOICES, *_COLUMNS)).items():
        for choice, words in _CHOICES.get(key, {}).items():
            if re.fullmatch(rf"(?i)(?:(?:per|a|one|the)\s+)?(?:{words})\.?", answer):
                decided[key] = choice
        if key in _COLUMNS and (column := find_column(answer, columns)):
            decided[key] = column
    return decided


def decided_keys(dataset: Dataset) -> dict[str, str]:
    """What a dataset file says about each topic that `explore` asks about."""
    welfare, weight, sources = dataset.welfare, dataset.weight, dataset.sources
    decided = {
        "welfare.column": sources["welfare"],
        "welfare.period": welfare.period,
        "welfare.per": welfare.per,
        "weight.column": weight.column if weight else "no weights",
        "weight.per": weight.per if weight else "no weights",
        "household_size": sources["hsize"],
        "welfare.negative": welfare.negative or "",
        "welfare.missing_part": welfare.missing_part or "",
        "weight.stacked": (weight and weight.stacked) or "",
        "same_households": "" if dataset.same_households is None else str(dataset.same_households).lower(),
    }
    decided["key_columns"] = ", ".join(dataset.key_columns)
    for name, table in dataset.tables.items():
        decided |= {
            f"tables.{name}.key": ", ".join(table.key),
            f"tables.{name}.joins": ", ".join(table.joins),
        }
    for field, crosswalk in dataset.columns.items():
        values = crosswalk.values or {}
        decided[f"columns.{field}"] = f"{field} is recoded from {crosswalk.source}" if values else ""
    if framework := dataset.framework:
        decided["framework.welfare_type"] = framework.welfare_type
        period = framework.period
        decided["framework.period"] = (
            f"{period.start} to {period.end}" if period else f"{framework.decimal_year:g}"
        )
    return {key: value for key, value in decided.items() if value}
