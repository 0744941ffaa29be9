"""The columns of a release's records. Every file has them all, in one type, so they read as one dataset."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from pip_assets.estimates.provenance import Provenance
from pip_assets.ingest.fields import STANDARD_FIELDS, Field
from pip_assets.ingest.source.dataset_files import DatasetSurvey
from pip_assets.release.frozen.manifest import PARTITIONS
from pip_assets.stages.deflators import base_year_of
from pip_assets.stages.recode_spec import FLAGS, GROUPS, LABELS, QUANTILES, RANGES

Kind = Literal["double", "int8", "string"]  # As Arrow names them.


class Column(NamedTuple):
    kind: Kind
    description: str
    labels: Mapping[int | float | str, str] = {}  # For a dataset's own codes.


_ALWAYS = {
    "pip_id": Column("string", "The output: a survey, a welfare type and a module"),
    "welfare_ppp": Column("double", "Welfare in the release's PPP dollars, per person per day"),
    "welfare_lcu": Column("double", "Welfare in local currency, per person per day"),
    "weight": Column("double", "Persons whom the row stands for; for a group, their share"),
    "area": Column("string", "Urban, rural, or national"),
    "imputation_id": Column("string", "Draw of an imputed survey"),
    "welfare": Column("double", "Clean welfare, daily local currency; for a group, the Lorenz curve's L"),
}
_STANDARD = {field.name: field for field in STANDARD_FIELDS}
_IF_HELD = {
    "pop_fact": Column("double", "The factor that scaled weight to its area's population"),
    "lorenz_p": Column("double", "A group's cumulative share of people"),
    "lorenz_l": Column("double", "A group's cumulative share of welfare"),
    "group_mean": Column("double", "A group's mean, as the file gave it"),
    **{name: Column("string", _STANDARD[name].description) for name in ("hhid", "pid", "psu", "strata")},
    **{name: Column("double", _STANDARD[name].description) for name in ("year", *RANGES)},
    "gender": Column("string", "Female or male"),
    **{name: Column("string", _STANDARD[name].description) for name in LABELS if name in _STANDARD},
    **{name: Column("string", f"Band of {origin}") for name, (origin, _) in GROUPS.items()},
    **{name: Column("string", "Equal share of people, by welfare") for name in QUANTILES},
    **{name: Column("int8", f"1 or 0, from {origin}") for name, (origin, _) in FLAGS.items()},
}


def columns_of(output: Provenance, dataset: DatasetSurvey | None) -> dict[str, Column]:
    """The standard fields that an output has. A survey's own extras and staged fields stay in the store."""
    held = {*output.columns, *(("lorenz_p", "lorenz_l") if output.survey.is_grouped else ())}
    held |= {"pop_fact"} if output.framework.pop_data_level == "area" else set()
    columns = {**_ALWAYS, **{name: column for name, column in _IF_HELD.items() if name in held}}
    for version in output.usable_versions():
        year = base_year_of(version)
        columns[f"welfare_{version}"] = Column("double", f"welfare_lcu / {version} / cpi{year}")
        columns[version] = Column("double", f"Local currency per {year} PPP dollar")
        columns[f"cpi{year}"] = Column("double", f"Prices in the survey's period over those in {year}")
    for name in output.columns:
        field = dataset.fields.get(name) if dataset else None
        if level := re.fullmatch(r"subnatid([0-9])", name):
            columns[name] = Column("string", f"Subnational unit, level {level[1]}")
        elif field and field.origin == "shared" and name not in (*_ALWAYS, *_IF_HELD, *PARTITIONS):
            columns.setdefault(name, _shared(field))
    return columns


def united(each: Mapping[str, Mapping[str, Column]]) -> dict[str, Column]:
    """Every column that some output has, in an order that does not depend on which."""
    columns = {name: column for own in each.values() for name, column in own.items()}
    known = [name for name in (*_ALWAYS, *_IF_HELD) if name in columns]
    return {name: columns[name] for name in (*known, *sorted(columns.keys() - set(known)))}


def _shared(field: Field) -> Column:
    kind: Kind = "double" if field.type in ("number", "integer") else "string"
    description = (field.description or field.name) + (f" ({field.unit})" if field.unit else "")
    return Column(kind, description, field.codes if field.type == "code" else {})
