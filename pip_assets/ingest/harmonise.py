"""Turns a dataset's delivery into its standard table."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from msgspec import Struct

from pip_assets.config.dataset import Dataset
from pip_assets.formats.deliveries.delivery import Delivery
from pip_assets.model.findings import Finding

MAIN = "current_file"


class Link(Struct, frozen=True):
    """How one of `tables` met the main file."""

    rows: int
    orphans: int  # Its rows that match no row of the main file. They are left out.
    unmatched: int  # Rows of the main file that it has nothing for. They stay.
    is_roster: bool  # Whether it has a row for each person.


class Facts(Struct, frozen=True):
    """Counts only, so they can be shown anywhere."""

    rows_delivered: int  # In the main file.
    rows: int  # In the standard table.
    row_unit: str  # What a row of the standard table is: household or person.
    links: dict[str, Link] = {}  # By the name in `tables`.
    unmapped: dict[str, int] = {}  # By field: values that the crosswalk does not list, now missing.
    dropped: dict[str, int] = {}  # By field: values deleted under `drop_out_of_bounds`.
    findings: tuple[Finding, ...] = ()  # The same for people, with the readers' notes.


@dataclass(frozen=True)
class Harmonised:
    # `welfare` (annual, per person), `weight` (people), `hsize`, the crosswalk's fields, the identifiers.
    table: pa.Table
    facts: Facts
    # Before any join, by MAIN or the name in `tables`: every column that the dataset file names.
    deliveries: dict[str, Delivery]


def harmonise(root: Path, dataset: Dataset) -> Harmonised:
    """Reads the delivery and writes nothing. Raises DeliveryError, whose message quotes no record."""
    raise NotImplementedError
