"""The auxiliary rows of a few surveys, looked up once and small enough to send to a worker."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from pip_assets.auxiliary.tables import MISSING_FRAMEWORK
from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import WELFARE_MODULES, SurveyId
from pip_assets.model.outcomes import Problem
from pip_assets.store.state import State
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import CLEANINGS, METADATA

T = TypeVar("T")


class SurveyTables:
    """Each method raises `SurveyError` for a faulty row."""

    def __init__(self, project: Project, state: State) -> None:
        self._project, self._state = project, state
        self._found: dict[object, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"_found": self._found}

    def attach(self, project: Project, state: State) -> None:
        """Lets a copy that came back from a worker look things up again."""
        self._project, self._state = project, state

    def outputs(self, survey: SurveyId) -> dict[str, Framework]:
        """The price framework's rows by pip_id, the main measure first. Empty if it selects none."""
        if type(known := self._found.get(survey.text)) is dict:  # Every step asks, so this is the usual case.
            return known

        def look_up() -> dict[str, Framework]:
            rows = self._frameworks(survey) if survey.module in WELFARE_MODULES else []
            return {survey.pip_id(row.welfare_type): row for row in rows}

        return self._once(survey.text, look_up)

    def values(self, survey: SurveyId, framework: Framework) -> AuxiliaryValues:
        def look_up() -> AuxiliaryValues:
            self._project.auxiliary.require_ppp_table(survey)
            if problem := self._found.get((survey.text, MISSING_FRAMEWORK)):
                raise SurveyError(problem.message, problem.error_type)
            stored = METADATA.of(self._state).get(survey.pip_id(framework.welfare_type))
            return self._project.auxiliary.values(survey, framework, stored.fingerprint if stored else None)

        return self._once((survey.text, framework.welfare_type), look_up)

    def pip_ids(self, survey: SurveyId, state: State) -> list[str]:
        """While its row is faulty, those that it had."""
        try:
            return list(self.outputs(survey))
        except SurveyError:
            return list(CLEANINGS.of(state)[survey.text].facts) if survey.text in CLEANINGS.of(state) else []

    def prefetch(self, survey: SurveyId) -> None:
        with suppress(SurveyError):
            for framework in self.outputs(survey).values():
                with suppress(SurveyError):
                    self.values(survey, framework)

    def _frameworks(self, survey: SurveyId) -> list[Framework]:
        try:
            return self._project.auxiliary.frameworks(survey)
        except SurveyError as error:
            was_priced = any(pip_id in METADATA.of(self._state) for pip_id in survey.possible_pip_ids())
            if error.error_type != MISSING_FRAMEWORK or was_priced:
                raise
            # Enough to clean a dataset, for lines in local currency. It gets no prices on this guess.
            self._found[survey.text, MISSING_FRAMEWORK] = Problem.of(error)
            guess = Framework("consumption", float(survey.surveyid_year), survey.surveyid_year)
            return [self._project.auxiliary.with_draws(survey, guess)]

    def _once(self, key: object, look_up: Callable[[], T]) -> T:
        if key not in self._found:
            try:
                self._found[key] = look_up()
            except SurveyError as error:
                self._found[key] = Problem.of(error)
        if isinstance(found := self._found[key], Problem):
            raise SurveyError(found.message, found.error_type)
        return found
