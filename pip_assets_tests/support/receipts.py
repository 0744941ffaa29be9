"""The receipt table, whatever the step."""

from pip_assets.steps import STEPS
from pip_assets.store.state import State


def receipts_of(stage, records):
    """One step's receipts by entity, in a `State` or in `Changes`."""
    receipts = next(step.receipts for step in STEPS if step.name == stage)
    return receipts.of(records) if isinstance(records, State) else receipts.changed_by(records)
