"""The clean stage: one survey file to one table per welfare measure."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pip_assets.model.arrays import Array
from pip_assets.model.auxiliary import Framework
from pip_assets.model.cleaning import CleanFacts
from pip_assets.model.columns import AnyTable, Columns, Maker, held
from pip_assets.model.ids import SurveyId
from pip_assets.stages.grouped import clean_grouped
from pip_assets.stages.kept_columns import WEIGHTS, known_names, spellings
from pip_assets.stages.microdata import clean_microdata, clean_order
from pip_assets.stages.numbers import read_numbers
from pip_assets.stages.source_table import SourceTable, rows


class Cleaned(NamedTuple):
    columns: Columns
    facts: CleanFacts

    @property
    def table(self) -> pa.Table:
        return self.columns.to_table()


def cleaning_columns(names: Sequence[str], survey: SurveyId, frameworks: Sequence[Framework]) -> list[str]:
    """The columns to read."""
    wanted = {name for found in spellings(names, survey, frameworks).values() for name in found}
    return [name for name in names if name in wanted]


def clean(
    table: AnyTable,
    survey: SurveyId,
    frameworks: Sequence[Framework],
    keep_all: bool = False,
    keep: Callable[[Array], Maker] = held,
) -> dict[str, Cleaned]:
    """Cleans a file into its outputs, by `pip_id`. They succeed or fail together.

    `keep_all` also keeps the columns that cleaning does not know. `keep` puts a finished column by.
    """
    clean_one = clean_grouped if survey.is_grouped else clean_microdata
    outputs = {}
    for framework in frameworks:
        source = _under_standard_names(table, survey, framework)
        if keep_all:
            known = cleaning_columns(table.column_names, survey, frameworks)
            source.further = tuple(name for name in table.column_names if name not in known)
            source.table = source.table.adding(Columns.of(table).select(source.further).makers)
        source.keep = keep
        _check_welfare(source, framework)
        _check_year(source, framework)
        outputs[survey.pip_id(framework.welfare_type)] = Cleaned(*clean_one(source, framework))
    return outputs


def clean_places(table: AnyTable, survey: SurveyId, framework: Framework) -> np.ndarray:
    """For each clean row of a microdata file, its place in `table`, which has the `ordering_columns`."""
    return clean_order(_under_standard_names(table, survey, framework), framework)


def ordering_columns(names: Sequence[str], framework: Framework) -> list[str]:
    return [name for name in names if name.lower() in (framework.welfare_column.lower(), *WEIGHTS)]


def _under_standard_names(table: AnyTable, survey: SurveyId, framework: Framework) -> SourceTable:
    source = SourceTable(Columns.of(table), survey)
    chosen = {}
    for name, found in spellings(table.column_names, survey, [framework]).items():
        if name not in found and len(found) > 1 and name in known_names(survey, [framework]):
            cause = f"the file has no {name}, and {' and '.join(found)} could each be it"
            raise source.error("ambiguous_column", cause, f"Rename one to {name}, then run again")
        chosen[name] = name if name in found else found[0]
        for spelling in found:
            if spelling != chosen[name]:
                message = f"{spelling} was not used, because the file has {chosen[name]}. Rename one of them."
                source.warn("column_case", spelling, message)
            elif spelling != name:
                source.warn("column_case", spelling, f"{spelling} was read as {name}. Rename it to {name}.")
    source.table = Columns(table.num_rows, {name: source.table.makers[own] for name, own in chosen.items()})
    return source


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
    wrong = unreadable + (int(np.count_nonzero(~np.isnan(years))) if years.dtype.kind == "f" else len(years))
    wrong -= sum(int(np.count_nonzero(years == year)) for year in accepted)
    if wrong:
        cause = f"year is not {' or '.join(map(str, accepted))} in {rows(wrong)}"
        raise source.error(
            "yr_wrng", cause, "Correct the column, the file's name or the price framework, then run again"
        )
