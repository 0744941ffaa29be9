"""`dataset validate`: checks a dataset's current delivery, and proposes a question for each fault."""

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct, structs

from pip_assets.config.dataset import Dataset, delivery_path
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.stata.read import open_stata
from pip_assets.formats.stata.write import write_stata
from pip_assets.ingest.dataset_file.checks import checked_dataset
from pip_assets.ingest.dictionary import Dictionary, share_staged_fields
from pip_assets.ingest.doubts.doubt import OPEN_QUESTION, Doubt
from pip_assets.ingest.harmonise.harmonise import Harmonised, examine, harmonise
from pip_assets.ingest.paths import dataset_folder
from pip_assets.ingest.questions.answers import answered_keys, decided_keys, question_of
from pip_assets.ingest.questions.question_file import (
    open_blockers,
    question_id,
    raise_questions,
    read_questions,
    settle_questions,
)
from pip_assets.ingest.registry import Registry
from pip_assets.ingest.tracker import record_stage
from pip_assets.ingest.validation.column_checks import check_columns
from pip_assets.ingest.validation.findings import check_result, question_for, topic
from pip_assets.ingest.validation.table_checks import check_tables
from pip_assets.model.findings import WORST_FIRST, Finding
from pip_assets.model.ids import parse_survey_id
from pip_assets.quality.validation.validate import validate, validation_columns

_REPORT = Registry(("severity", "code", "key", "count", "description", "message", "question"), ("severity",))


class DatasetValidation(Struct, frozen=True):
    dataset: str
    valid: bool  # No finding is an error.
    findings: list[Finding]
    report: Path
    new_questions: list[str]
    shared_fields: list[str]  # Those that joined the shared dictionary just now.


def validate_dataset(root: Path, name: str, *, max_missing_share: float) -> DatasetValidation:
    dataset, dictionary = checked_dataset(root, name).require()
    try:
        result = examine(root, dataset, dictionary)
        findings, doubts = _checks(root, dataset, dictionary, result, max_missing_share), result.doubts
        as_survey = list(_as_survey(dataset, result, max_missing_share))
    except DeliveryError as error:
        if error.error_type == "missing_delivery":  # Nothing that the provider could answer.
            record_stage(root, name, "validate", failed=True, detail="The delivery is not there")
            raise
        findings = [Finding("error", "unreadable", _without_folders(str(error), root, dataset))]
        as_survey, doubts = [], []
    findings += _against_answers(root, dataset)
    unfixed = [finding for finding in findings if finding.severity in ("error", "warning")]
    settle_questions(root, name, decided_keys(dataset))
    # A check that could not run has not found its fault to be gone.
    is_complete = not any(finding.code == "unreadable" for finding in findings)
    questions = [*map(question_of, doubts), *map(question_for, unfixed)]
    new = raise_questions(root, name, "validate", questions, close_others=is_complete)
    ids = {finding: question_id(name, topic(finding)) for finding in unfixed}
    accepted = _accepted_ids(root, name)
    judged = [_as_finding(name, doubt) for doubt in doubts] + [
        (_accepted(each, ids[each]) if ids.get(each) in accepted else each, ids.get(each, ""))
        for each in findings
    ]
    reported = {id for finding, id in judged if finding.severity == "error"}
    judged += [*_blockers(root, name, reported), *((finding, "") for finding in as_survey)]
    judged.sort(key=lambda pair: WORST_FIRST.index(pair[0].severity))
    findings = [finding for finding, _ in judged]
    report = _write_report(root, name, judged)
    errors, warnings = (sum(finding.severity == kind for finding in findings) for kind in WORST_FIRST[:2])
    shared = share_staged_fields(root, dataset)
    record_stage(root, name, "validate", failed=errors > 0, detail=f"errors: {errors}, warnings: {warnings}")
    return DatasetValidation(name, not errors, findings, report, new, shared)


def unaccepted_errors(root: Path, name: str, *, max_missing_share: float) -> dict[str, Finding]:
    """The errors that validating would find and nobody has accepted, by question id. Writes nothing."""
    dataset, dictionary = checked_dataset(root, name).require()
    findings = _checks(root, dataset, dictionary, harmonise(root, dataset, dictionary), max_missing_share)
    errors = {question_id(name, topic(each)): each for each in findings if each.severity == "error"}
    accepted = _accepted_ids(root, name)
    return {id: finding for id, finding in errors.items() if id not in accepted}


def _checks(
    root: Path, dataset: Dataset, dictionary: Dictionary, result: Harmonised, max_missing_share: float
) -> list[Finding]:
    of_tables = check_tables(root, dataset, result)
    return [*of_tables, *check_columns(dataset, result, dictionary, max_missing_share)]


def _as_survey(dataset: Dataset, result: Harmonised, max_missing_share: float) -> Iterator[Finding]:
    """The errors for which `run` classifies the ingested file as invalid. No answer or rule lifts them."""
    survey, table = parse_survey_id(dataset.survey_id), result.table
    write_stata(table.select(validation_columns(table.column_names, survey.module)), file := io.BytesIO())
    for finding in validate(open_stata(file.getvalue(), survey.text).to_table(), survey, max_missing_share):
        if finding.severity == "error":
            message = f"A release would withhold it as an invalid {survey.module} file. {finding.message}"
            yield structs.replace(finding, code="invalid_survey", message=message)


def _as_finding(name: str, doubt: Doubt) -> tuple[Finding, str]:
    """Only the dataset file settles a doubt, so marking its question wontfix accepts nothing."""
    finding = Finding("error" if doubt.stops else "warning", OPEN_QUESTION, doubt.in_lines(), key=doubt.key)
    return finding, question_id(name, question_of(doubt).topic)


def _accepted_ids(root: Path, name: str) -> set[str]:
    return {row["id"].casefold() for row in read_questions(root, name) if row["status"] == "wontfix"}


def _without_folders(message: str, root: Path, dataset: Dataset) -> str:
    """Takes our folders' paths out of a message that the provider will see."""
    for path in dataset.paths:
        message = message.replace(f"{delivery_path(root, path).parent}{os.sep}", "")
    return message


def _against_answers(root: Path, dataset: Dataset) -> Iterator[Finding]:
    decided = decided_keys(dataset)
    for key, answer in answered_keys(root, dataset.dataset_name, ()).items():
        if key in decided and (dataset.weight or key != "weight.per"):
            message = f"The answer about {key} was {answer}, but the dataset file says {decided[key]}."
            differs = int(answer != decided[key])
            yield check_result("answer_disagrees", key, f"{key} is as answered", differs, message)


def _accepted(finding: Finding, id: str) -> Finding:
    if finding.code == "unreadable":
        return finding
    return structs.replace(finding, severity="note", message=f"{finding.message} Accepted: {id} is wontfix.")


def _blockers(root: Path, name: str, reported: set[str]) -> Iterator[tuple[Finding, str]]:
    """An error for each open blocker, other than those `reported` as findings already."""
    description, blockers = "No blocker is open", open_blockers(root, name)
    if not blockers:
        yield Finding("success", "open_blocker", description=description), ""
    for row in blockers:
        if (id := row["id"]).casefold() not in reported:
            message = f"The blocker {id} is not answered: {row['label']}"
            yield Finding("error", "open_blocker", message, description, key=id), id


def _write_report(root: Path, name: str, judged: Sequence[tuple[Finding, str]]) -> Path:
    path = dataset_folder(root, name) / "findings.csv"
    rows = [{**structs.asdict(finding), "question": id} for finding, id in judged]
    _REPORT.write(path, ({c: "" if row[c] is None else str(row[c]) for c in _REPORT.columns} for row in rows))
    return path
