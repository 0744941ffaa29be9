"""The columns of a release's records. Every file has them all, in one type, so they read as one dataset."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.stated_design import STATEMENT, described_column
from pip_assets.ingest.fields import STANDARD_FIELDS, Field
from pip_assets.ingest.source.dataset_files import DatasetSurvey
from pip_assets.model.cleaning import EQUIVALENT_SIZE, OWN_WELFARE
from pip_assets.release.frozen.manifest import PARTITIONS
from pip_assets.stages.deflators import base_year_of
from pip_assets.stages.recode_spec import FLAGS, GROUPS, LABELS, QUANTILES, RANGES

Kind = Literal["double", "int8", "string"]  # As Arrow names them.


class Column(NamedTuple):
    kind: Kind
    description: str
    labels: Mapping[int | float | str, str] = {}  # For a dataset's own codes, which the store holds.
    codes: Mapping[int, str] = {}  # The numbers that stand for its categories in a Stata file.
    label: str = ""  # For Stata, where the description is over its 80 characters.


_ALWAYS = {
    "pip_id": Column("string", "The output: a survey, a welfare type and a module"),
    "welfare_ppp": Column("double", "Welfare in the release's PPP dollars, per person per day"),
    "welfare_lcu": Column("double", "Welfare in local currency, per person per day"),
    "weight": Column(
        "double",
        "The survey's weight, or a group's share of its area's people, times pop_fact where there is one. "
        "With pop_fact, each area's weights add up to its population, in each draw if imputed. Without, "
        "they are not rescaled and need not add up to the population",
        label="Survey weight (persons) or a group's share, rescaled by pop_fact if there is one",
    ),
    "area": Column("string", "Urban, rural, or national", codes=LABELS["area"], label="Urban or rural area"),
    "imputation_id": Column("string", "Draw of an imputed survey"),
    "welfare": Column(
        "double", "Clean welfare (local currency per person per day); for a group, its Lorenz L"
    ),
}
_STANDARD = {field.name: field for field in STANDARD_FIELDS}
_VARIANTS = {"educat": ", in {} levels", "industrycat": ", in {} groups"}


def _described(field: Field) -> str:
    return (field.description or field.name) + (f" ({field.unit})" if field.unit else "")


def _category(name: str) -> Column:
    """Its name tells one variant from another, as in industrycat4_2_year."""
    stem, *endings = name.split("_")
    text = _STANDARD[name].description + _VARIANTS.get(stem.rstrip("0123456789"), "").format(
        len(LABELS[name])
    )
    text += ", second job" * ("2" in endings) + ", over the last 12 months" * ("year" in endings)
    return Column("string", text, codes=LABELS[name])


def _ranked(description: str, names: Iterable[str]) -> Column:
    return Column("string", description, codes=dict(enumerate(names, 1)))


def _flag(origin: str, chosen: Sequence[int]) -> Column:
    if origin not in LABELS:
        return Column("int8", f"1 if {origin} is {chosen[0]} to {chosen[-1]}, else 0")
    names, codes = " or ".join(LABELS[origin][code] for code in chosen), " or ".join(map(str, chosen))
    label = f"1 if {origin} is {codes}, else 0" if len(chosen) > 2 else ""
    return Column("int8", f"1 if {origin} is {names}, else 0", label=label)


_IF_HELD = {
    "pop_fact": Column("double", "The factor that scaled weight to its area's population"),
    OWN_WELFARE: Column("double", "Welfare by the office's own rules, in local currency per year"),
    EQUIVALENT_SIZE: Column("double", "The household's number of equivalent adults"),
    "lorenz_p": Column("double", "A group's cumulative share of people, from 0 to 1"),
    "lorenz_l": Column("double", "A group's cumulative share of welfare, from 0 to 1"),
    "group_mean": Column("double", "A group's mean, in the units that the file gave it"),
    **{name: Column("string", _STANDARD[name].description) for name in ("hhid", "pid", "psu", "strata")},
    **{name: Column("double", _described(_STANDARD[name])) for name in ("year", *RANGES)},
    "gender": Column("string", "Female or male", codes=LABELS["gender"]),
    **{name: _category(name) for name in LABELS if name in _STANDARD},
    **{
        name: _ranked(f"{_described(_STANDARD[of])}, in {len(bands)} bands", bands.values())
        for name, (of, bands) in GROUPS.items()
    },
    **{
        name: _ranked("Equal share of people, by welfare, poorest first", names)
        for name, names in QUANTILES.items()
    },
    **{name: _flag(origin, chosen) for name, (origin, chosen) in FLAGS.items()},
}


def standard_column(name: str) -> Column | None:
    """None for a field of a dataset, and for a survey's own extras."""
    if found := re.fullmatch(r"(welfare_)?(ppp_([0-9]{4})_[0-9]+_[0-9]+)", name):
        welfare = f"Welfare ({found[3]} PPP dollars per person per day), at {found[2]}"
        return Column("double", welfare if found[1] else f"Local currency per {found[3]} PPP dollar")
    if found := re.fullmatch(r"cpi([0-9]{4})", name):
        return Column("double", f"Prices in the survey's period over those in {found[1]}")
    if found := re.fullmatch(r"subnatid([0-9])", name):
        return Column("string", f"Subnational unit, level {found[1]}")
    if description := described_column(name):
        return Column("string" if name == STATEMENT else "double", description)
    return _ALWAYS.get(name) or _IF_HELD.get(name)


def shared_columns(dataset: DatasetSurvey | None) -> dict[str, Column]:
    """The fields that a dataset takes from the workspace's shared dictionary."""
    fields = dataset.fields.items() if dataset else ()
    return {name: _shared(f) for name, f in fields if f.origin == "shared" and name not in PARTITIONS}


def columns_of(
    output: Provenance, dataset: DatasetSurvey | None, stored: Collection[str]
) -> dict[str, Column]:
    """The standard fields that an output has. A survey's own extras and staged fields stay in the store.

    Its PPP versions are those whose welfare is among the `stored` columns.
    """
    held = [*_ALWAYS, *output.columns, *(("lorenz_p", "lorenz_l") if output.survey.is_grouped else ())]
    held += ["pop_fact"] if output.framework.pop_data_level == "area" else []
    for version in (each for each in output.usable_versions() if f"welfare_{each}" in stored):
        held += [f"welfare_{version}", version, f"cpi{base_year_of(version)}"]
    shared = shared_columns(dataset)
    return {name: column for name in held if (column := standard_column(name) or shared.get(name))}


def united(each: Mapping[str, Mapping[str, Column]]) -> dict[str, Column]:
    """Every column that some output has, in an order that does not depend on which."""
    columns = {name: column for own in each.values() for name, column in own.items()}
    known = [name for name in (*_ALWAYS, *_IF_HELD) if name in columns]
    return {name: columns[name] for name in (*known, *sorted(columns.keys() - set(known)))}


def _shared(field: Field) -> Column:
    if field.type != "code":
        return Column("double" if field.is_numeric else "string", _described(field))
    codes = {int(code): label for code, label in field.codes.items() if not isinstance(code, str)}
    labels = list(filter(None, codes.values()))
    # A release holds the labels, so a code can be told again only if no two share one.
    return Column("string", _described(field), field.codes, codes if len({*labels}) == len(labels) else {})
