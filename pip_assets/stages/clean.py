"""The clean stage: one survey file to one table per welfare measure."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pip_assets.model.auxiliary import Framework
from pip_assets.model.cleaning import CleanFacts
from pip_assets.model.ids import SurveyId
from pip_assets.stages.grouped import clean_grouped
from pip_assets.stages.kept_columns import WEIGHTS, is_carried, known_names
from pip_assets.stages.microdata import clean_microdata
from pip_assets.stages.numbers import read_numbers
from pip_assets.stages.source_table import SourceTable, rows


class Cleaned(NamedTuple):
    table: pa.Table
    facts: CleanFacts


def cleaning_columns(names: Sequence[str], survey: SurveyId, frameworks: Sequence[Framework]) -> list[str]:
    """The columns to read. `Weight` is among them, so that cleaning can say why it was not used."""
    known = {name.lower() for name in known_names(survey, frameworks)}
    return [name for name in names if name.lower() in known or (is_carried(name) and not survey.is_grouped)]


def clean(table: pa.Table, survey: SurveyId, frameworks: Sequence[Framework]) -> dict[str, Cleaned]:
    """The outputs by `pip_id`. They succeed or fail together."""
    table = table.select(cleaning_columns(table.column_names, survey, frameworks))
    clean_one = clean_grouped if survey.is_grouped else clean_microdata
    outputs = {}
    for framework in frameworks:
        source = SourceTable(table, survey)
        _check_spelling(source, framework)
        _check_welfare(source, framework)
        _check_year(source, framework)
        outputs[survey.pip_id(framework.welfare_type)] = Cleaned(*clean_one(source, framework))
    return outputs


def _check_spelling(source: SourceTable, framework: Framework) -> None:
    absent = {name.lower(): name for name in known_names(source.survey, [framework]) if name not in source}
    for found in sorted(source.table.column_names):
        if (wanted := absent.get(found.lower())) is None:
            continue
        cause = f"the file has {found} but no {wanted}, and names are case-sensitive"
        if wanted == framework.welfare_column or (wanted in WEIGHTS and "weight" not in source):
            raise source.error("missing_column", cause, f"Rename it to {wanted}, then run again")
        source.warn("column_case", found, f"{found} was not used: {cause}. Rename it to {wanted}.")


def _check_welfare(source: SourceTable, framework: Framework) -> None:
    name = framework.welfare_column
    if name == "welfare" and name not in source:
        raise source.error("missing_column", "the file has no welfare column", "Add it, then run again")
    if name not in source:
        cause = f"the price framework takes {framework.welfare_type} from {name}, which the file lacks"
        raise source.error(
            "alt_welf_issue", cause, "Add the column or correct oth_welfare1_var, then run again"
        )
    if not len(source):
        raise source.error("no_rows", "the file has no rows", "Get the whole file, then run again")


def _check_year(source: SourceTable, framework: Framework) -> None:
    if "year" not in source:
        return
    # Some surveys ask about the year before, and fieldwork can span two years.
    spanned = {math.floor(framework.survey_year), math.ceil(framework.survey_year)}
    accepted = sorted({source.survey.surveyid_year, framework.reporting_year, *spanned})
    years, unreadable = read_numbers(source.column("year"))
    wrong = unreadable + int(np.count_nonzero(~np.isnan(years)))
    wrong -= sum(int(np.count_nonzero(years == year)) for year in accepted)
    if wrong:
        cause = f"year is not {' or '.join(map(str, accepted))} in {rows(wrong)}"
        raise source.error(
            "yr_wrng", cause, "Correct the column, the file's name or the price framework, then run again"
        )
