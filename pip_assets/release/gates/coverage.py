"""The gates about which surveys a release holds: those expected, and those admitted."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.provenance import preferred
from pip_assets.model.auxiliary import Framework
from pip_assets.model.decisions import KINDS, Decision
from pip_assets.model.errors import ConfigError, SurveyError, TableError
from pip_assets.model.findings import Severity
from pip_assets.model.ids import WELFARE_MODULES, SurveyId, SurveyKey, is_survey_id, parse_survey_id
from pip_assets.model.release_check import Expected, GateFinding
from pip_assets.model.signing import is_placeholder
from pip_assets.model.wording import did_you_mean
from pip_assets.release.gates.candidate import Candidate, data_of, found
from pip_assets.release.gates.remedies import (
    admitting,
    building,
    deciding,
    for_bad_file,
    for_wrong_output,
    running,
)
from pip_assets.surveys.receipts import VALIDATIONS, held_in


class Coverage:
    def __init__(self, candidate: Candidate) -> None:
        project, state = candidate.project, candidate.state
        self._candidate = candidate
        self._built = preferred(candidate.snapshot.outputs.values())
        self._files: defaultdict[SurveyKey, list[str]] = defaultdict(list)
        failed = (failure.survey_id for failure in state.survey_failures().values())
        arriving = (node.survey_id for node in candidate.plan.nodes if node.survey_id)
        held = held_in(state, project.settings.inventory)
        for survey_id in sorted({*held, *failed, *arriving, *project.datasets}):
            if (survey := parse_survey_id(survey_id)).module in WELFARE_MODULES:
                self._files[survey.key].append(survey_id)
        self._failures = {failure.survey_id: failure.message for failure in state.survey_failures().values()}
        self.selected = dict(sorted(self._selected().items()))
        self.expected = [each for key, rows in self.selected.items() for each in self._accounts(key, rows)]

    def findings(self, renamed: Collection[str]) -> Iterator[GateFinding]:
        """One for each survey, whatever its number of welfare measures.

        The surveys in `renamed` lack a file, and block already under their old names.
        """
        for row in self._candidate.project.auxiliary.unreadable_framework_rows():
            yield found("complete", "unreadable", f"pfw row {row.line}", row.message, row.key)
        unbuilt = {each.name: each for each in self.expected if each.status not in ("built", "withheld")}
        for name, each in unbuilt.items():
            key = SurveyKey(each.country_code, each.surveyid_year, each.survey_acronym)
            files, rows = self._files.get(key, []), self.selected[key]
            # A failure has its own finding under `current`, and needs no second waiver.
            if each.status != "failed":
                data = [self._candidate.checksum(f) for f in files], None if isinstance(rows, str) else rows
                message = f"{name} is expected. {each.message}"
                remedies = next(filter(None, (building(self._candidate, f) for f in files)), [])
                severity: Severity = "error"
                if name in renamed:
                    severity, message = "warning", f"{name} has no file. It replaces a survey that is gone."
                yield found("complete", each.status, name, message, data, severity, remedies=remedies)
        if not self._built:
            message = "No output is built and admitted, so there is nothing to release."
            if not (remedies := _filling(self._candidate)):
                message += " Add a survey, or mend those that the other findings name."
            yield found("complete", "empty", "release", message, remedies=remedies)

    def _selected(self) -> dict[SurveyKey, list[Framework] | str]:
        """A message stands for a row that cannot be read."""
        selected = dict(self._candidate.project.auxiliary.selected_surveys())
        for survey in map(parse_survey_id, self._candidate.project.datasets):
            try:
                selected[survey.key] = self._candidate.project.auxiliary.frameworks(survey)
            except SurveyError as error:
                selected[survey.key] = str(error)
        return {key: rows for key, rows in selected.items() if rows}

    def _accounts(self, key: SurveyKey, rows: list[Framework] | str) -> Iterator[Expected]:
        candidate, files = self._candidate, self._files.get(key, [])
        failures = [self._failures[f] for f in files if f in self._failures and not candidate.is_out(f)]
        held = [candidate.withheld[f].message for f in files if f in candidate.withheld]
        for framework in [None] if isinstance(rows, str) else rows:
            kind, year = (framework.welfare_type, framework.reporting_year) if framework else (None, None)
            account = partial(Expected, key.country_code, key.surveyid_year, key.survey_acronym, kind, year)
            if framework and (output := self._built.get((key, framework.welfare_type))):
                yield account("built", output.pip_id)
            elif failures:
                yield account("failed", message=failures[0])
            elif held:
                yield account("withheld", message=held[0])
            elif isinstance(rows, str):
                yield account("unreadable", message=rows)
            elif files:
                skips = [candidate.state.skips[f].message for f in files if f in candidate.state.skips]
                why = skips[-1] if skips else "`pip-assets run` builds it."
                yield account("not_built", message=f"{files[-1]} is not built. {why}")
            else:
                yield account("missing", message="The source has no file of it. Add one, or waive this.")


def _filling(candidate: Candidate) -> list[str]:
    """What would give an empty release an output. An embargo is not ours to lift."""
    if any(name not in candidate.withheld for name in candidate.buildable if is_survey_id(name)):
        return running(candidate)
    invalid = (each for each in candidate.withheld.values() if each.reason == "invalid" and each.pip_ids)
    return next(filter(None, (_for_invalid(candidate, each.survey_id) for each in invalid)), [])


def _for_invalid(candidate: Candidate, survey_id: str) -> list[str]:
    return [*for_bad_file(candidate, parse_survey_id(survey_id)), *admitting(candidate, survey_id)]


def admissible(candidate: Candidate) -> Iterator[GateFinding]:
    for each in candidate.withheld.values():
        message = f"{each.survey_id}: {each.message}"
        remedies = _for_invalid(candidate, each.survey_id) if each.reason == "invalid" else []
        yield found("admissible", each.reason, each.survey_id, message, severity="warning", remedies=remedies)
    yield from _decisions(candidate)
    yield from _unsigned(candidate)
    for survey_id, dataset in candidate.project.datasets.items():
        if survey_id not in candidate.withheld:
            for finding in _blockers(candidate, survey_id, dataset.name):
                yield replace(finding, remedies=tuple(deciding(survey_id, "withhold")))
    for pip_id in sorted({row.pip_id for row in candidate.estimates.rows if row.observations == 1}):
        message = f"{pip_id} has a reporting level with one record, which is too few for any figure."
        output, message = candidate.snapshot.outputs[pip_id], f"{message} Check the file."
        data, remedies = data_of(output, candidate.query.ppp_year), for_wrong_output(candidate, output)
        yield found("admissible", "single_record", pip_id, message, data, key=pip_id, remedies=remedies)
    yield from _blank_levels(candidate)


def _blank_levels(candidate: Candidate) -> Iterator[GateFinding]:
    policy, dominated = Policy(candidate.query.min_households), dict[str, str]()
    for row in candidate.estimates.rows:
        if (
            row.exposure
            and not policy.are_too_few(row.households)
            and policy.is_exposed(row.exposure.everyone)
        ):
            dominated.setdefault(row.pip_id, row.reporting_level)
    for pip_id, level in dominated.items():
        message = (
            f"{pip_id}: one household has most of the people or welfare at the {level} level. Look for a "
            "code or a slip among the amounts and weights. If it is right, the survey's means will be blank."
        )
        output = candidate.snapshot.outputs[pip_id]
        data, remedies = data_of(output, candidate.query.ppp_year), for_wrong_output(candidate, output)
        yield found("admissible", "dominant_household", pip_id, message, data, key=pip_id, remedies=remedies)
    blank = {
        (row.pip_id, row.reporting_level): row.note for row in candidate.published if row.headcount is None
    }
    for (pip_id, level), why in blank.items():
        if why and candidate.snapshot.outputs[pip_id].has_households:
            message = f"{pip_id}, {level}: {why}"
            yield found("admissible", "few_households", pip_id, message, severity="warning", key=pip_id)


def _decisions(candidate: Candidate) -> Iterator[GateFinding]:
    included = {output.survey_id.upper(): output.survey for output in candidate.snapshot.outputs.values()}
    for each in candidate.decisions.all:
        name, said = each.survey_id, f"`{each.decision}` {each.signed}"
        if each.status == "unknown survey":
            # A misspelt embargo would let the real survey out, and a misspelt pin the wrong version.
            message = f"decisions.csv names {name}, which the source does not list ({said}). Correct the row."
            undo = [f"pip-assets decide {name} {each.decision} --undo"]
            is_expected = each.decision != "use" and candidate.state.retired.keys() & {
                f"{name}/{p}" for p in each.survey.possible_pip_ids()
            }
            message += "" if is_expected else did_you_mean(name, included)
            yield found(
                "admissible",
                "unknown_survey",
                name,
                message,
                said,
                "warning" if is_expected else "error",
                remedies=undo,
            )
            if is_expected and each.decision == "withhold":
                yield from _renamed_while_withheld(each, included.values())
        elif each.status != "in force":
            why = "its file has changed" if each.status == "lapsed" else "its date has passed"
            message = f"The decision about {name} no longer holds, as {why} ({said})."
            yield found("admissible", f"decision_{each.status}", name, message, severity="warning")
        elif each.decision == "withhold":
            for other in (
                other
                for other in included.values()
                if other.key == each.survey.key and other.module != each.survey.module
            ):
                message = f"{other} is in the release, though {name}, another module of it, is withheld."
                if each.until:
                    yield _embargoed(each, other, message)
                else:
                    yield found("admissible", "other_module", other.text, message, severity="warning")
        elif name in included:
            yield found("admissible", each.decision, name, str(each), severity="warning")


def _unsigned(candidate: Candidate) -> Iterator[GateFinding]:
    """Such a row stays in force, so that a slip never lifts an embargo."""
    for each in candidate.decisions.all:
        is_unsigned = any(map(is_placeholder, (each.reason, each.author)))
        if is_unsigned and each.decision in KINDS and each.status == "in force":
            message = (
                f"decisions.csv has a placeholder for the reason or author of `{each.decision}` "
                f"{each.survey_id}. Write your own words there."
            )
            remedies = deciding(each.survey_id, each.decision, *_until(each))
            validation = VALIDATIONS.of(candidate.state).get(each.survey_id)
            if each.decision == "admit" and validation and validation.facts.status != "invalid":
                remedies = [f"pip-assets decide {each.survey_id} admit --undo"]
            subject = f"{each.survey_id} {each.decision}"
            yield found("admissible", "unsigned_decision", subject, message, remedies=remedies)


def _until(decision: Decision) -> list[str]:
    return [f"--until {decision.until}"] if decision.until else []


def _renamed_while_withheld(hold: Decision, included: Iterable[SurveyId]) -> Iterator[GateFinding]:
    """A withheld survey has left the source. Another of its country and year may be the same one."""
    held = hold.survey
    for other in included:
        if (other.country_code, other.surveyid_year) == (held.country_code, held.surveyid_year):
            message = f"{other} is in the release, and may be the withheld {held} under another name."
            yield _embargoed(hold, other, message)


def _embargoed(hold: Decision, other: SurveyId, message: str) -> GateFinding:
    return found(
        "admissible",
        "embargoed",
        other.text,
        f"{message} Withhold it too, or waive this if the decision does not cover it.",
        (hold.survey_id, str(hold.until)),
        remedies=deciding(other, "withhold", *_until(hold)),
    )


def _blockers(candidate: Candidate, survey_id: str, dataset: str) -> Iterator[GateFinding]:
    from pip_assets.ingest.questions.question_file import open_blockers

    checksum = candidate.checksum(survey_id)
    try:
        blockers = open_blockers(candidate.project.root, dataset)
        yield from _unvalidated(candidate, dataset, checksum, {row["id"].casefold() for row in blockers})
        for row in blockers:
            message = (
                f"Dataset {dataset} has an open blocker, {row['id']}: {row['label'].rstrip('.')}. "
                "Record its answer, or set in_release: false."
            )
            data = checksum, row["label"].split(), row["context"].split()
            yield found("admissible", "open_blocker", f"{dataset} {row['id']}", message, data)
    except TableError as error:
        yield found("admissible", "questions_unread", dataset, str(error), checksum)


def _unvalidated(
    candidate: Candidate, dataset: str, checksum: object, asked: set[str]
) -> Iterator[GateFinding]:
    """Errors that are no blockers yet, since `dataset validate` has not seen this delivery."""
    from pip_assets.ingest.validation.validate import unaccepted_errors

    project = candidate.project
    try:
        errors = unaccepted_errors(
            project.root, dataset, max_missing_share=project.settings.validation.max_missing_share
        )
    except (SurveyError, ConfigError):  # The gate `current` has that.
        return
    for question, error in errors.items():
        if question not in asked:
            message = (
                f"Dataset {dataset}: {error.message} `pip-assets dataset validate` makes a question of it."
            )
            yield found(
                "admissible", "dataset_invalid", f"{dataset} {question}", message, (checksum, error.count)
            )
