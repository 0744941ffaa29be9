"""Narrows a side's outputs to those that someone asked about."""

import re
from collections.abc import Collection, Iterable, Sequence

from pip_assets.engine.basis import Basis
from pip_assets.engine.request import Names, names
from pip_assets.engine.sides import Side
from pip_assets.model.errors import NotBuiltError, UsageError
from pip_assets.model.wording import did_you_mean

Years = int | str | Iterable[int | str] | None
_RENAMED_BY_CLEANING = {"urban": "area", "male": "gender", "sim": "imputation_id", "subnatid": "subnatid1"}
_NOT_CATEGORIES = re.compile(r"hhid|pid|(welf|weight).*|group_mean")


def choose(side: Side, surveys: Names = None, countries: Names = None, years: Years = None) -> list[Basis]:
    """`surveys` are pip_ids or survey_ids, and `years` reporting years or ranges such as 2010-2015."""
    bases = list(side.bases.values())
    if (wanted := names(surveys, "--surveys")) is not None:
        bases = list({basis.pip_id: basis for name in wanted for basis in _named(side, name)}.values())
    if (codes := country_codes(countries, [side])) is not None:
        bases = [basis for basis in bases if basis.survey.country_code in codes]
    if years is not None:
        spans = _spans(years)
        bases = [basis for basis in bases if any(basis.framework.reporting_year in span for span in spans)]
    return bases


def country_codes(countries: Names, sides: Sequence[Side]) -> tuple[str, ...] | None:
    if (typed := names(countries, "--countries")) is None:
        return None
    known = sorted({pip_id[:3] for side in sides for pip_id in (*side.bases, *side.absent)})
    codes = tuple(code.upper() for code in typed)
    if unknown := [code for code in codes if code not in known]:
        message = f"--countries: no output is from {', '.join(unknown)}.{did_you_mean(unknown[0], known)}"
        raise UsageError(message, "unknown_selector")
    return codes


def breakdown_column(typed: str, bases: Collection[Basis]) -> str:
    """The clean column that a name stands for, in any letter case or as the raw file has it."""
    known = {name.lower(): name for basis in bases for name in basis.columns}
    name = typed.strip().lower()
    name = name if name in known else _RENAMED_BY_CLEANING.get(name, name)
    if _NOT_CATEGORIES.fullmatch(name):
        raise UsageError(f"--by {typed} would list single records. Choose a column of categories, like area.")
    if bases and name not in known:
        usable = sorted(column for column in known.values() if not _NOT_CATEGORIES.fullmatch(column))
        hint = did_you_mean(name, usable) or f" They have {', '.join(usable[:40])}."
        raise UsageError(f"--by: none of these outputs has a column {typed}.{hint}")
    return known.get(name, name)


def _named(side: Side, typed: str) -> list[Basis]:
    name = typed.upper().removesuffix(".DTA")
    if found := [b for pip_id, b in side.bases.items() if name in (pip_id, b.survey_id.upper())]:
        return found
    if name in side.absent:
        raise NotBuiltError(f"{typed} has no current output. {side.absent[name]}")
    hint = did_you_mean(name, side.bases) or " `pip-assets inventory pip` lists them."
    raise UsageError(f"There is no output named {typed}.{hint}", "unknown_selector")


def _spans(years: Years) -> list[range]:
    items = years if isinstance(years, Iterable) and not isinstance(years, str) else [years]
    spans = []
    for text in names([str(item) for item in items], "--years") or ():
        match = re.fullmatch(r"([0-9]{4})(?:[-:]([0-9]{4}))?", text)
        if not match or (match[2] or match[1]) < match[1]:
            raise UsageError(f"--years: {text} is not a year such as 2018, or a range such as 2010-2018.")
        spans.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return spans
