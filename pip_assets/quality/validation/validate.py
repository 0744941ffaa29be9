"""The validate stage: one finding for each rule of its module's schema that applies to a file."""

from collections.abc import Sequence

from pip_assets.model.columns import AnyTable
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId
from pip_assets.quality.validation.checks import draw_columns, nearest
from pip_assets.quality.validation.rules import schema_of
from pip_assets.quality.validation.schema import matching


def validation_columns(names: Sequence[str], module: str) -> list[str]:
    """The columns to read."""
    schema = schema_of(module)
    needed = {name for column in schema.columns.values() for name in matching(column, names)}
    needed |= {name for pattern in (schema.metadata or {})["required"] for name in nearest(pattern, names)}
    if "pid" in needed:
        needed |= set(draw_columns(names))
    return [name for name in names if name in needed]


def validate(table: AnyTable, survey: SurveyId, max_missing_share: float = 0.10) -> list[Finding]:
    """A survey is invalid when any finding is an error."""
    return schema_of(survey.module, max_missing_share).findings(table)
