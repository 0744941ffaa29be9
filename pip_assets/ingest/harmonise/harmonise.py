"""Turns a dataset's delivery into its standard table."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct, structs

from pip_assets.config.dataset import MAIN, Dataset, locate
from pip_assets.config.dataset_checks import OWN_KEYS
from pip_assets.config.dataset_parts import STACKED_FILE
from pip_assets.formats.deliveries.column_types import standard_type
from pip_assets.formats.deliveries.delivery import Delivery
from pip_assets.ingest.dictionary import Dictionary, load_dictionary
from pip_assets.ingest.doubts.doubt import Doubt, unsettled
from pip_assets.ingest.doubts.evidence import Evidence
from pip_assets.ingest.doubts.rules import find_doubts
from pip_assets.ingest.harmonise.crosswalk import (
    against_labels,
    out_of_bounds,
    require_decoded,
    standardise,
)
from pip_assets.ingest.harmonise.design import about_design, design_columns, sampling_columns
from pip_assets.ingest.harmonise.households import household_ids
from pip_assets.ingest.harmonise.joins import Joined, Link
from pip_assets.ingest.harmonise.keys import combined
from pip_assets.ingest.harmonise.reading import read_deliveries
from pip_assets.ingest.harmonise.row_filter import dropping, join, kept_rows, ruled_column, within_rules
from pip_assets.ingest.harmonise.sampled import Sampled
from pip_assets.ingest.harmonise.stacking import Stack
from pip_assets.ingest.harmonise.units import Amounts, amounts
from pip_assets.model.arrays import Array
from pip_assets.model.findings import Finding

# Cleaning gives these a meaning, though the dictionary does not list them.
_INTERPRETED = ("area", "sim", "gender", "weight_p", "weight_h", "welfare_lcu", "countrycode", "subnatid")


class Facts(Struct, frozen=True):
    """What harmonising did. It holds only counts, so it can be shown anywhere."""

    rows_delivered: int  # In the main file.
    rows: int  # In the standard table.
    row_unit: str  # What a row of the standard table is: household or person.
    links: dict[str, Link] = {}  # By the name in `tables`.
    unmapped: dict[str, int] = {}  # By field: values that the crosswalk does not list, now missing.
    dropped: dict[str, int] = {}  # By field: values deleted under `drop_out_of_bounds`.
    findings: tuple[Finding, ...] = ()  # The same for people, with the readers' notes.
    columns: tuple[str, ...] = ()  # Of the standard table.


@dataclass(frozen=True)
class Harmonised:
    # `welfare` (annual, per person), `weight` (people), `hsize`, the crosswalk's fields, the identifiers.
    table: pa.Table
    facts: Facts
    # Before any join, by MAIN or the name in `tables`: every column that the dataset file names.
    deliveries: dict[str, Delivery]
    doubts: list[Doubt]


def harmonise(root: Path, dataset: Dataset, dictionary: Dictionary | None = None) -> Harmonised:
    """Reads, joins and converts a delivery. Raises `DeliveryError`, whose message quotes no record."""
    result = examine(root, dataset, dictionary)
    if stopping := [doubt for doubt in result.doubts if doubt.stops]:
        raise unsettled(dataset, stopping)
    return result


def examine(root: Path, dataset: Dataset, dictionary: Dictionary | None = None) -> Harmonised:
    """Harmonises in spite of any doubts. The table is not to be used while one of them `stops`."""
    dictionary = dictionary or load_dictionary(root, dataset)
    filtered: list[Finding] = []
    delivered = read_deliveries(root, dataset)
    deliveries, rows = kept_rows(dataset, delivered, filtered), delivered[MAIN].table.num_rows
    dropped: dict[str, int] = {}
    drops = dataset.rules.drop_out_of_bounds
    joined = Joined(dataset, within_rules(dataset, deliveries, dropped))

    def within_bounds(name: str, values: Array, counts: dict[str, int] = dropped) -> Array:
        if not drops:
            return values
        rule = None if ruled_column(dataset, deliveries, name) else dataset.column_rules.get(name)
        return dropping(values, out_of_bounds(values, dictionary[name], rule), name, counts)

    def look(names: Sequence[str]) -> Joined:
        return join(dataset, read_deliveries(root, dataset, names), {})

    converted = amounts(dataset, joined, partial(within_bounds, "hsize"))
    columns: dict[str, Array] = {"welfare": pa.array(converted.welfare), "weight": pa.array(converted.weight)}
    if converted.size is not None:
        columns["hsize"] = pa.array(converted.size)
    columns = {name: standard_type(values) for name, values in columns.items()}
    unmapped, contradictions = {}, list[Finding]()
    for name, step in sorted(dataset.columns.items()):
        parts = []
        for source in (joined.column(each, f"columns.{name}") for each in step.sources):
            values, unmapped[name] = standardise(source, dictionary[name], step)
            parts.append(joined.spread(source, values))
            contradictions += against_labels(source, dictionary[name], step)
        columns[name] = combined(parts)
    columns = {name: within_bounds(name, values) for name, values in columns.items()}
    columns |= {name: standard_type(pa.array(values)) for name, values in converted.own.items()}
    columns |= design_columns(dataset, joined)
    columns |= _identifiers(dataset, joined, dictionary)
    if dataset.is_keyed_by_file(MAIN):
        columns[STACKED_FILE] = joined.spread(joined.column(STACKED_FILE, MAIN))
    if (hhid := household_ids(dataset, joined, columns.get("hhid"))) is not None:
        columns["hhid"] = hhid
    of_sampling: list[Finding] = []
    columns |= sampling_columns(
        Sampled(dataset, joined, converted, look, of_sampling, partial(Joined, dataset, delivered)), columns
    )

    unmapped = {name: count for name, count in unmapped.items() if count}
    findings = (
        *_about_files(dataset, deliveries),
        *filtered,
        *_about_copies(deliveries),
        *_about_unused(dataset, deliveries, dictionary, columns),
        *_about_links(joined, converted),
        *converted.findings,
        *contradictions,
        *about_design(dataset, columns),
        *of_sampling,
        *_about_values(columns, unmapped, dropped),
    )
    row_unit = "person" if joined.roster or dataset.rows_are_persons else "household"
    facts = Facts(rows, len(joined), row_unit, joined.links, unmapped, dropped, findings, tuple(columns))
    evidence = Evidence(
        dataset, dictionary, joined, converted, columns, partial(within_bounds, "hsize", counts={}), look
    )
    doubts = find_doubts(evidence)
    if settled := next((doubt for doubt in doubts if doubt.is_settled), None):
        return _answered(root, settled, dictionary)
    return Harmonised(pa.table(columns), facts, deliveries, doubts)


def _answered(root: Path, doubt: Doubt, dictionary: Dictionary) -> Harmonised:
    answer = doubt.answers[0]
    assert answer.dataset
    result = examine(root, answer.dataset, dictionary)
    note = Finding(
        "note", doubt.code, f"{doubt.seen} The data show `{answer.setting}`, which is used.", key=doubt.key
    )
    return replace(result, facts=structs.replace(result.facts, findings=(*result.facts.findings, note)))


def _identifiers(dataset: Dataset, joined: Joined, dictionary: Dictionary) -> dict[str, Array]:
    """The identifiers, named in lower case so that every format gives the same table."""
    columns = {}
    for identifier in dataset.all_identifiers:
        source = joined.column(identifier, "An identifier or key")
        require_decoded(source)
        name = source.name.lower()
        if name in dataset.columns and list(map(joined.find, dataset.columns[name].sources)) == [source]:
            continue
        if [joined.find(part) for part in dataset.design.columns.get(name, ())] == [source]:
            continue
        is_taken = name in dictionary and (dictionary[name].type != "id" or name in dataset.columns)
        is_taken |= name in (*dataset.design.columns, *dataset.welfare.own_columns)
        name = f"provider_{name}" if is_taken or name in (*OWN_KEYS, *_INTERPRETED) else name
        columns[name] = joined.spread(source)
    return dict(sorted(columns.items()))


def _about_files(dataset: Dataset, deliveries: dict[str, Delivery]) -> Iterator[Finding]:
    for delivery in deliveries.values():
        yield from (Finding("warning", "rows_passed_over", f"{delivery.name}: {n}") for n in delivery.notes)
    files = {file: delivery.columns for file, delivery in deliveries.items()}
    if absent := [name for name in dataset.expected_columns if not locate(name, files)]:
        message = f"The delivery lacks {', '.join(absent)}, listed in expected_columns. Ask the provider."
        yield Finding("warning", "column_absent", message, key="expected_columns")
    if dataset.weight is None:
        message = "No weight is named, so every person counts once."
        yield Finding(
            "note" if "weight" in dataset.confirmed else "warning", "no_weight", message, key="weight"
        )


def _about_copies(deliveries: dict[str, Delivery]) -> Iterator[Finding]:
    for name, delivery in deliveries.items():
        for one, other in combinations(delivery.parts if isinstance(delivery, Stack) else (), 2):
            if name == MAIN and one.table.num_rows and one.table.equals(other.table):
                message = f"{one.name} and {other.name} hold the same records, which now count twice."
                yield Finding("warning", "stacked_twice", message, key=name)


def _about_unused(
    dataset: Dataset, deliveries: dict[str, Delivery], dictionary: Dictionary, columns: Collection[str]
) -> Iterator[Finding]:
    """Notes columns that are named as standard fields but not used, as their codes may differ."""
    delivered = {column.lower() for delivery in deliveries.values() for column in delivery.columns}
    used = {*columns, *(name.lower() for name in dataset.used_columns)}
    used |= {name.lower() for name in (*dataset.design.psu, *dataset.design.strata)}
    if unused := sorted((delivered & dictionary.keys()) - used):
        message = (
            f"Named as standard fields, but left behind until `columns` lists them: {', '.join(unused)}."
        )
        yield Finding("note", "fields_unused", message, key="columns")


def _about_links(joined: Joined, converted: Amounts) -> Iterator[Finding]:
    for name, link in joined.links.items():
        if count := link.orphans:
            message = f"{name}: {count:,} of {link.rows:,} rows match no row of {MAIN}, and are left out."
            yield Finding("warning", "orphans", message, count=count, key=name)
        if count := link.unmatched:
            message = f"{name} has nothing for {count:,} of the rows of {MAIN}, which stay."
            yield Finding("warning", "unmatched", message, count=count, key=name)
    if count := converted.roster_differs:
        message = (
            f"household_size differs from the roster in {count:,} of the households. It is the one used."
        )
        yield Finding("warning", "roster_differs", message, count=count, key="hsize")


def _about_values(
    columns: dict[str, Array], unmapped: dict[str, int], dropped: dict[str, int]
) -> Iterator[Finding]:
    for name, count in unmapped.items():
        message = f"columns.{name}.values does not list {count:,} of the delivered values, now missing."
        yield Finding("warning", "unmapped_values", message, count=count, key=name)
    for name, count in dropped.items():
        message = f"{name}: drop_out_of_bounds deleted {count:,} of its values."
        yield Finding("warning", "values_dropped", message, count=count, key=name)
    if count := pc.sum(pc.or_(columns["welfare"].is_null(), columns["weight"].is_null())).as_py():  # type: ignore[type-var]
        message = (
            f"Welfare, weight or household size is missing in {count:,} of the rows. Cleaning drops those."
        )
        yield Finding("warning", "rows_without_amounts", message, count=count, key="welfare")
