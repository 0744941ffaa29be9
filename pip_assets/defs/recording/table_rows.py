"""The partitions of survey_framework and survey_auxiliary: a survey's rows of the tables as they are now."""

from typing import Any

import msgspec

from pip_assets.defs.graph import FRAMEWORK, Asset
from pip_assets.defs.recording.partition import Partition
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.nodes import digest
from pip_assets.stages.framework_fields import CLEAN_FRAMEWORK_FIELDS
from pip_assets.surveys.tables import SurveyTables


def table_rows(asset: Asset, survey_id: str, tables: SurveyTables) -> Partition:
    """A faulty row is described here, and fails the step that needs it."""
    survey, frameworks, rows, fault = parse_survey_id(survey_id), {}, dict[str, Any](), ""
    try:
        frameworks = tables.outputs(survey)
        for pip_id, framework in frameworks.items():
            if asset.name == FRAMEWORK:
                rows[pip_id] = {name: getattr(framework, name) for name in CLEAN_FRAMEWORK_FIELDS}
            else:
                rows[pip_id] = tables.values(survey, framework)
    except SurveyError as error:
        fault = str(error)
    # Later steps also read fields of the framework that cleaning does not.
    version = digest([digest(rows if asset.name == FRAMEWORK else [frameworks, rows]), fault])
    found = (
        f"The values for {' and '.join(rows)}."
        if rows
        else "The price framework does not select this survey."
    )
    metadata = {
        pip_id: {name: value for name, value in fields.items() if value not in ({}, None)}
        for pip_id, fields in msgspec.to_builtins(rows).items()
    }
    return Partition(asset, survey_id, "built", fault or found, metadata, version)
