"""The quality controls over the last work on each survey, whichever run did it.

A run's own controls count what that run did, so a run of another survey would clear them.
"""

from collections.abc import Iterator

from pip_assets.model.outcomes import NodeOutcome
from pip_assets.quality.controls import Checked, check_node, check_validation
from pip_assets.store.state import State
from pip_assets.surveys.decisions.effects import Decisions
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import VALIDATIONS, held_in


def standing_checks(project: Project, state: State, decisions: Decisions) -> Iterator[Checked]:
    is_remote, datasets = project.settings.source.type != "folder", project.datasets
    nodes = [
        NodeOutcome("acquire", name, name, "succeeded")
        for name, held in held_in(state, project.settings.inventory).items()
        if held.file()
    ]
    nodes += [NodeOutcome("validate", name, name, "succeeded") for name in VALIDATIONS.of(state)]
    for key, failure in state.survey_failures().items():
        stage, _, entity = key.partition(":")
        why = failure.error_type, failure.message
        nodes.append(NodeOutcome(stage, entity, failure.survey_id, "failed", "stale", *why))
    for node in nodes:
        yield from check_node(node, is_remote and node.survey_id not in datasets)
    for survey_id, validation in VALIDATIONS.of(state).items():
        is_admitted = decisions.admission(survey_id, validation.facts.raw.content_hash)
        yield from check_validation(
            survey_id, () if is_admitted else validation.findings, validation.facts.geography
        )
