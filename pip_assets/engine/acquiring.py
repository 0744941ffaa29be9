"""The acquire stage: brings the inventory in line with the catalog, one file at a time."""

from functools import partial
from typing import Literal

from msgspec.structs import replace

from pip_assets.engine.executor import Steps
from pip_assets.engine.ledger import Ledger
from pip_assets.engine.planner import Node, Planner
from pip_assets.engine.tasks import attempt
from pip_assets.model.catalog import CatalogEntry
from pip_assets.model.errors import StillCopyingError, TokenError
from pip_assets.model.ids import SurveyId
from pip_assets.model.outcomes import Problem
from pip_assets.store.records import Acquisition, Artifact, Changes, Skip
from pip_assets.store.state import acquisition_key

_NOT_TRIED = Problem("not_tried", "It was not fetched, because the server had refused the token.")


class Acquirer:
    def __init__(self, planner: Planner, ledger: Ledger) -> None:
        self._planner = planner
        self._ledger = ledger
        self.refusal: Problem | None = None  # Once the token is refused, no further request is made.

    def acquire(self, survey: SurveyId) -> Steps[Skip | Literal["failed"] | None]:
        """Returns why the listed file is not in the store, if it is not."""
        planner, ledger = self._planner, self._ledger
        assert planner.catalog is not None
        held, entry = planner.held(survey), planner.catalog.entries.get(survey.text)
        if entry is None:
            ledger.add(self._replacing(survey, None))
            return None
        node = planner.acquire(survey)
        if skip := planner.not_fetched(survey):
            if skip.reason == "module_not_downloaded":
                return self._skip(node, skip, self._replacing(survey, None))
            waits = survey.text in planner.catalog.waiting
            return self._skip(node, skip, None if waits else self._relisting(survey, entry))
        if not node.reasons:
            ledger.end(node, "cached", self._relisting(survey, entry))
            return None

        result = yield partial(self._fetch, survey, entry)
        if not isinstance(result, Problem):
            entry, raw = result
            planner.listing.note_written(raw)
            ledger.end(node, "succeeded", self._replacing(survey, _receipt(node, entry, raw)))
            return None
        if result.error_type == StillCopyingError.error_type:
            return self._skip(node, Skip(result.error_type, result.message))
        recorded = held is not None and held.raw is None and held.entry == entry
        unresolved = None if recorded else self._replacing(survey, _receipt(node, entry, None))
        if result is _NOT_TRIED:
            ledger.end(node, "blocked", unresolved, TokenError.error_type, result.message)
        else:
            ledger.fail(node, result, unresolved)
        return "failed"

    def _skip(self, node: Node, skip: Skip, changes: Changes | None = None) -> Skip:
        self._ledger.end(node, "skipped", changes, skip.reason, skip.message)
        return skip

    def _fetch(self, survey: SurveyId, entry: CatalogEntry) -> tuple[CatalogEntry, Artifact] | Problem:
        if self.refusal:
            return _NOT_TRIED
        project = self._planner.project
        with project.store.storage.draft() as draft:
            delivered = attempt(survey, lambda: project.source.fetch(entry, draft))
            if not isinstance(delivered, Problem):
                return delivered, project.store.artifacts.keep(draft, "raw", survey.text)
        if delivered.error_type == TokenError.error_type and not self.refusal:
            self.refusal = delivered
            project.source.stop()
        return _NOT_TRIED if self.refusal else delivered

    def _relisting(self, survey: SurveyId, entry: CatalogEntry) -> Changes | None:
        """A file that was only touched, moved or described anew keeps its receipt."""
        held = self._planner.held(survey)
        assert held is not None
        return None if held.entry == entry else self._replacing(survey, replace(held, entry=entry))

    def _replacing(self, survey: SurveyId, new: Acquisition | None) -> Changes:
        """A validation never outlives the file that it describes, so it goes in the same commit."""
        held, changes = self._planner.held(survey), Changes()
        if held != new:
            changes.acquisitions[acquisition_key(self._planner.inventory, survey.text)] = new
        validation = self._planner.state.validations.get(survey.text)
        if held and validation and validation.checksum == held.entry.checksum:
            same_file = new and new.raw == validation.raw and new.entry.checksum == validation.checksum
            if not same_file:
                changes.validations[survey.text] = None
        return changes


def _receipt(node: Node, entry: CatalogEntry, raw: Artifact | None) -> Acquisition:
    return Acquisition(fingerprint={"checksum": entry.checksum}, reasons=node.reasons, entry=entry, raw=raw)
