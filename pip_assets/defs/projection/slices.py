"""A survey's own slice of the auxiliary tables, as they are now."""

from collections.abc import Iterator
from typing import Any

import msgspec

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.defs.graph import AUXILIARY, FRAMEWORK
from pip_assets.defs.projection.facts import Fact
from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import WELFARE_MODULES, SurveyId
from pip_assets.model.nodes import digest
from pip_assets.stages.framework_fields import CLEAN_FRAMEWORK_FIELDS


class Slice:
    """By pip_id. A faulty row is part of the slice, and fails the stage that needs it."""

    def __init__(self, survey: SurveyId, tables: AuxiliaryTables) -> None:
        self.survey = survey
        self.frameworks: dict[str, Framework] = {}
        self.values: dict[str, AuxiliaryValues] = {}
        self.fault = ""
        try:
            listed = tables.frameworks(survey) if survey.module in WELFARE_MODULES else []
            self.frameworks = {survey.pip_id(framework.welfare_type): framework for framework in listed}
            for pip_id, framework in self.frameworks.items():
                self.values[pip_id] = tables.values(survey, framework)
        except SurveyError as error:
            self.fault = str(error)

    def facts(self) -> Iterator[Fact]:
        cleaning = {
            pip_id: {name: getattr(framework, name) for name in CLEAN_FRAMEWORK_FIELDS}
            for pip_id, framework in self.frameworks.items()
        }
        yield self._fact(FRAMEWORK, digest(cleaning), cleaning, "" if cleaning else self.fault)
        # Metadata and deflation also read framework fields that cleaning does not.
        yield self._fact(AUXILIARY, digest([self.frameworks, self.values]), self.values, self.fault)

    def _fact(self, asset: str, version: str, by_pip_id: dict[str, Any], fault: str) -> Fact:
        description = fault or (
            f"The values for {' and '.join(by_pip_id)}."
            if by_pip_id
            else "The price framework does not select this survey."
        )
        identity = digest([version, fault])
        return Fact(
            asset, self.survey.text, "built", identity, description, lambda: _filled(by_pip_id), identity
        )


def _filled(by_pip_id: dict[str, Any]) -> dict[str, Any]:
    return {
        pip_id: {name: value for name, value in fields.items() if value not in ({}, None)}
        for pip_id, fields in msgspec.to_builtins(by_pip_id).items()
    }
