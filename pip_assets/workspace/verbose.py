"""Prints a line for each piece of work that a run does."""

import sys

from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.model.outcomes import NodeOutcome
from pip_assets.model.wording import visible


class Verbose(Observer):
    def ended(self, outcome: NodeOutcome) -> None:
        if outcome.end != "cached":
            why = f": {outcome.message}" if outcome.message else ""
            print(visible(f"{outcome.stage} {outcome.entity_id} {outcome.end}{why}"), file=sys.stderr)
