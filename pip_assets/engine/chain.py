"""Takes one survey's versions through the stages. Each wave starts from committed receipts."""

from typing import TypeVar

from pip_assets.engine.acquiring import Acquirer
from pip_assets.engine.examining import UNPROVEN, DamageFound, Examiner
from pip_assets.engine.executor import CHECKPOINT, Steps
from pip_assets.engine.ledger import Ledger
from pip_assets.engine.planner import Node, Planner
from pip_assets.engine.pricing import Pricer
from pip_assets.engine.retiring import dropping_outputs, forgetting, retirement
from pip_assets.engine.selection import Family
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import DURABLE_STAGES
from pip_assets.model.outcomes import Problem
from pip_assets.store.records import Changes, Skip

T = TypeVar("T")
_UNAVAILABLE = Skip("unavailable", "Its file has not been acquired.")
# A raw file and a clean table can both be damaged, and each is found only when it is read.
_RESTARTS = 3


class Chains:
    def __init__(self, planner: Planner, ledger: Ledger, store_path: str) -> None:
        self._planner = planner
        self._ledger = ledger
        self._stages = planner.request.stages
        self.acquirer = Acquirer(planner, ledger)
        self._examiner = Examiner(planner, ledger, store_path)
        self._pricer = Pricer(planner, ledger, store_path)

    def of(self, family: Family) -> Steps[None]:
        for restarts_left in reversed(range(_RESTARTS + 1)):
            try:
                return (yield from self._attempt(family, restarts_left > 0))
            except DamageFound:
                yield CHECKPOINT
        return None

    def _attempt(self, family: Family, may_restart: bool) -> Steps[None]:
        planner = self._planner
        setbacks: dict[str, Skip | str | None] = {}
        for survey in family.selected if planner.catalog else ():
            setbacks[survey.text] = yield from self._committed(self.acquirer.acquire(survey))
        waiting = [
            s for s, why in setbacks.items() if isinstance(why, Skip) and why.reason == "still_copying"
        ]
        newest = planner.newest(family, waiting)
        if leftovers := self._leftovers(family, newest):
            self._ledger.add(leftovers)
            yield CHECKPOINT
        if self._stages == ("acquire",):
            return
        for survey in filter(planner.is_listed, family.selected):
            steps = self._examine(family, survey, newest, setbacks.get(survey.text), may_restart)
            setback = yield from self._committed(steps)
            if planner.request.builds and survey == newest:
                yield from self._price(family, survey, setback, may_restart)
        if family.may_bootstrap and set(DURABLE_STAGES) <= set(self._stages):
            known = {pip_id: None for pip_id in family.pip_ids if pip_id in planner.state.unaccounted}
            self._ledger.add(Changes(unaccounted={**known}))

    def _committed(self, steps: Steps[T]) -> Steps[T]:
        """Runs the steps, then waits for a checkpoint if the ledger has grown meanwhile."""
        entries = self._ledger.entries_made
        result = yield from steps
        if self._ledger.entries_made != entries:
            yield CHECKPOINT
        return result

    def _leftovers(self, family: Family, newest: SurveyId | None) -> Changes:
        """Retires what has left the catalog, and older versions that a selection left out."""
        planner, state, changes = self._planner, self._planner.state, Changes()
        for survey in family.members:
            selected, listed = survey in family.selected, planner.is_listed(survey)
            if selected and "validate" in self._stages and survey.text in state.validations:
                held = planner.held(survey)
                if not (held and held.raw):
                    changes.validations[survey.text] = None
            if selected and not listed:
                changes.update(forgetting(state, survey))
            gives_way = not listed if selected else survey != newest and newest in family.selected
            if gives_way and "clean" in self._stages:
                superseded = newest is not None and newest.version > survey.version
                changes.update(retirement(state, survey, "superseded" if superseded else "removed"))
        if newest is None and "clean" in self._stages and len(family.selected) == len(family.members):
            changes.update(dropping_outputs(state, family, keeping=()))
        return changes

    def _examine(
        self,
        family: Family,
        survey: SurveyId,
        newest: SurveyId | None,
        setback: Skip | str | None,
        may_restart: bool,
    ) -> Steps[Skip | str | None]:
        held = self._planner.held(survey)
        if held and held.raw and setback != "failed":
            return (yield from self._examiner.examine(family, survey, newest, held, may_restart))
        validation, clean = (
            Node("validate", survey.text, survey.text),
            Node("clean", survey.text, survey.text),
        )
        if setback != "failed":
            absence = setback if isinstance(setback, Skip) else _UNAVAILABLE
            for node in (validation, clean):
                if node.stage in self._stages:
                    self._ledger.end(node, "skipped", None, absence.reason, absence.message)
            return _UNAVAILABLE
        if "validate" in self._stages:
            self._ledger.end(
                validation, "blocked", None, "upstream_failed", "Its file could not be acquired."
            )
        if self._planner.request.builds and (skip := self._examiner.skip_for(family, survey, newest, None)):
            return self._examiner.skip(survey, skip)
        return self._examiner.block(survey, "its file could not be acquired")

    def _price(
        self, family: Family, survey: SurveyId, setback: Skip | str | None, may_restart: bool
    ) -> Steps[None]:
        planner = self._planner
        if setback in (_UNAVAILABLE, UNPROVEN):
            return
        if isinstance(setback, str):
            self._pricer.block(survey, setback)
            return
        if "clean" in self._stages:
            keeping = () if setback else planner.state.clean[survey.text].outputs
            self._ledger.add(dropping_outputs(planner.state, family, keeping))
        frameworks = planner.frameworks(survey)
        for framework in () if setback or isinstance(frameworks, Problem) else frameworks:
            yield from self._pricer.price(survey, framework, survey.text in family.forced, may_restart)
