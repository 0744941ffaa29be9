"""The rows of a dataset as its sample design sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pip_assets.config.dataset import Dataset
from pip_assets.ingest.harmonise.joins import Column, Joined
from pip_assets.ingest.harmonise.keys import Floats
from pip_assets.ingest.harmonise.units import Amounts
from pip_assets.model.findings import Finding

Look = Callable[[Sequence[str]], Joined]  # Reads the delivery again, with these further columns.
_CELLS_AT_ONCE = 20_000_000  # A reader holds several copies of what it reads.


@dataclass(frozen=True)
class Sampled:
    dataset: Dataset
    joined: Joined
    amounts: Amounts
    look: Look
    findings: list[Finding]
    unfiltered: Callable[[], Joined]  # With the rows that `keep_rows` leaves out.

    @property
    def columns_at_once(self) -> int:
        return max(_CELLS_AT_ONCE // len(self.joined), 10)

    @property
    def kept(self) -> NDArray[np.bool_]:
        """The rows that cleaning keeps. The design of the others does not matter."""
        return (self.amounts.welfare >= 0) & (self.amounts.weight > 0)

    @property
    def weight(self) -> Floats:
        """The kept rows' weights as delivered."""
        return self.amounts.weight[self.kept] / self.amounts.per_weight[self.kept]

    def tell(self, code: str, key: str, message: str, is_note: bool = False) -> None:
        self.findings.append(Finding("note" if is_note else "warning", code, message, key=key))


def numbers_of(joined: Joined, column: Column) -> Floats:
    """For each row of the standard table, with NaN where it is missing."""
    values = joined.spread(column, column.as_numbers().cast(pa.float64(), safe=False))
    return np.asarray(values.to_numpy(zero_copy_only=False), np.float64)
