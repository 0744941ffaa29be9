"""The acquire step: brings the inventory in line with the source's catalog."""

from typing import Any

from msgspec.structs import replace

from pip_assets.engine.node import FORCED, RETRY
from pip_assets.engine.step import Blocked, Key, NotHere, Place, Skipped
from pip_assets.formats.local_file import LocalFile
from pip_assets.model.catalog import CatalogEntry, Source
from pip_assets.model.errors import StillCopyingError, SurveyError, TokenError
from pip_assets.model.nodes import Fingerprint, Reason
from pip_assets.model.outcomes import Problem
from pip_assets.store.receipts import Artifact, Changes
from pip_assets.surveys.decisions.pinned_files import last_acquisition
from pip_assets.surveys.node import Node
from pip_assets.surveys.receipts import (
    ACQUISITIONS,
    VALIDATIONS,
    Acquired,
    Acquisition,
    acquisition,
    acquisition_key,
)
from pip_assets.surveys.scope import Scope
from pip_assets.surveys.step import Step

_NOT_DOWNLOADED, _STILL_COPYING = "module_not_downloaded", StillCopyingError.error_type


class Acquire(Step):
    """The survey's Stata file, kept in the store as it was delivered, perhaps compressed."""

    name, asset, keyed_by = "acquire", "acquired", Key.SURVEY
    stores, facts, versions = "raw", Acquired, ()
    deletes_own_receipts = True
    runs_in, intake = Place.THREAD, True

    def admit(self, node: Node) -> None:
        planner, held, survey = node.scope.planner, node.receipt, node.survey
        has_file = bool(held and held.files)
        if planner.catalog is None:
            if not has_file:
                raise Skipped("unavailable", "Its file has not been acquired.")
            return
        entry = _listed(node)
        if survey.text in planner.catalog.waiting:
            message = f"{entry.file_name} is still being copied. A later run will take it."
            raise Skipped(_STILL_COPYING, message, alone=has_file)
        unchanged = held is not None and entry.is_same_file(held.facts.entry)
        if not planner.project.source.delivers(survey.module) and not (unchanged and has_file):
            raise Skipped(_NOT_DOWNLOADED, f"Files of module {survey.module} are not downloaded.")
        if unchanged and not has_file and not planner.request.check_missing:
            raise Skipped("unavailable", "Its last download failed, and --no-check-missing was given.")

    def inputs(self, node: Node) -> Fingerprint:
        fingerprint: Fingerprint = {"checksum": _listed(node).checksum}
        if node.receipt and node.receipt.fingerprint == fingerprint:
            node.reasons = _why_again(node, node.receipt)
        return fingerprint

    def review(self, node: Node) -> None:
        """A file in a folder is fetched by the worker that goes on with it.

        Downloads stay with the coordinator, which keeps the token and limits the requests.
        """
        scope, planner = node.scope, node.scope.planner
        goes_on = len(scope.context.stages) > 1 and not node.settings.cluster.address
        if goes_on and planner.catalog and node.survey_id in planner.catalog.sizes:
            scope.source, node.place = planner.project.survey_source, Place.WORKER

    def compute(self, node: Node) -> Acquisition:
        scope = node.scope
        if node.place is Place.WORKER and scope.source:
            try:
                return _fetched(node, scope.source)
            except StillCopyingError:
                node.place = Place.THREAD  # Only the planner can tell which version is built instead.
                raise NotHere from None
        planner = scope.planner
        if planner.catalog and node.survey_id in planner.catalog.kept:
            held = last_acquisition(planner.project.store, planner.state, node.survey_id)
            assert held
            scope.files.copy(held.artifact)  # It fails if the store's copy, the last one, is damaged.
            return _receipt(node, held.facts.entry, held.file())
        try:
            if self.name not in planner.refusals:
                return _fetched(node, planner.project.source)
        except StillCopyingError as error:
            scope.newest = planner.newest(scope.family, [node.survey_id])
            raise Skipped(
                _STILL_COPYING, str(error), alone=bool(node.receipt and node.receipt.files)
            ) from None
        except TokenError as error:
            planner.refusals.setdefault(self.name, Problem.of(error))
            planner.project.source.stop()
        except SurveyError:
            if self.name not in planner.refusals:  # Or else it only gave up because the source was stopped.
                raise
        raise Blocked("the server had refused the token", TokenError.error_type)

    def changes_after(self, node: Node) -> Changes | None:
        held, entry = _held(node.scope, node.survey_id), _listed(node)
        if node.end == "succeeded":
            new = node.receipt
        elif node.end in ("failed", "blocked") and node.reasons != (FORCED,):
            new = (
                held if held and not held.files and held.facts.entry == entry else _receipt(node, entry, None)
            )
        elif node.code == _NOT_DOWNLOADED:
            new = None
        elif held is None or held.facts.entry == entry or node.code == _STILL_COPYING:
            return None
        else:  # A file that was only touched, moved or described anew keeps its receipt.
            new = replace(held, facts=replace(held.facts, entry=entry))
        return _replacing(node.scope, node.survey_id, new)

    def changes_before(self, scope: Scope) -> Changes | None:
        gone = (survey for survey in scope.family.selected if survey not in scope.listed)
        return Changes.merged(_replacing(scope, survey.text, None) for survey in gone)

    def summary(self, receipt: Acquisition, entity_id: str) -> dict[str, Any]:
        entry, raw = receipt.facts.entry, receipt.file()
        return {
            "file": entry.file_name,
            "bytes": raw.uncompressed_size or raw.size if raw else 0,
            "checksum": entry.checksum,
        }

    def slot(self, node: Node) -> str:
        return acquisition_key(node.scope.context.inventory, node.survey_id)


def delivery(node: Node) -> tuple[str, str]:
    """The catalog's checksum and the SHA-256 of the survey's file. In a plan, of the file to come."""
    (acquired,) = node.scope.nodes_before(node, Acquire.name)
    held = acquired.receipt
    if acquired.end == "planned":
        listed = _listed(node).checksum or "not hashed yet"
        if not (held and held.files and _listed(node).is_same_file(held.facts.entry)):
            return listed, listed
    return held.facts.entry.checksum, held.content_hash


def _fetched(node: Node, source: Source) -> Acquisition:
    files, file, raw = node.scope.files, LocalFile(), node.receipt and node.receipt.file()
    entry = source.fetch(_listed(node), file)
    if not (raw and raw.content_hash == file.sha256() and not node.scope.damage(raw)):
        put = files.artifacts.put_compressed if len(file) else files.artifacts.put
        raw = put("raw", node.survey_id, file)
    files.local[raw.path] = file
    return _receipt(node, entry, raw)


def _why_again(node: Node, held: Acquisition) -> tuple[Reason, ...]:
    """The reasons to fetch a file whose checksum is the one on record."""
    entry, planner = _listed(node), node.scope.planner
    if changes := entry.changes_since(held.facts.entry):
        return tuple(Reason("dlw_changed", name, *values) for name, values in changes.items())
    if not held.file():
        return (RETRY,)
    # A folder's files were hashed as they were listed. A server's have to be downloaded for that.
    is_doubted = planner.request.rehash and planner.catalog and entry.is_on_a_server
    return (FORCED,) if is_doubted and planner.project.source.delivers(node.survey.module) else ()


def _listed(node: Node) -> CatalogEntry:
    known = node.scope.listed_as  # A worker has no catalog.
    if node.survey_id not in known:
        catalog = node.scope.planner.catalog
        known[node.survey_id] = catalog.entries[node.survey_id] if catalog else node.receipt.facts.entry
    return known[node.survey_id]


def _held(scope: Scope, survey_id: str) -> Acquisition | None:
    return ACQUISITIONS.of(scope.state).get(acquisition_key(scope.context.inventory, survey_id))


def _receipt(node: Node, entry: CatalogEntry, raw: Artifact | None) -> Acquisition:
    held, first = _held(node.scope, node.survey_id), ""
    if held and held.facts.entry.checksum == entry.checksum:
        first = held.facts.first_sha256 or held.content_hash
    return acquisition(entry, raw, node.reasons, first)


def _replacing(scope: Scope, survey_id: str, new: Acquisition | None) -> Changes:
    """A validation never outlives the file that it describes, so it goes in the same commit."""
    held, changes = _held(scope, survey_id), Changes()
    if held != new:
        changes = ACQUISITIONS.setting(acquisition_key(scope.context.inventory, survey_id), new)
    validation = VALIDATIONS.of(scope.state).get(survey_id)
    if held and validation and validation.facts.checksum == held.facts.entry.checksum:
        same_file = (
            new
            and new.file() == validation.facts.raw
            and new.facts.entry.checksum == validation.facts.checksum
        )
        if not same_file:
            changes.receipts |= VALIDATIONS.setting(survey_id, None).receipts
    return changes
