"""Reads the columns of a delivery that its dataset file names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pip_assets.config.dataset import Dataset
from pip_assets.formats.deliveries.delivery import Delivery
from pip_assets.ingest.harmonise.stacking import read_stacked


def read_deliveries(root: Path, dataset: Dataset, further: Sequence[str] = ()) -> dict[str, Delivery]:
    """Reads the columns that the dataset file names, and `further`, by MAIN or the name in `tables`."""
    identifiers = [*dataset.id_columns, *dataset.design.psu, *dataset.design.strata]
    used = [*identifiers, *dataset.used_columns]
    named = [*used, *dataset.expected_columns, *dataset.column_rules, *dataset.column_types, *further]
    if dataset.welfare.needs_ages:
        named.append("age")
    deliveries = {}
    for file, (paths, reading) in dataset.files.items():

        def within(names: Sequence[str], prefix: str = f"{file}.") -> list[str]:
            return [name.removeprefix(prefix) for name in names]

        types = {**dataset.column_types, **reading.column_types}
        options = replace(
            reading.read_options(),
            types=dict(zip(within(list(types)), types.values(), strict=True)),
            columns=within([*named, *types]),
            expected=within(used),
            identifiers=within(identifiers),
        )
        deliveries[file] = read_stacked(root, paths, options, reading.same_codes)
    return deliveries
