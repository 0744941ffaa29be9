"""Ingests one dataset: a run of the acquire stage that leaves the other source alone."""

from collections.abc import Callable

from msgspec import Struct

from pip_assets.config.dataset import dataset_file
from pip_assets.ingest.harmonise.harmonise import Facts
from pip_assets.ingest.source.prices import price_warnings
from pip_assets.model.errors import StillCopyingError, StoreError, SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.outcomes import RunResult
from pip_assets.sources.combined import RecordedSource
from pip_assets.surveys.project import Project
from pip_assets.surveys.request import Request


class Ingested(Struct, frozen=True):
    dataset: str
    survey_id: str
    changed: bool  # False when the store held this delivery under this crosswalk already.
    facts: Facts
    findings: list[Finding]  # Those of `facts`, of the dataset file, and about its prices.


def ingest(project: Project, name: str, run: Callable[[Project, Request], RunResult]) -> Ingested:
    dataset_file(project.root, name)
    assert project.dataset_files is not None
    checked = next(each for each in project.dataset_files.checked if each.name == name)
    source = project.dataset_source
    if checked.dataset is None:
        source.record_failure(name, checked.errors)
    dataset, _ = checked.require()
    project.source = project.with_datasets(RecordedSource())
    source.refuse_if_listed(dataset.survey_id, project.held_entries())
    result = run(project, Request(("acquire",), surveys=(dataset.survey_id,), workers=0))
    for failure in result.failures:
        raise (SurveyError if failure.survey_id else StoreError)(failure.condition_msg, failure.error_type)
    node = next(node for node in result.nodes if node.survey_id == dataset.survey_id)
    if node.end == "skipped":
        raise StillCopyingError(node.message)
    if node.end == "cached":
        source.harmonised(dataset.survey_id)  # For its counts, and to record the step.
    own = [finding for finding in result.warnings if finding.file == checked.document.name]
    about_prices = price_warnings(dataset, checked.document, project.read_auxiliary)
    findings = list(dict.fromkeys([*own, *project.notices, *about_prices]))
    return Ingested(name, dataset.survey_id, node.end == "succeeded", source.facts[name], findings)
