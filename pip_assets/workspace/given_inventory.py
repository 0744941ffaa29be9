"""Limits a run to the surveys in a caller's rows of the validation inventory."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pip_assets.model.errors import UsageError
from pip_assets.model.wording import some_of
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import VALIDATIONS
from pip_assets.surveys.request import Request

if TYPE_CHECKING:
    import pandas as pd


def limited_to(inventory: "pd.DataFrame", request: Request, project: Project) -> Request:
    """Nothing is acquired or validated, so the files that are built are those that the rows describe."""
    if "survey_id" not in getattr(inventory, "columns", ()):
        raise UsageError("inventory should be a name, or a DataFrame with a survey_id column.")
    if request.surveys is not None:
        raise UsageError("An inventory and surveys both choose the surveys. Give one.")
    surveys, validations = list(map(str, inventory["survey_id"])), VALIDATIONS.of(project.store.read())
    held = {survey: record.facts.raw.content_hash for survey, record in validations.items()}
    listed = inventory["content_hash"] if "content_hash" in inventory.columns else map(held.get, surveys)
    if other := [s for s, file in zip(surveys, listed, strict=True) if s not in held or held[s] != str(file)]:
        raise UsageError(
            f"The store has not validated the inventory's file of {some_of(other, 3)}. Validate, and pass "
            "the inventory that this returns."
        )
    stages = tuple(step.name for step in request.selected(project) if not step.intake)
    return replace(request, stages=stages, surveys=tuple(dict.fromkeys(surveys)))
