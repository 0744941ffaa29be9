"""One step's part of the receipt table, with the type of its facts."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw

from pip_assets.model.nodes import Stage, node_key
from pip_assets.store.receipts import Changes, Receipt
from pip_assets.store.state import State

F = TypeVar("F")


class Receipts(Generic[F]):
    """`facts` must be the type that the step declares, since a decoded receipt is shared by all readers."""

    def __init__(self, stage: Stage, facts: type[F]) -> None:
        self.stage, self.facts = stage, facts

    def of(self, state: State, prefix: str = "") -> Mapping[str, Receipt[F]]:
        """A live view, by entity. With a `prefix`, of the entities that have it, and without it."""
        return _View(state.receipts, node_key(self.stage, prefix), _decoder(self.facts))  # type: ignore[arg-type]

    def changed_by(self, changes: Changes) -> Mapping[str, Receipt[F] | None]:
        """Those that a commit set, with None for those that it deleted."""
        return _View(changes.receipts, node_key(self.stage, ""), _decoder(self.facts))  # type: ignore[arg-type]

    def setting(self, entity_id: str, receipt: Receipt[F] | None) -> Changes:
        """None deletes it."""
        return Changes.of_receipt(node_key(self.stage, entity_id), receipt)


@cache
def _decoder(facts: Any) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(Receipt[facts])


class _View(Mapping[str, Any]):
    """Decodes a receipt when it is first asked for, and leaves it so in the table."""

    def __init__(self, table: dict[str, Any], prefix: str, decoder: "msgspec.json.Decoder[Any]") -> None:
        self._table, self._prefix, self._decoder = table, prefix, decoder

    def __getitem__(self, entity_id: str) -> Any:
        if type(receipt := self._table[key := self._prefix + entity_id]) is Raw:
            stored, receipt = receipt, self._decoder.decode(receipt)
            if self._table.get(key) is stored:  # Another thread may have committed meanwhile.
                self._table[key] = receipt
        return receipt

    def get(self, entity_id: str, default: Any = None) -> Any:
        return self[entity_id] if self._prefix + entity_id in self._table else default

    def __contains__(self, entity_id: object) -> bool:
        return f"{self._prefix}{entity_id}" in self._table

    def __iter__(self) -> Iterator[str]:
        prefix, start = self._prefix, len(self._prefix)
        return iter([key[start:] for key in list(self._table) if key.startswith(prefix)])

    def __len__(self) -> int:
        return len(list(iter(self)))
