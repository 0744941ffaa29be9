"""Takes outputs off the current list. Their files and their history stay."""

from collections.abc import Collection

from pip_assets.engine.selection import Family
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import OUTPUT_STAGES, node_key
from pip_assets.store.records import Changes, Tombstone, now
from pip_assets.store.state import State


def tombstones(state: State, survey: SurveyId, reason: str, keeping: Collection[str] = ()) -> Changes:
    """For each output on record that the survey no longer has. One that is back loses its tombstone."""
    changes = Changes()
    if receipt := state.clean.get(survey.text):
        for pip_id, output in receipt.outputs.items():
            if pip_id not in keeping:
                tombstone = Tombstone(survey.text, pip_id, reason, now(), receipt.version_id, output.artifact)
                changes.retired[f"{survey}/{pip_id}"] = tombstone
    for pip_id in keeping:
        if f"{survey}/{pip_id}" in state.retired:
            changes.retired[f"{survey}/{pip_id}"] = None
    return changes


def retirement(state: State, survey: SurveyId, reason: str) -> Changes:
    changes = tombstones(state, survey, "superseded" if reason == "superseded" else "output_removed")
    if survey.text in state.clean:
        changes.clean[survey.text] = None
    return changes


def forgetting(state: State, survey: SurveyId) -> Changes:
    """The notes about a survey that has left the catalog."""
    keys = [node_key(stage, survey.text) for stage in ("acquire", "validate", "clean")]
    return Changes(
        failures={key: None for key in keys if key in state.failures},
        skips={survey.text: None} if survey.text in state.skips else {},
    )


def dropping_outputs(state: State, family: Family, keeping: Collection[str]) -> Changes:
    """A successor keeps its predecessor's receipts, since an equal clean table need not be deflated again."""
    changes = Changes()
    for pip_id in family.pip_ids:
        for stage in OUTPUT_STAGES if pip_id not in keeping else ():
            if pip_id in getattr(state, stage):
                getattr(changes, stage)[pip_id] = None
            if node_key(stage, pip_id) in state.failures:
                changes.failures[node_key(stage, pip_id)] = None
    return changes
