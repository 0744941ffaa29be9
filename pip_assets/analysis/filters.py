"""Selects a snapshot's outputs by name, country and year."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from pip_assets.analysis.countries import countries_in
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.estimates.provenance import Provenance
from pip_assets.model.errors import NotBuiltError, UsageError
from pip_assets.model.regions import chosen_countries, regions_of
from pip_assets.model.wording import did_you_mean, years_in_words
from pip_assets.surveys.request import Names, names

Years = int | str | Iterable[int | str] | None
_RENAMED_BY_CLEANING = {"urban": "area", "male": "gender", "sim": "imputation_id", "subnatid": "subnatid1"}
_NOT_CATEGORIES = re.compile(r"hhid|pid|(welf|weight).*|group_mean")


def choose(
    snapshot: Snapshot,
    surveys: Names = None,
    countries: Names = None,
    years: Years = None,
    undeflated: Mapping[str, Provenance] | None = None,
) -> list[Provenance]:
    """`surveys` are pip_ids or survey_ids, and `years` reporting years or ranges such as 2010-2015.

    `undeflated` are further outputs to choose from.
    """
    offered = {**snapshot.outputs, **(undeflated or {})}
    outputs = list(offered.values())
    if (wanted := names(surveys, "--surveys")) is not None:
        outputs = list(
            {output.pip_id: output for name in wanted for output in _named(snapshot, offered, name)}.values()
        )
    if (codes := country_codes(countries, [snapshot])) is not None:
        outputs = [output for output in outputs if output.survey.country_code in codes]
    if years is not None:
        spans = year_spans(years)
        outputs = [
            output for output in outputs if any(output.framework.reporting_year in span for span in spans)
        ]
    return outputs


def no_such_year(outputs: Iterable[Provenance]) -> str:
    known = years_in_words({output.framework.reporting_year for output in outputs})
    return f"--years matches no output. These are of {known}."


def country_codes(
    countries: Names, snapshots: Sequence[Snapshot], *, with_modelled: bool = False
) -> tuple[str, ...] | None:
    if (typed := names(countries, "--countries")) is None:
        return None
    known = {pip_id[:3] for snapshot in snapshots for pip_id in (*snapshot.outputs, *snapshot.absent)}
    if with_modelled:  # Such an economy has no output.
        worlds = [snapshot.world for snapshot in snapshots if snapshot.world]
        known |= {code for world in worlds for code, country in world.countries.items() if country.rows}
    return chosen_countries(typed, known, lambda: regions_of(countries_in(snapshots)), "no output is from {}")


def breakdown_column(typed: str, outputs: Collection[Provenance], has_datasets: bool = False) -> str:
    """The clean column that a name stands for, in any letter case or as the raw file has it.

    With `has_datasets` any other name is let through, as a delivery may have it.
    """
    known = {name.lower(): name for output in outputs for name in output.columns}
    name = typed.strip().lower()
    name = name if name in known else _RENAMED_BY_CLEANING.get(name, name)
    if _NOT_CATEGORIES.fullmatch(name):
        raise UsageError(f"--by {typed} would list single records. Choose a column of categories, like area.")
    if outputs and name not in known and not has_datasets:
        usable = sorted(column for column in known.values() if not _NOT_CATEGORIES.fullmatch(column))
        hint = did_you_mean(name, usable) or f" They have {', '.join(usable[:40])}."
        raise UsageError(f"--by: none of these outputs has a column {typed}.{hint}")
    return known.get(name, typed.strip().lower())


def _named(snapshot: Snapshot, offered: Mapping[str, Provenance], typed: str) -> list[Provenance]:
    name = typed.upper().removesuffix(".DTA")
    if found := [b for pip_id, b in offered.items() if name in (pip_id, b.survey_id.upper())]:
        return found
    if name in snapshot.absent:
        raise NotBuiltError(f"{typed} has no current output. {snapshot.absent[name]}")
    hint = did_you_mean(name, offered) or " `pip-assets inventory pip` lists them."
    raise UsageError(f"There is no output named {typed}.{hint}", "unknown_selector")


def year_spans(years: Years) -> list[range]:
    items = years if isinstance(years, Iterable) and not isinstance(years, str) else [years]
    spans = []
    for text in names([str(item) for item in items], "--years") or ():
        match = re.fullmatch(r"([0-9]{4})(?:[-:]([0-9]{4}))?", text)
        if not match or (match[2] or match[1]) < match[1]:
            raise UsageError(f"--years: {text} is not a year such as 2018, or a range such as 2010-2018.")
        spans.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return spans
