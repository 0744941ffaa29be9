"""What the rules may look at: the delivery, what it was converted to, and the columns that nobody named."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pip_assets.config.dataset import MAIN, Dataset
from pip_assets.config.dataset_parts import Coded
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.options import name_key
from pip_assets.ingest.codebook.matching import Match, match_field, names_a_line
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.harmonise.families import replicate_families
from pip_assets.ingest.harmonise.joins import Joined
from pip_assets.ingest.harmonise.keys import NONE, Floats, Indices, key_codes
from pip_assets.ingest.harmonise.units import Amounts, amounts
from pip_assets.ingest.harmonise.welfare import parts_of
from pip_assets.model.arrays import Array

LARGEST_MEAN_SIZE = 20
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

    def under(self, dataset: Dataset) -> "Evidence":
        """The same delivery, as a dataset file with other keys for welfare converts it."""
        return replace(self, dataset=dataset, amounts=amounts(dataset, self.joined, self.kept_sizes))

    @cached_property
    def parts(self) -> dict[str, Floats]:
        return parts_of(self.dataset.welfare, self.joined)

    @cached_property
    def households(self) -> Indices:
        """Each row's household, as the standard table has it. A row without one stands alone."""
        alone = np.arange(len(self.joined))
        codes = key_codes([self.columns["hhid"]]) if "hhid" in self.columns else alone
        if len(codes) > LARGEST_MEAN_SIZE * (codes.max() + 1) and "imputation_id" not in self.columns:
            # The id is not a household's, which a rule will say. The others must still be able to count.
            alike = np.nan_to_num(self.amounts.welfare) + 1j * np.nan_to_num(self.amounts.weight)
            codes = np.unique(alike, return_inverse=True)[1]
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
    def possible_ids(self) -> list[str]:
        """Where a household's number may be, if rows may be persons and nothing says who lives together."""
        dataset, named = self.dataset, list(self.named_like("hhid"))
        if (
            self.amounts.households is not None
            or dataset.sources_of("hhid")
            or dataset.row_unit == "household"
        ):
            return []
        if self.amounts.size is not None and not dataset.rows_are_persons:
            return named
        # Offices name it in too many ways to list, but they put it near the front.
        first = self.joined.deliveries[MAIN].columns[:MOST_CANDIDATES]
        used = set(map(name_key, (*dataset.used_columns, *dataset.cluster_columns)))
        return list(
            dict.fromkeys(
                [
                    *named,
                    *(
                        name
                        for name in first
                        if name_key(name) not in used and name not in self.named_like("psu")
                    ),
                ]
            )
        )

    @cached_property
    def wider(self) -> Joined:
        """The same rows, with the columns that look like weights, ids, draws or lines."""
        names = [
            *self.lines,
            *self.named_like("weight"),
            *self.possible_ids,
            *self.named_like("imputation_id"),
        ]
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
            if name not in replicates and not self.dataset.design.names(name)
        )
        return {name: (match[0].name, match[1]) for name, match in found if match}

    def _labels(self) -> Iterator[tuple[str, str]]:
        for delivery in self.joined.deliveries.values():
            yield from ((name, delivery.column_labels.get(name, "")) for name in delivery.columns)
