"""Ingests one dataset: a run of the acquire stage that leaves the other source alone."""

from collections.abc import Callable

from msgspec import Struct

from pip_assets.config.dataset import dataset_file
from pip_assets.engine.dataset_tables import TablesWithDatasets
from pip_assets.engine.planning.request import Request
from pip_assets.engine.project import Project
from pip_assets.ingest.harmonise import Facts
from pip_assets.ingest.ingest_record import record_failure
from pip_assets.model.errors import ConfigError, StillCopyingError, StoreError, SurveyError, TableError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.outcomes import RunResult
from pip_assets.stages.deflators import select_deflators, usable_versions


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
    if (dataset := checked.dataset) is None:
        record_failure(project.root, name, checked.errors)
        raise ConfigError(checked.errors, "bad_dataset_file")
    source = project.source = project.dataset_source(None)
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
    findings = list(dict.fromkeys([*own, *project.notices, *_about_prices(project, dataset.survey_id)]))
    return Ingested(name, dataset.survey_id, node.end == "succeeded", source.facts[name], findings)


def _about_prices(project: Project, survey_id: str) -> list[Finding]:
    """What would stop the survey later in `run`, said while the dataset file is at hand."""
    survey = parse_survey_id(survey_id)
    findings: list[Finding] = []
    try:
        tables = project.auxiliary
        assert isinstance(tables, TablesWithDatasets)
        findings += tables.overruled(survey)
        for framework in tables.frameworks(survey):
            areas = (framework.coverage,) if framework.coverage in ("rural", "urban") else ("rural", "urban")
            deflators = select_deflators(framework, tables.values(survey, framework), areas)
            usable_versions(deflators, areas, survey, framework.survey_year)
    except (SurveyError, TableError) as error:
        hint = " The dataset file can give it under `cpi`." if error.error_type == "missing_cpi" else ""
        findings.append(Finding("warning", error.error_type, f"`run` cannot deflate it yet. {error}{hint}"))
    return findings
