"""The clean step: which version of a survey is built, its clean tables, and the retirement of the others."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from pip_assets.engine.step import Blocked, Key, Skipped
from pip_assets.inventories.fields import CLEAN
from pip_assets.model.errors import SurveyError
from pip_assets.model.fingerprints import pfw_fields
from pip_assets.model.ids import WELFARE_MODULES
from pip_assets.model.nodes import Fingerprint
from pip_assets.stages.framework_fields import CLEAN_FRAMEWORK_FIELDS
from pip_assets.steps.acquire import delivery
from pip_assets.store.receipts import Changes, Skip, Tombstone, hash_of_outputs, now
from pip_assets.store.state import State
from pip_assets.surveys.node import Node
from pip_assets.surveys.receipts import CLEANINGS, Cleaning, CleanOutput
from pip_assets.surveys.scope import Scope
from pip_assets.surveys.step import Step

_UNPROVEN = "unknown_provenance"
_READ_LATER = ("welfare", "weight", "area", "imputation_id", "group_mean", "hhid", "hsize")
_MADE_BYTES_PER_ROW = 60  # Welfare, weight, and a byte for each recode.


class Clean(Step):
    """One table for each welfare measure (pip_id): usable rows, standard variables and daily welfare.

    A survey that is superseded or not in the price framework is skipped.
    """

    name, keyed_by = "clean", Key.SURVEY
    after = ("acquire", "validate")
    facts, deletes_own_receipts = dict[str, CleanOutput], True
    # Waivers hold a digest of a failed survey's reasons, so this must stay as it is.
    possible_change = "clean table, if cleaning changes it"
    stores, versions = "clean", ("recode_spec", "code", "code.reader", "code.writer")
    action, fault_reason = "rebuild", "pfw_changed"
    fields = CLEAN

    def admit(self, node: Node) -> None:
        scope, survey = node.scope, node.survey
        family = scope.family
        if (
            scope.context.request.bootstrap
            and not family.may_bootstrap
            and family.lacks_provenance(scope.state)
        ):
            raise Skipped(_UNPROVEN, "Its outputs have no record, and --bootstrap-entities leaves it out.")
        if survey.module not in WELFARE_MODULES:
            raise Skipped("module", f"Module {survey.module} holds no welfare measure.")
        if scope.newest is not None and survey != scope.newest:
            raise Skipped("superseded", scope.why_superseded())
        with suppress(SurveyError):  # A faulty row fails the survey, in `inputs`.
            if not scope.tables.outputs(survey):
                raise Skipped(
                    "not_selected", "The price framework does not list this survey with inpovcal = 1."
                )
        if not node.settings.admit_invalid and _validity(node) == "invalid" and not _is_admitted(node):
            raise Skipped("invalid", "It is invalid, and admit_invalid is false. See `pip-assets findings`.")

    def inputs(self, node: Node) -> Fingerprint:
        if _validity(node) is None:
            raise Blocked("its file has not been validated")
        parts: Fingerprint = {"raw": delivery(node)[1]}
        for framework in node.scope.tables.outputs(node.survey).values():
            parts |= pfw_fields(framework, CLEAN_FRAMEWORK_FIELDS, f"pfw.{framework.welfare_type}")
        return parts | without_recodes_if_grouped(node)

    def columns(self, node: Node, names: Sequence[str]) -> Sequence[str]:
        from pip_assets.stages.clean import cleaning_columns

        with suppress(SurveyError):
            if node.survey == node.scope.newest and (rows := node.scope.tables.outputs(node.survey)):
                # A dataset's file holds only the columns that are to go on.
                is_dataset = node.parent("acquire").facts.entry.is_dataset
                return names if is_dataset else cleaning_columns(names, node.survey, list(rows.values()))
        return ()

    def compute(self, node: Node) -> Cleaning:
        from pip_assets.formats.spill import Spill
        from pip_assets.model.columns import held as in_memory
        from pip_assets.stages.clean import clean

        held, frameworks = node.parent("acquire"), list(node.scope.tables.outputs(node.survey).values())
        table = self.delivered(node, held.artifact)[0]
        keep = in_memory if node.scope.files.fits(_MADE_BYTES_PER_ROW * table.num_rows) else Spill().keep
        tables = clean(table, node.survey, frameworks, held.facts.entry.is_dataset, keep)
        earlier = node.receipt.facts if node.receipt else {}
        files, outputs = {}, {}
        for pip_id, (table, facts) in tables.items():
            files[pip_id] = node.store(table, pip_id, hold=_READ_LATER)
            release = earlier[pip_id].first_release if pip_id in earlier else node.settings.release_name
            outputs[pip_id] = CleanOutput(facts, release)
        return node.receipt_for(
            outputs, hash_of_outputs([file.content_hash for file in files.values()]), files
        )

    def changes_after(self, node: Node) -> Changes | None:
        scope, state, survey_id = node.scope, node.scope.state, node.survey_id
        if node.inherited:
            return None
        skip = Skip(node.code, node.message) if node.end == "skipped" else None
        parts = [Changes(skips={survey_id: skip}) if state.skips.get(survey_id) != skip else None]
        if node.end in ("failed", "blocked") or node.code == _UNPROVEN:
            return parts[0]
        kept = () if skip else node.receipt.facts
        if node.end != "cached":
            parts.append(_retiring(state, survey_id, node.code, kept))
        if node.survey == scope.newest:
            # A successor keeps its predecessor's receipts: an equal clean table need not be deflated again.
            parts.append(scope.dropping(Key.PIP_ID, set(scope.family.pip_ids) - set(kept)))
        return Changes.merged(parts)

    def changes_before(self, scope: Scope) -> Changes | None:
        """Retires what has left the catalog, and older versions that a selection left out."""
        family, newest, parts = scope.family, scope.newest, list[Changes | None]()
        for survey in family.members:
            selected = survey in family.selected
            if survey not in scope.listed if selected else survey != newest and newest in family.selected:
                reason = "superseded" if newest and newest.version > survey.version else "removed"
                parts.append(_retiring(scope.state, survey.text, reason))
                if selected and survey.text in scope.state.skips:
                    parts.append(Changes(skips={survey.text: None}))
        if newest is None and len(family.selected) == len(family.members):
            parts.append(scope.dropping(Key.PIP_ID, family.pip_ids))
        return Changes.merged(parts)

    def summary(self, receipt: Cleaning, entity_id: str) -> dict[str, Any]:
        facts = receipt.facts[entity_id].facts
        return {
            "rows": facts.rows,
            "rows_read": facts.rows_read,
            "dropped_rows": sum(dropped.rows for dropped in facts.dropped),
            "dropped": [msgspec.to_builtins(dropped) for dropped in facts.dropped],
            "columns": ", ".join(facts.columns),
        }


def without_recodes_if_grouped(node: Node) -> Fingerprint:
    """Grouped data are not recoded, so an edit to the recode table leaves them current."""
    return {"recode_spec": None} if node.survey.is_grouped else {}


def _is_admitted(node: Node) -> bool:
    return node.scope.context.decisions.admission(node.survey_id, delivery(node)[1]) is not None


def _validity(node: Node) -> str | None:
    """valid or invalid; "planned" if a run has yet to tell; None if the file has not been validated."""
    (validated,) = node.scope.nodes_before(node, "validate")
    if validated.end == "planned":
        return "planned"
    record = None if validated.stops else validated.receipt
    return record.facts.status if record and record.content_hash == delivery(node)[1] else None


def _retiring(state: State, survey_id: str, reason: str, keeping: Collection[str] = ()) -> Changes:
    """Takes a survey's outputs off the current list, except those kept. Their files and history stay."""
    changes, reason = Changes(), "superseded" if reason == "superseded" else "output_removed"
    if receipt := CLEANINGS.of(state).get(survey_id):
        for pip_id in receipt.facts.keys() - set(keeping):
            tombstone = Tombstone(survey_id, pip_id, reason, now(), receipt.version_id, receipt.files[pip_id])
            changes.retired[f"{survey_id}/{pip_id}"] = tombstone
        if not keeping:
            changes.receipts |= CLEANINGS.setting(survey_id, None).receipts
    changes.retired |= {key: None for pip_id in keeping if (key := f"{survey_id}/{pip_id}") in state.retired}
    return changes
