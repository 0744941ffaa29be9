"""What the rules may look at: the delivery, what it was converted to, and the columns that nobody named."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pip_assets.config.dataset import Dataset
from pip_assets.config.dataset_parts import Coded
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.harmonise.families import replicate_families
from pip_assets.ingest.harmonise.joins import Joined
from pip_assets.ingest.harmonise.keys import NONE, Floats, Indices, key_codes
from pip_assets.ingest.harmonise.units import Amounts
from pip_assets.ingest.harmonise.welfare import parts_of
from pip_assets.ingest.profile.matching import Match, match_field, names_a_line
from pip_assets.model.arrays import Array

MOST_CANDIDATES = 12  # Of each kind, which bounds what a wide file costs.


@dataclass(frozen=True)
class Evidence:
    dataset: Dataset
    dictionary: Dictionary
    joined: Joined
    amounts: Amounts
    columns: Mapping[str, Array]  # Of the standard table.
    kept_sizes: Callable[[Array], Array]
    look: Callable[[Sequence[str]], Joined]  # Reads the same rows again, with these further columns.

    @cached_property
    def parts(self) -> dict[str, Floats]:
        return parts_of(self.dataset.welfare, self.joined)

    @cached_property
    def households(self) -> Indices:
        """Each row's household, as the standard table has it. A row without one stands alone."""
        alone = np.arange(len(self.joined))
        codes = key_codes([self.columns["hhid"]]) if "hhid" in self.columns else alone
        return np.where(codes == NONE, alone + codes.max() + 1, codes)

    def count_households(self, rows: NDArray[np.bool_]) -> int:
        return len(np.unique(self.households[rows]))

    def counted(self, code: str) -> int:
        """The rows that converting the amounts counted under a finding's code."""
        return sum(finding.count or 0 for finding in self.amounts.findings if finding.code == code)

    def rows(self, count: int) -> str:
        return f"{count:,} of {len(self.joined):,} rows"

    def named_like(self, field: str) -> dict[str, Match]:
        """The delivered columns whose name or label suggests a standard field."""
        found = {name: match for name, (own, match) in self._matches.items() if own == field}
        return dict(sorted(found.items(), key=lambda each: each[1] == "possible")[:MOST_CANDIDATES])

    @cached_property
    def lines(self) -> list[str]:
        """The delivered columns whose name or label suggests a poverty line."""
        return [name for name, label in self._labels() if names_a_line(name, label)][:MOST_CANDIDATES]

    @cached_property
    def wider(self) -> Joined:
        """The same rows, with the columns that look like weights, ids, draws or lines."""
        fields = ("weight", "hhid", "imputation_id")
        names = [*self.lines, *(name for field in fields for name in self.named_like(field))]
        if not (unread := [name for name in names if not self.joined.find(name)]):
            return self.joined
        try:
            return self.look(unread)
        except DeliveryError:
            return self.joined  # A fault in a column that nobody uses stops nothing.

    def numbers(self, name: str) -> Floats | None:
        """One of the `wider` columns, unless it holds something else than numbers."""
        try:
            return self.wider.numbers(self.wider.column(name, name), Coded())
        except DeliveryError:
            return None

    @cached_property
    def _matches(self) -> dict[str, tuple[str, Match]]:
        labels = dict(self._labels())
        replicates = {name for family in replicate_families(labels, labels) for name in family.columns}
        found = (
            (name, match_field(name, labels[name], self.dictionary))
            for name in labels
            if name not in replicates
        )
        return {name: (match[0].name, match[1]) for name, match in found if match}

    def _labels(self) -> Iterator[tuple[str, str]]:
        for delivery in self.joined.deliveries.values():
            yield from ((name, delivery.column_labels.get(name, "")) for name in delivery.columns)
