"""Warns, at ingest, about a dataset's framework and prices."""

from collections.abc import Callable, Iterator

from pip_assets.auxiliary.tables import NO_PPP_TABLE, AuxiliaryTables
from pip_assets.config.dataset import Dataset
from pip_assets.config.document import Document
from pip_assets.model.errors import SurveyError, TableError
from pip_assets.model.findings import Finding, Severity
from pip_assets.model.ids import parse_survey_id
from pip_assets.stages.deflators import select_deflators, usable_versions


def price_warnings(
    dataset: Dataset, document: Document, read_tables: Callable[[], AuxiliaryTables]
) -> Iterator[Finding]:
    """The keys of the file that a table overrules, and anything that would stop `run` from deflating it."""
    survey = parse_survey_id(dataset.survey_id)
    try:
        tables = read_tables()
        tables.require_ppp_table(survey)
        own, used = dataset.framework, tables.frameworks(survey)[0]
        listed = used.welfare_type, used.survey_year, used.coverage
        if own and (own.welfare_type, own.decimal_year, own.coverage) != listed:
            message = (
                f"framework has no effect, because PFW lists the survey, with {used.welfare_type}, "
                f"survey year {used.survey_year:g} and {used.coverage} coverage."
            )
            yield document.finding("warning", "no_effect", ("framework",), message)
        for key, value in tables.values(survey, used).cpi.items():
            if dataset.cpi.get(int(year := key[:4]), value) != value:
                message = f"cpi.{year} has no effect, because the CPI table gives {value:g} for the survey."
                yield document.finding("warning", "no_effect", ("cpi", year), message)
        for framework in tables.frameworks(survey):
            areas = (framework.coverage,) if framework.coverage in ("rural", "urban") else ("rural", "urban")
            deflators = select_deflators(framework, tables.values(survey, framework), areas)
            usable_versions(deflators, areas, survey, framework.survey_year)
    except (SurveyError, TableError) as error:
        hint = " The dataset file can give it under `cpi`." if error.error_type == "missing_cpi" else ""
        severity: Severity = "note" if error.error_type == NO_PPP_TABLE else "warning"
        yield Finding(severity, error.error_type, f"`run` cannot deflate it yet. {error}{hint}")
