"""Puts a column of poverty lines in the units of an output's welfare."""

import numpy as np

from pip_assets.config.dataset import Dataset
from pip_assets.estimates.provenance import Provenance
from pip_assets.model.cleaning import EQUIVALENT_SIZE
from pip_assets.model.columns import Columns
from pip_assets.model.errors import SurveyError
from pip_assets.stages.numbers import plain, read_numbers


def annual_line(dataset: Dataset | None, output: Provenance, name: str, records: Columns) -> np.ndarray:
    """A column of lines, put in the units of the output's own welfare. `records` has `size_columns`."""
    numbers = read_numbers(plain(records[name]))
    line = numbers.floats()
    if dataset:
        from pip_assets.ingest.harmonise.units import PERIODS_PER_YEAR

        welfare = dataset.welfare
        line = line * PERIODS_PER_YEAR[welfare.period]
        if welfare.per == "household":
            line = line / read_numbers(plain(records[size_columns(output)[0]])).floats()
    if lacking := int(np.count_nonzero(~((line > 0) & np.isfinite(line)))):
        raise SurveyError(
            f"{output.pip_id}: {name} is not a number above zero in {lacking:,} of its {len(line):,} "
            "rows, so they have no poverty line. Fill them in, then run again.",
            "missing_line",
        )
    return line


def size_columns(output: Provenance) -> list[str]:
    """The column that a household's welfare was divided by, if the output has one."""
    return [name for name in (EQUIVALENT_SIZE, "hsize") if name in output.columns][:1]
