"""The plausibility warnings of the working state."""

from collections.abc import Iterator

from msgspec.structs import replace

from pip_assets.engine.estimating import Progress
from pip_assets.engine.inventories import Row, report_row
from pip_assets.engine.project import Project
from pip_assets.engine.screening import screen
from pip_assets.engine.sides import StoredSide
from pip_assets.estimates.question import ANY_LINE, Question
from pip_assets.model.errors import UsageError
from pip_assets.model.findings import Finding
from pip_assets.review.current_estimates import question_of
from pip_assets.review.versions import CURRENT
from pip_assets.store.state import State


def warnings_of(project: Project, side: StoredSide, progress: Progress | None = None) -> list[Finding]:
    try:
        question = question_of(project.settings)  # That of `estimates`, so that the two share a cache.
    except UsageError:
        question = Question(project.settings.ppp_year, ANY_LINE)
    return screen(project, side, question, progress)


def warning_rows(project: Project, state: State, progress: Progress | None = None) -> Iterator[Row]:
    """As rows of the validation report. A warning about no one output is a row for every survey."""
    side = StoredSide(CURRENT, project.store, state)
    every_survey = sorted({basis.survey_id for basis in side.bases.values()})
    for warning in warnings_of(project, side, progress):
        finding = replace(warning, key=None, description=f"Plausibility: {warning.code}")
        for survey_id in [side.bases[warning.key].survey_id] if warning.key else every_survey:
            yield report_row(survey_id, finding)
