"""Puts a column of poverty lines in the units of an output's welfare."""

import numpy as np

from pip_assets.config.dataset import Dataset
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import DAYS_PER_YEAR
from pip_assets.model.cleaning import EQUIVALENT_SIZE, OWN_WELFARE
from pip_assets.model.columns import Columns
from pip_assets.model.errors import SurveyError
from pip_assets.stages.numbers import plain, read_numbers


def annual_line(dataset: Dataset | None, output: Provenance, name: str, records: Columns) -> np.ndarray:
    """A column of lines, put in the units of the output's own welfare. `records` has `size_columns`."""
    line = _complete(_numbers(records, name), output, name)
    if dataset is None:
        return line
    from pip_assets.ingest.doubts import lines
    from pip_assets.ingest.doubts.doubt import Doubt, unsettled

    is_own = OWN_WELFARE in records.column_names
    welfare = _numbers(records, OWN_WELFARE) if is_own else _numbers(records, "welfare_lcu") * DAYS_PER_YEAR
    size = next((_numbers(records, column) for column in size_columns(output)), None)
    households = len(np.unique(welfare))  # At least as many.
    found = lines.annual_line(
        dataset, name, line, lines.Records(welfare, _numbers(records, "weight"), size, households)
    )
    if isinstance(found, Doubt):
        raise unsettled(dataset, [found])
    return _complete(found, output, f"{name} over the household's size")


def size_columns(output: Provenance) -> list[str]:
    """The column that a household's welfare was divided by, if the output has one."""
    return [name for name in (EQUIVALENT_SIZE, "hsize") if name in output.columns][:1]


def _numbers(records: Columns, name: str) -> np.ndarray:
    return read_numbers(plain(records[name])).floats()


def _complete(line: np.ndarray, output: Provenance, name: str) -> np.ndarray:
    if lacking := int(np.count_nonzero(~((line > 0) & np.isfinite(line)))):
        raise SurveyError(
            f"{output.pip_id}: {name} is not a number above zero in {lacking:,} of its {len(line):,} "
            "rows, so they have no poverty line. Fill them in, then run again.",
            "missing_line",
        )
    return line
