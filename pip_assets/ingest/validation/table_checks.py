"""Checks of whole files: their size, columns, keys, duplicates and links."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from pip_assets.config.dataset import MAIN, Dataset, locate
from pip_assets.config.dataset_parts import STACKED_FILE
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError
from pip_assets.formats.deliveries.options import find_column
from pip_assets.ingest.harmonise.harmonise import Harmonised
from pip_assets.ingest.harmonise.keys import repeated_rows
from pip_assets.ingest.harmonise.stacking import read_stacked
from pip_assets.ingest.validation.findings import check_result
from pip_assets.model.findings import Finding, Severity

# Ingesting reports these too, in fewer words.
_CHECKED_HERE = ("column_absent", "orphans", "unmatched", "rows_without_amounts", "design_missing")


def check_tables(root: Path, dataset: Dataset, result: Harmonised) -> Iterator[Finding]:
    main, least = result.deliveries[MAIN], dataset.rules.min_rows
    rows = main.table.num_rows
    message = f"{main.name} has {rows:,} rows, and should have at least {least:,}."
    yield check_result("too_few_rows", MAIN, f"{main.name} has enough rows", max(least - rows, 0), message)
    files = {file: delivery.columns for file, delivery in result.deliveries.items()}
    for name in dataset.expected_columns:
        absent = int(locate(name, files) is None)
        yield check_result(
            "column_absent", name, f"{name} is delivered", absent, f"The delivery lacks {name}."
        )
    for file, delivery in result.deliveries.items():
        if key := _key(dataset, file, delivery):
            yield from _check_key(file, delivery, key, dataset.rules.max_duplicate_keys)
        else:
            yield from _check_copies(root, dataset, file, delivery)
    yield from _check_links(result)
    yield from (finding for finding in result.facts.findings if finding.code not in _CHECKED_HERE)


def _key(dataset: Dataset, file: str, delivery: Delivery) -> list[str]:
    """The declared key, or else the main file's standard identifiers."""
    names: Sequence[str] = dataset.key_columns if file == MAIN else dataset.tables[file].key
    if not names and file == MAIN and "hhid" in dataset.columns:
        fields = ("hhid", "pid") if dataset.rows_are_persons else ("hhid",)
        if "pid" in dataset.columns or not dataset.rows_are_persons:
            names = [
                *dataset.cluster_columns,
                *(name for field in (*fields, "imputation_id") for name in dataset.sources_of(field)),
            ]
    if names and dataset.is_keyed_by_file(file):
        names = [STACKED_FILE, *names]
    found = [find_column(name.removeprefix(f"{file}."), delivery.table.column_names) for name in names]
    return [name for name in found if name] if all(found) else []


def _check_key(file: str, delivery: Delivery, key: list[str], limit: int) -> Iterator[Finding]:
    whole, rows = delivery.table.select(list(dict.fromkeys(key))).drop_null(), delivery.table.num_rows
    name = f"the key of {delivery.name} ({', '.join(key)})"
    lacking = rows - whole.num_rows
    message = f"{lacking:,} of {rows:,} rows lack {name}, or a part of it."
    yield check_result("key_missing", file, f"Every row has {name}", lacking, message)
    repeats = repeated_rows(whole, key)
    message = f"{repeats:,} of {rows:,} rows repeat {name}, and the limit is {limit:,}."
    severity: Severity = "error" if repeats > limit else "note"
    yield check_result("duplicate_key", file, f"No row repeats {name}", repeats, message, severity)


def _check_copies(root: Path, dataset: Dataset, file: str, delivery: Delivery) -> Iterator[Finding]:
    message = f"{delivery.name} has no key, so only exact copies were looked for."
    yield Finding("note", "no_key", message, key=file)
    table: pa.Table = delivery.table
    # Rows that agree in the columns we use may still differ in the others.
    if repeated_rows(table, table.column_names) and table.num_columns < len(delivery.columns):
        paths, reading = dataset.files[file]
        try:
            table = read_stacked(root, paths, reading.read_options(), reading.same_codes).table
        except DeliveryError as error:
            yield Finding("note", "copies_unchecked", f"Copies could not be looked for. {error}", key=file)
            return
    copies = repeated_rows(table, table.column_names)
    message = f"{copies:,} of {table.num_rows:,} rows of {delivery.name} are exact copies of others."
    yield check_result(
        "duplicate_rows", file, f"No row of {delivery.name} is a copy", copies, message, "warning"
    )


def _check_links(result: Harmonised) -> Iterator[Finding]:
    main = result.deliveries[MAIN].name
    for name, link in result.facts.links.items():
        other, orphans, unmatched = result.deliveries[name].name, link.orphans, link.unmatched
        message = f"{orphans:,} of {link.rows:,} rows of {other} match no row of {main}, and are left out."
        yield check_result("orphans", name, f"Every row of {other} is in {main}", orphans, message, "warning")
        message = f"{other} has nothing for {unmatched:,} of the rows of {main}."
        yield check_result(
            "unmatched", name, f"Every row of {main} is in {other}", unmatched, message, "warning"
        )
