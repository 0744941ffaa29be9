"""The columns of the standard table that describe the sample's design."""

from collections.abc import Iterator

from pip_assets.config.dataset import Dataset
from pip_assets.ingest.harmonise.crosswalk import (
    require_decoded,
)
from pip_assets.ingest.harmonise.joins import Joined
from pip_assets.ingest.harmonise.keys import combined
from pip_assets.ingest.harmonise.units import Amounts
from pip_assets.model.arrays import Array
from pip_assets.model.findings import Finding


def design_columns(dataset: Dataset, joined: Joined, converted: Amounts) -> dict[str, Array]:
    """psu and strata. One that several columns identify is their values as text, such as `3|12`."""
    columns = {}
    for name, parts in dataset.design.columns.items():
        if name in dataset.columns:
            continue  # It names the same column, and may give codes for missing.
        sources = [joined.column(part, f"design.{name}") for part in parts]
        for source in sources:
            require_decoded(source)
        values = [joined.spread(source) for source in sources]
        columns[name] = combined(values)
    return columns


def about_design(dataset: Dataset, joined: Joined, columns: dict[str, Array]) -> Iterator[Finding]:
    for name in dataset.design.columns:
        if count := columns[name].null_count:
            message = f"design.{name} is missing in {count:,} of the rows. Standard errors need it in each."
            yield Finding("warning", "design_missing", message, count=count, key=name)
