"""Chooses the columns of a file that cleaning reads, and their order in its output."""

import re
from collections.abc import Mapping, Sequence

from pip_assets.model.auxiliary import Framework
from pip_assets.model.columns import Columns, Maker
from pip_assets.model.ids import SurveyId
from pip_assets.stages.recode import RECODE_SOURCES

WEIGHTS = ("weight", "weight_p", "weight_h")
IMPUTATION_IDS = ("imputation_id", "sim")

_ALWAYS = frozenset({"welfare", "weight", "year", "urban", "area"})
_MICRODATA = _ALWAYS | RECODE_SOURCES | {*WEIGHTS, *IMPUTATION_IDS, "hhid", "pid"}
_GROUPED = _ALWAYS | {"gd_type"}
_PREFIXES = ("welf", "weight", "subnatid", "edu")
# A survey's own deflated welfare is dropped, as it could be mistaken for the deflate stage's.
_DEFLATED = re.compile(r"welfare_lcu|welfare_ppp(_.*)?")
_LEADING = ("welfare", "weight", "area", "educy", "educat4", "educat5", "literacy", "school", "age", "gender")


def known_names(survey: SurveyId, frameworks: Sequence[Framework]) -> frozenset[str]:
    """The columns that cleaning interprets."""
    welfare = {framework.welfare_column for framework in frameworks}
    return (_GROUPED if survey.is_grouped else _MICRODATA) | welfare


def spellings(
    names: Sequence[str], survey: SurveyId, frameworks: Sequence[Framework]
) -> dict[str, list[str]]:
    """Each column that cleaning reads, with the names that spell it in any letter case."""
    known = {name.lower(): name for name in known_names(survey, frameworks)}
    found: dict[str, list[str]] = {}
    for name in sorted(names):
        lower = name.lower()
        if lower in known or (is_carried(lower) and not survey.is_grouped):
            found.setdefault(known.get(lower, lower), []).append(name)
    return found


def is_carried(name: str) -> bool:
    """Whether a microdata column that cleaning does not interpret is passed on as it is."""
    return name.startswith(_PREFIXES) and not _DEFLATED.fullmatch(name)


def shift_subnational(columns: Mapping[str, Maker]) -> dict[str, Maker]:
    """A plain `subnatid` is the top level, so it becomes `subnatid1` and the others move down."""

    def shifted(name: str) -> str:
        match = re.fullmatch(r"subnatid([1-9][0-9]*)?", name)
        return f"subnatid{int(match[1] or 0) + 1}" if match and "subnatid" in columns else name

    return {shifted(name): column for name, column in columns.items()}


def in_output_order(columns: Columns) -> Columns:
    """A table with the leading columns first and the rest by name, whatever their order in the file."""
    names = set(columns.column_names)
    return columns.select([name for name in _LEADING if name in names] + sorted(names - set(_LEADING)))
