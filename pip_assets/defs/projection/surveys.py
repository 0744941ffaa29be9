"""Reads each survey's facts off the manifest, and tells which of them the tables have overtaken."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.defs.graph import AUXILIARY, FRAMEWORK, STAGE_OF, SURVEY_CHECKS, code_version
from pip_assets.defs.internals.events import Metadata, Verdict
from pip_assets.defs.projection import details
from pip_assets.defs.projection.facts import Fact, failed, skipped
from pip_assets.defs.projection.slices import Slice
from pip_assets.engine import fingerprints
from pip_assets.engine.project import Project
from pip_assets.model.errors import ConfigError
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.nodes import DURABLE_STAGES, OUTPUT_STAGES, Fingerprint, node_key
from pip_assets.stages.deflators import select_deflators
from pip_assets.store.receipts import FailedAttempt, Receipt, Skip, Validation
from pip_assets.store.state import State

Outdated = frozenset[str] | None
GONE = Skip("removed", "It is no longer in the catalog.")
_SUPERSEDED = Skip("superseded", "There is a later version.")


class SurveyFacts:
    def __init__(self, project: Project, state: State) -> None:
        self._project = project
        self._state = state
        self.held = state.inventory(project.settings.inventory)
        self._superseded = {t.survey_id for t in state.retired.values() if t.reason == "superseded"}
        self._tables: AuxiliaryTables | None = None
        self.tables_fault = ""
        try:
            self._tables = project.auxiliary
        except ConfigError as error:  # The manifest can be shown all the same.
            self.tables_fault = str(error)

    def of(self, survey_id: str) -> Iterator[Fact]:
        """A stage that has not been attempted has none."""
        own = Slice(parse_survey_id(survey_id), self._tables) if self._tables else None
        yield from own.facts() if own else ()
        if survey_id not in self.held:
            return
        blocker = None
        for asset, stage in STAGE_OF.items():
            if stage in DURABLE_STAGES and (skip := self._skip(survey_id)):
                yield self.skipped(asset, survey_id, skip, own)
            elif failure := self._failure(asset, survey_id):
                yield failed(asset, survey_id, failure.error_type, failure.message)
                blocker = blocker or f"Blocked, because {stage} failed. {failure.message}"
            elif blocker:
                yield failed(asset, survey_id, "upstream_failed", blocker)
            elif fact := self._built(asset, survey_id, own):
                yield fact

    def skipped(self, asset: str, survey_id: str, skip: Skip, own: Slice | None = None) -> Fact:
        outdated: Outdated = frozenset()
        if skip.reason == "not_selected":
            parent = FRAMEWORK if asset == "clean" else AUXILIARY
            outdated = frozenset([parent] if own.frameworks else []) if own else None
        version = code_version(asset, self._project.code)
        return skipped(asset, survey_id, skip.reason, skip.message, version, outdated)

    def _skip(self, survey_id: str) -> Skip | None:
        gave_way = survey_id in self._superseded and survey_id not in self._state.clean
        return self._state.skips.get(survey_id) or (_SUPERSEDED if gave_way else None)

    def _failure(self, asset: str, survey_id: str) -> FailedAttempt | None:
        stage = STAGE_OF[asset]
        entities = parse_survey_id(survey_id).possible_pip_ids() if stage in OUTPUT_STAGES else [survey_id]
        found = (self._state.failures.get(node_key(stage, entity)) for entity in entities)
        return next((failure for failure in found if failure and failure.survey_id == survey_id), None)

    def _built(self, asset: str, survey_id: str, own: Slice | None) -> Fact | None:
        store, held = self._project.store, self.held[survey_id]
        fact = partial(self._fact, asset, survey_id)
        if asset == "acquired":
            about, description = (
                partial(details.of_acquisition, store, held),
                f"Holds {held.entry.file_name}.",
            )
            return fact([held], [held.raw.content_hash], about, description) if held.raw else None
        validation = self._state.validations.get(survey_id)
        if asset == "validated":
            if validation is None:
                return None
            about, verdict = partial(details.of_validation, validation), _validity(validation)
            return fact(
                [validation], [validation.raw.content_hash], about, verdict.description, verdict=verdict
            )
        if (clean := self._state.clean.get(survey_id)) is None:
            return None
        if asset != "clean":
            return self._of_outputs(asset, survey_id, own)
        outdated = None
        if own and validation:
            frameworks = list(own.frameworks.values())
            now = fingerprints.of_clean(own.survey, validation.raw.sha256, frameworks, self._project.code)
            outdated = _moved_on(clean.fingerprint, now, {"raw": "validated", "pfw": FRAMEWORK})
        hashes = [output.artifact.content_hash for output in clean.outputs.values()]
        rows = sum(output.facts.rows for output in clean.outputs.values())
        # Cleaning records no table that fails the check.
        verdict = Verdict(SURVEY_CHECKS[asset], True, f"{rows:,} rows passed the output check.")
        about = partial(details.of_clean, store, clean)
        return fact([clean], hashes, about, f"Cleaned {' and '.join(clean.outputs)}.", outdated, verdict)

    def _of_outputs(self, asset: str, survey_id: str, own: Slice | None) -> Fact | None:
        state, outputs = self._state, self._state.clean[survey_id].outputs
        recorded = state.metadata if asset == "metadata" else state.deflate
        receipts: dict[str, Any] = {pip_id: recorded[pip_id] for pip_id in outputs if pip_id in recorded}
        if len(receipts) < len(outputs) or not all(self._is_own(asset, survey_id, p) for p in receipts):
            return None
        outdated = None
        if own:
            outdated = frozenset(p for item in receipts.items() for p in self._overtaken(asset, own, *item))
        describe: Callable[..., Metadata] = (
            details.of_metadata if asset == "metadata" else details.of_deflation
        )
        return self._fact(
            asset,
            survey_id,
            list(receipts.values()),
            [receipt.artifact.content_hash for receipt in receipts.values()],
            partial(describe, self._project.store, receipts),
            f"{'Described' if asset == 'metadata' else 'Deflated'} {' and '.join(receipts)}.",
            outdated,
        )

    def _is_own(self, asset: str, survey_id: str, pip_id: str) -> bool:
        """A new version of a survey starts with its predecessor's receipts."""
        state = self._state
        if (described := state.metadata.get(pip_id)) and described.fingerprint["survey_id"] == survey_id:
            return True
        table = state.clean[survey_id].outputs[pip_id].artifact.content_hash
        return asset == "deflated" and state.deflate[pip_id].fingerprint["clean"] == table

    def _overtaken(self, asset: str, own: Slice, pip_id: str, receipt: Receipt) -> frozenset[str]:
        if pip_id not in own.values:
            return frozenset([AUXILIARY])
        output, code = self._state.clean[own.survey.text].outputs[pip_id], self._project.code
        framework, values = own.frameworks[pip_id], own.values[pip_id]
        if asset == "metadata":
            now = fingerprints.of_metadata(own.survey, output, framework, values, code)
        else:
            deflators = select_deflators(framework, values, output.facts.areas)
            now = fingerprints.of_deflation(own.survey, output, framework, deflators, code)
        tables = dict.fromkeys(("pfw", "cpi", "ppp", "pop", "gdp", "pce", "gdm"), AUXILIARY)
        return _moved_on(receipt.fingerprint, now, {"clean": "clean", **tables})

    def _fact(
        self,
        asset: str,
        survey_id: str,
        receipts: Sequence[Receipt],
        hashes: list[str],
        metadata: Callable[[], Metadata],
        description: str,
        outdated: Outdated = frozenset(),
        verdict: Verdict | None = None,
    ) -> Fact:
        code = code_version(asset, self._project.code, *(receipt.fingerprint for receipt in receipts))
        identity = "-".join([*(receipt.version_id for receipt in receipts), code])
        version = hashes[0] if len(hashes) == 1 else fingerprints.digest(sorted(hashes))
        return Fact(
            asset, survey_id, "built", identity, description, metadata, version, code, outdated, verdict
        )


def _moved_on(old: Fingerprint, new: Fingerprint, parents: Mapping[str, str]) -> frozenset[str]:
    """`parents` says which asset each kind of part comes from."""
    if old == new:
        return frozenset()
    kinds = {part.partition(".")[0] for part in {**old, **new} if old.get(part) != new.get(part)}
    return frozenset(parents[kind] for kind in kinds if kind in parents)


def _validity(validation: Validation) -> Verdict:
    errors = [finding.message for finding in validation.findings if finding.severity == "error"]
    description = f"Invalid: {' '.join(errors[:5])}" if errors else "Valid."
    # An invalid survey is a classification, and may well be admitted.
    return Verdict(SURVEY_CHECKS["validated"], not errors, description, severe=False)
