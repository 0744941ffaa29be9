"""The validate step: classifies each file as valid or invalid."""

from collections.abc import Sequence
from typing import Any

from pip_assets.engine.step import Key
from pip_assets.model.findings import Finding
from pip_assets.model.geography import Geography
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.nodes import Fingerprint
from pip_assets.quality.geography_match import compare_geography, matches
from pip_assets.steps.acquire import delivery
from pip_assets.store.receipts import Changes, KnownGeography
from pip_assets.surveys.node import Node
from pip_assets.surveys.receipts import ACQUISITIONS, VALIDATIONS, Validated, Validation, acquisition_key
from pip_assets.surveys.scope import Scope
from pip_assets.surveys.step import Step


class Validate(Step):
    """The file, checked against the rules of its module and classified as valid or invalid.

    `pip-assets findings` lists what was found.
    """

    name, asset, keyed_by = "validate", "validated", Key.SURVEY
    after, deletes_own_receipts = ("acquire",), True
    facts, versions, intake = Validated, ("code", "code.reader"), True

    def inputs(self, node: Node) -> Fingerprint:
        checksum, raw = delivery(node)
        share = node.settings.validation.max_missing_share
        return {"checksum": checksum, "raw": raw, "setting.max_missing_share": share}

    def columns(self, node: Node, names: Sequence[str]) -> list[str]:
        from pip_assets.quality.geography import geography_columns
        from pip_assets.quality.validation.labels import labelled_columns
        from pip_assets.quality.validation.validate import validation_columns

        checked = validation_columns(names, node.survey.module)
        return [*checked, *labelled_columns(names), *geography_columns(names)]

    def compute(self, node: Node) -> Validation:
        from pip_assets.quality.geography import geography_of
        from pip_assets.quality.validation.labels import check_labels
        from pip_assets.quality.validation.validate import validate

        held = node.parent("acquire")
        table, labels = self.delivered(node, held.artifact)
        findings = (
            *validate(table, node.survey, node.settings.validation.max_missing_share),
            *check_labels(table, labels),
        )
        version = node.scope.state.pipeline_versions.get(node.survey_id, 0) + 1
        node.changes = Changes(pipeline_versions={node.survey_id: version})
        facts = Validated(
            checksum=held.facts.entry.checksum,
            raw=held.artifact,
            raw_version_id=held.version_id,
            status="invalid" if any(finding.severity == "error" for finding in findings) else "valid",
            pipeline_version=version,
            geography=_match_geography(node, held.content_hash, geography_of(table), node.changes),
        )
        return node.receipt_for(facts, held.content_hash, {}, findings)

    def changes_after(self, node: Node) -> Changes | None:
        # A failure to validate is no classification, so it leaves no row.
        return VALIDATIONS.setting(node.survey_id, None) if node.end == "failed" and node.receipt else None

    def changes_before(self, scope: Scope) -> Changes | None:
        """Drops the validations of files that the store no longer holds."""
        state, dropped = scope.state, list[Changes]()
        for survey in scope.family.selected:
            held = ACQUISITIONS.of(state).get(acquisition_key(scope.context.inventory, survey.text))
            if survey.text in VALIDATIONS.of(state) and not (held and held.file()):
                dropped.append(VALIDATIONS.setting(survey.text, None))
        return Changes.merged(dropped)

    def summary(self, receipt: Validation, entity_id: str) -> dict[str, Any]:
        severities = [finding.severity for finding in receipt.findings]
        counts = {"errors": severities.count("error"), "warnings": severities.count("warning")}
        return {"status": receipt.facts.status, "checks": len(severities), **counts}


def _match_geography(node: Node, raw_sha256: str, found: Geography, changes: Changes) -> tuple[Finding, ...]:
    """Compares a file's geography with that of the survey's file before it, and remembers it."""
    survey, known = node.survey, node.scope.state.geographies.get(node.scope.name)
    if known and parse_survey_id(known.survey_id).version > survey.version:
        return tuple(compare_geography(survey, found, None))
    earlier = None
    if known and known.raw_sha256 == raw_sha256:  # The same file again is not its own predecessor.
        earlier = known.earlier
    elif known:
        # A wrong delivery is no measure of the next one, unless that confirms it.
        was_wrong = not matches(survey, known.geography, known.earlier)
        is_confirmed = matches(survey, found, known.geography)
        earlier = known.earlier if was_wrong and not is_confirmed else known.geography
    changes.geographies[node.scope.name] = KnownGeography(survey.text, raw_sha256, found, earlier)
    return tuple(compare_geography(survey, found, earlier))
