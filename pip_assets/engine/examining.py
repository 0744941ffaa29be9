"""The validate and clean stages of one survey, which share a task."""

from pip_assets.engine.executor import Steps
from pip_assets.engine.ledger import Ledger
from pip_assets.engine.planner import Node, Planner
from pip_assets.engine.retiring import retirement, tombstones
from pip_assets.engine.selection import Family
from pip_assets.engine.tasks import CleanTables, Examined, SurveyTask, Validated
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId, parse_survey_id
from pip_assets.model.outcomes import Problem
from pip_assets.quality.geography_match import compare_geography, matches
from pip_assets.store.records import (
    Acquisition,
    Changes,
    CleanOutput,
    CleanReceipt,
    KnownGeography,
    Skip,
    Validation,
)

UNPROVEN = Skip("unknown_provenance", "Its outputs have no record, and --bootstrap-entities leaves it out.")


class DamageFound(Exception):
    """A task met a damaged artifact, so its survey starts over and rebuilds that first."""


class Examiner:
    """Its steps return None when the clean tables are current, a `Skip`, or what blocks later stages."""

    def __init__(self, planner: Planner, ledger: Ledger, store_path: str) -> None:
        self._planner = planner
        self._ledger = ledger
        self._store_path = store_path
        self._stages = planner.request.stages

    def examine(
        self, family: Family, survey: SurveyId, newest: SurveyId | None, held: Acquisition, may_restart: bool
    ) -> Steps[Skip | str | None]:
        planner, raw = self._planner, held.raw
        assert raw is not None
        validation = planner.validate(survey, held.entry.checksum, raw.sha256)
        validates = "validate" in self._stages and bool(validation.reasons)
        record = planner.state.validations.get(survey.text)
        status = record.status if record and record.raw == raw and not validates else None
        clean = (
            planner.clean(survey, raw.sha256, self._is_forced(family, survey))
            if planner.request.builds
            else None
        )
        cleans = (
            "clean" in self._stages
            and bool(clean and clean.reasons and not clean.problem and (validates or status))
            and not self.skip_for(family, survey, newest, status)
        )
        result = Examined()
        if validates or cleans:
            result = yield from self._work(survey, held, validates, cleans, may_restart)

        if isinstance(result.validated, Validated):
            status = result.validated.status
            self._ledger.end(
                validation, "succeeded", self._validated(family, validation, held, result.validated)
            )
        elif isinstance(result.validated, Problem):
            # A failure to validate is no classification, so it leaves no row.
            self._ledger.fail(
                validation, result.validated, Changes(validations={survey.text: None} if record else {})
            )
        elif "validate" in self._stages:
            self._ledger.end(validation, "cached")

        if clean is None:
            return None
        if skip := self.skip_for(family, survey, newest, status):
            return self.skip(survey, skip)
        if status is None:
            return self.block(survey, "validation failed" if validates else "its file has not been validated")
        return self._conclude(survey, clean, result.cleaned)

    def skip_for(
        self, family: Family, survey: SurveyId, newest: SurveyId | None, status: str | None
    ) -> Skip | None:
        if self._planner.lacks_provenance(family) and not family.may_bootstrap:
            return UNPROVEN
        return self._planner.not_admitted(survey, newest, status)

    def skip(self, survey: SurveyId, skip: Skip) -> Skip:
        if "clean" in self._stages:
            state = self._planner.state
            changes = Changes() if skip is UNPROVEN else retirement(state, survey, skip.reason)
            if state.skips.get(survey.text) != skip:
                changes.skips[survey.text] = skip
            self._ledger.end(
                Node("clean", survey.text, survey.text), "skipped", changes, skip.reason, skip.message
            )
        return skip

    def block(self, survey: SurveyId, cause: str) -> str:
        if "clean" in self._stages:
            node = Node("clean", survey.text, survey.text)
            self._ledger.end(node, "blocked", self._admitting(survey), "upstream_failed", blocked_by(cause))
        return cause

    def _is_forced(self, family: Family, survey: SurveyId) -> bool:
        return survey.text in family.forced and "clean" in self._stages

    def _work(
        self, survey: SurveyId, held: Acquisition, validates: bool, cleans: bool, may_restart: bool
    ) -> Steps[Examined]:
        project = self._planner.project
        frameworks = self._planner.frameworks(survey) if cleans else []
        assert held.raw is not None and not isinstance(frameworks, Problem)
        settings = project.settings
        share = settings.validation.max_missing_share if validates else None
        result = yield SurveyTask(
            self._store_path,
            survey,
            project.code,
            held.raw,
            settings.reader,
            share,
            frameworks,
            settings.admit_invalid,
            held.entry.is_dataset,
        )
        if isinstance(result, Examined):
            return result
        if result.damaged_path and may_restart and self._planner.catalog:
            self._planner.listing.note_damage(result.damaged_path)
            raise DamageFound
        return Examined(validated=result) if validates else Examined(cleaned=result)

    def _validated(self, family: Family, node: Node, held: Acquisition, result: Validated) -> Changes:
        assert held.raw is not None
        version = self._planner.state.pipeline_versions.get(node.survey_id, 0) + 1
        changes = Changes(pipeline_versions={node.survey_id: version})
        changes.validations[node.survey_id] = Validation(
            fingerprint=node.fingerprint,
            reasons=node.reasons,
            checksum=held.entry.checksum,
            raw=held.raw,
            raw_version_id=held.version_id,
            status=result.status,
            pipeline_version=version,
            findings=result.findings,
            geography=self._match_geography(family, node.survey_id, held.raw.sha256, result, changes),
        )
        return changes

    def _match_geography(
        self, family: Family, survey_id: str, raw_sha256: str, result: Validated, changes: Changes
    ) -> tuple[Finding, ...]:
        survey, known = parse_survey_id(survey_id), self._planner.state.geographies.get(family.name)
        if known and parse_survey_id(known.survey_id).version > survey.version:
            return tuple(compare_geography(survey, result.geography, None))
        # Validating the same file again must not make it its own predecessor.
        earlier = None
        if known and known.raw_sha256 == raw_sha256:
            earlier = known.earlier
        elif known:
            # A wrong delivery is no measure of the next one, unless that confirms it.
            was_wrong = not matches(survey, known.geography, known.earlier)
            is_confirmed = matches(survey, result.geography, known.geography)
            earlier = known.earlier if was_wrong and not is_confirmed else known.geography
        changes.geographies[family.name] = KnownGeography(survey_id, raw_sha256, result.geography, earlier)
        return tuple(compare_geography(survey, result.geography, earlier))

    def _conclude(self, survey: SurveyId, node: Node, cleaned: CleanTables | Problem | None) -> str | None:
        if "clean" not in self._stages:
            return "its clean table is not current" if node.reasons else None
        changes, cleaned = self._admitting(survey), node.problem or cleaned
        if isinstance(cleaned, Problem):
            self._ledger.fail(node, cleaned, changes)
            return "cleaning failed"
        if cleaned is None:
            self._ledger.end(node, "cached", changes)
            return None
        changes = changes or Changes()
        changes.update(tombstones(self._planner.state, survey, "output_removed", keeping=cleaned))
        outputs = {}
        for pip_id, (artifact, facts) in cleaned.items():
            self._planner.listing.note_written(artifact)
            outputs[pip_id] = CleanOutput(artifact, facts, self._first_release(survey, pip_id))
        changes.clean[survey.text] = CleanReceipt(
            fingerprint=node.fingerprint, reasons=node.reasons, outputs=outputs
        )
        self._ledger.end(node, "succeeded", changes)
        return None

    def _first_release(self, survey: SurveyId, pip_id: str) -> str:
        receipt = self._planner.state.clean.get(survey.text)
        earlier = receipt.outputs.get(pip_id) if receipt else None
        return earlier.first_release if earlier else self._planner.project.settings.release_name

    def _admitting(self, survey: SurveyId) -> Changes | None:
        return Changes(skips={survey.text: None}) if survey.text in self._planner.state.skips else None


def blocked_by(cause: str) -> str:
    return f"It was not built, because {cause}."
