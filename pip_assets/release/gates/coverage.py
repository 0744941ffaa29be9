"""The gates about which surveys a release holds: those expected, and those admitted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from pip_assets.estimates.provenance import preferred
from pip_assets.model.auxiliary import Framework
from pip_assets.model.decisions import Decision
from pip_assets.model.errors import ConfigError, SurveyError, TableError
from pip_assets.model.ids import WELFARE_MODULES, SurveyId, SurveyKey, parse_survey_id
from pip_assets.model.release_check import Expected, GateFinding
from pip_assets.release.gates.candidate import Candidate, data_of, found, pinning


class Coverage:
    def __init__(self, candidate: Candidate) -> None:
        project, state = candidate.project, candidate.state
        self._candidate = candidate
        self._built = preferred(candidate.snapshot.outputs.values())
        self._files: defaultdict[SurveyKey, list[str]] = defaultdict(list)
        failed = (failure.survey_id for failure in state.survey_failures().values())
        for survey_id in sorted({*state.inventory(project.settings.inventory), *failed, *project.datasets}):
            if (survey := parse_survey_id(survey_id)).module in WELFARE_MODULES:
                self._files[survey.key].append(survey_id)
        self._failures = {failure.survey_id: failure.message for failure in state.survey_failures().values()}
        self.selected = dict(sorted(self._selected().items()))
        self.expected = [each for key, rows in self.selected.items() for each in self._accounts(key, rows)]

    def findings(self) -> Iterator[GateFinding]:
        """One for each survey, whatever its number of welfare measures."""
        for row in self._candidate.project.auxiliary.unreadable_framework_rows():
            yield found("complete", "unreadable", f"pfw row {row.line}", row.message, row.key)
        unbuilt = {each.name: each for each in self.expected if each.status not in ("built", "withheld")}
        for name, each in unbuilt.items():
            key = SurveyKey(each.country_code, each.surveyid_year, each.survey_acronym)
            files, rows = self._files.get(key, []), self.selected[key]
            # A failure has its own finding under `current`, and needs no second waiver.
            if each.status != "failed":
                data = [self._candidate.checksum(f) for f in files], None if isinstance(rows, str) else rows
                yield found("complete", each.status, name, f"{name} is expected. {each.message}", data)
        if not self._built:
            message = "No output is built and admitted, so there is nothing to release. Run `pip-assets run`."
            yield found("complete", "empty", "release", message)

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


def admissible(candidate: Candidate) -> Iterator[GateFinding]:
    for each in candidate.withheld.values():
        message = f"{each.survey_id}: {each.message}"
        remedies = []
        if each.reason == "invalid":
            remedies = pinning(candidate.earlier_version(parse_survey_id(each.survey_id)))
            remedies.append(f'pip-assets decide {each.survey_id} admit --reason "..."')
        yield found("admissible", each.reason, each.survey_id, message, severity="warning", remedies=remedies)
    yield from _decisions(candidate)
    for survey_id, dataset in candidate.project.datasets.items():
        if survey_id not in candidate.withheld:
            yield from _blockers(candidate, survey_id, dataset.name)
    for pip_id in sorted({row.pip_id for row in candidate.estimates.rows if row.observations == 1}):
        message = f"{pip_id} has a reporting level with one record, which is too few for any figure."
        data = data_of(candidate.snapshot.outputs[pip_id], candidate.query.ppp_year)
        yield found("admissible", "single_record", pip_id, f"{message} Check the file.", data, key=pip_id)
    for pip_id, level in {
        (row.pip_id, row.reporting_level): None for row in candidate.estimates.rows if row.mean_ppp is None
    }:
        least = candidate.project.settings.estimates.min_households
        message = (
            f"{pip_id} has fewer than {least} households at the {level} level, so those figures are blank."
        )
        yield found("admissible", "few_households", pip_id, message, severity="warning", key=pip_id)


def _decisions(candidate: Candidate) -> Iterator[GateFinding]:
    included = {output.survey_id.upper(): output.survey for output in candidate.snapshot.outputs.values()}
    for each in candidate.decisions.all:
        name, said = each.survey_id, f"`{each.decision}` {each.signed}"
        if each.status == "unknown survey":
            # A misspelt embargo would let the real survey out, and a misspelt pin the wrong version.
            message = f"decisions.csv names {name}, which the source does not list ({said}). Correct the row."
            undo = [f"pip-assets decide {name} --undo"]
            is_expected = each.decision != "use" and candidate.state.retired.keys() & {
                f"{name}/{p}" for p in each.survey.possible_pip_ids()
            }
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


def _renamed_while_withheld(hold: Decision, included: Iterable[SurveyId]) -> Iterator[GateFinding]:
    """A withheld survey has left the source. Another of its country and year may be the same one."""
    held = hold.survey
    for other in included:
        if (other.country_code, other.surveyid_year) == (held.country_code, held.surveyid_year):
            message = f"{other} is in the release, and may be the withheld {held} under another name."
            yield _embargoed(hold, other, message)


def _embargoed(hold: Decision, other: SurveyId, message: str) -> GateFinding:
    until = f" --until {hold.until}" if hold.until else ""
    return found(
        "admissible",
        "embargoed",
        other.text,
        f"{message} Withhold it too, or waive this if the decision does not cover it.",
        (hold.survey_id, str(hold.until)),
        remedies=[f'pip-assets decide {other} withhold{until} --reason "..."'],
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
