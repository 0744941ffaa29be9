"""The kinds of tab in a provider's workbook, and the mark that says what each row was sent with."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pip_assets.ingest.questions.records import ANSWER_COLUMNS, SHOWN_COLUMNS, digest
from pip_assets.ingest.registry import Registry, Row

SENT = "as_sent"
MAX_CELL_LENGTH = 32_767  # Excel's.

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffd-\uffff]")
_DIGEST_LENGTH = len(digest())


@dataclass(frozen=True)
class TabKind:
    widths: Mapping[str, int]  # By column, in characters.
    editable: Sequence[str] = ()

    @property
    def layout(self) -> Registry:
        return Registry((*self.widths, SENT), ("id",) if self.editable else ("dataset",))

    def mark(self, row: Row) -> str:
        """Digests of the editable cells, for a hidden column. It moves with its row through any sorting."""
        texts = ("", *(row[column] for column in self.editable))  # The first ties the mark to its id.
        return "s-" + "".join(cell_digest(row["id"], text) for text in texts)

    def sent_digests(self, row: Row) -> dict[str, str]:
        """By editable column; none when the mark was lost or belongs to another row."""
        mark = row[SENT].removeprefix("s-")
        own, *digests = [mark[at : at + _DIGEST_LENGTH] for at in range(0, len(mark) or 1, _DIGEST_LENGTH)]
        intact = own == cell_digest(row["id"], "") and len(digests) == len(self.editable)
        return dict(zip(self.editable, digests, strict=True)) if intact else {}


QUESTIONS = TabKind(
    dict(zip(SHOWN_COLUMNS, (13, 10, 42, 52, 42, 42, 12, 18, 13), strict=True)), ANSWER_COLUMNS
)
METADATA = TabKind({"id": 28, "dataset": 18, "field": 12, "value": 90}, ("value",))
HOLDINGS = TabKind(
    {"dataset": 22, "file": 28, "format": 10, "rows": 10, "columns": 10, "coverage": 50, "note": 50}
)


@dataclass(frozen=True)
class Tab:
    title: str
    kind: TabKind
    rows: Sequence[Row]


def as_sent(text: str) -> str:
    """What a cell can hold of a text."""
    return _NOT_IN_XML.sub(" ", text)[:MAX_CELL_LENGTH]


def cell_digest(id: str, text: str) -> str:
    return digest(id.casefold(), as_sent(text))
