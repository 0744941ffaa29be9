"""What a doubt is, and how it is worded."""

from collections.abc import Sequence
from typing import NamedTuple

from pip_assets.config.dataset import Dataset
from pip_assets.formats.deliveries.delivery import DeliveryError

OPEN_QUESTION = "open_question"


class Answer(NamedTuple):
    setting: str  # As it is typed, such as `welfare.negative: keep`.
    meaning: str
    dataset: Dataset | None = None  # With that setting, if figures can be worked out for it.
    gives: str = ""

    def __str__(self) -> str:
        return f"`{self.setting}` {self.meaning}{f' ({self.gives})' if self.gives else ''}."


class Doubt(NamedTuple):
    """It goes into logs and to the provider, so it holds counts and codes, and no household's amount."""

    code: str
    key: str  # Of the dataset file: the likeliest to settle it.
    seen: str
    question: str
    answers: Sequence[Answer]
    stops: bool = True  # False if it moves only figures that must be asked for, which then stop.
    is_settled: bool = False  # Whether the data show its first answer to be right, which is then taken.

    def __str__(self) -> str:
        return " ".join((self.seen, self.question, *map(str, self.answers)))

    def in_lines(self) -> str:
        return "\n".join((f"{self.seen} {self.question}", *(f"  {answer}" for answer in self.answers)))


def unsettled(dataset: Dataset, doubts: Sequence[Doubt]) -> DeliveryError:
    keys = ", ".join(dict.fromkeys(doubt.key for doubt in doubts))
    file = f"datasets/{dataset.dataset_name}.yml"
    first = f"The figures depend on {keys}, which the data do not settle. Answer in {file}."
    return DeliveryError("\n".join((first, *(doubt.in_lines() for doubt in doubts))), OPEN_QUESTION)


def changed(dataset: Dataset, section: str, **keys: object) -> Dataset:
    """The dataset with other values for some keys of one section."""
    return dataset.model_copy(update={section: getattr(dataset, section).model_copy(update=keys)})
