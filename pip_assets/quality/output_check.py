"""The output check: what must hold of a clean table. Its messages give counts, never a value."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pip_assets.model.auxiliary import Framework
from pip_assets.model.cleaning import CleanFacts
from pip_assets.model.wording import counted

if TYPE_CHECKING:
    import pyarrow as pa

COLUMNS = ("welfare", "weight", "area")


def problems_in_facts(facts: CleanFacts, framework: Framework | None) -> Iterator[str]:
    """The problems found from the recorded facts, without opening the table.

    `framework` is None if the price framework no longer lists the output.
    """
    if not facts.rows:
        yield "it has no rows"
    if facts.rows + sum(dropped.rows for dropped in facts.dropped) != facts.rows_read:
        yield "the rows kept and dropped do not add up to the rows read"
    yield from (f"it has no {name} column" for name in ("welfare", "weight") if name not in facts.columns)
    if _needs_areas(framework) and not facts.areas:
        yield "it has no areas, and the price framework asks for urban and rural values"


def problems_in_values(table: "pa.Table", facts: CleanFacts, framework: Framework | None) -> Iterator[str]:
    """The problems found in the values. `table` holds those of `COLUMNS` that the output has."""
    import numpy as np

    if table.num_rows != facts.rows:
        yield f"it has {counted(table.num_rows, 'row')}, and {facts.rows:,} are on record"
    for name in ("welfare", "weight"):
        values = table[name].to_numpy() if name in table.column_names else np.ones(1)
        if unusable := int(np.count_nonzero(~(np.isfinite(values) & (values >= 0)))):
            yield f"{name} is missing, negative or infinite in {counted(unusable, 'row')}"
        elif name == "weight" and not values.any():
            yield "the weights add up to zero"
    if _needs_areas(framework) and "area" in table.column_names:
        areas = table["area"].cast("string").fill_null("").to_numpy()  # type: ignore[call-overload]
        if blank := int(np.count_nonzero(areas == "")):
            yield f"area is blank in {counted(blank, 'row')}, and the price framework asks for it"


def _needs_areas(framework: Framework | None) -> bool:
    levels = framework.data_levels() if framework else {}
    return any(levels.get(measure) == "area" for measure in ("cpi", "ppp", "pop"))
