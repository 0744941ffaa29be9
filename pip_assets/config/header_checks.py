"""Checks a dataset file against the headers of its delivery, which `config check` calls the second tier.

Its findings are warnings, since they may as well mean that the provider changed the delivery.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from pip_assets.config.dataset import delivery_path, locate
from pip_assets.config.dataset_checks import OWN_KEYS, files_in, word
from pip_assets.config.dataset_design import NONE, matches
from pip_assets.config.dataset_parts import STACKED_FILE, Reading
from pip_assets.config.document import Document, Key, is_todo, scalars
from pip_assets.formats.deliveries.delivery import DeliveryError, Reader
from pip_assets.formats.deliveries.options import ReadOptions, find_column, name_key
from pip_assets.formats.deliveries.read import read_header
from pip_assets.model.findings import Finding
from pip_assets.model.wording import did_you_mean

Named = tuple[Key, str]  # A column's name, and where the dataset file gives it.


def check_against_headers(root: Path, document: Document) -> tuple[list[Finding], str | None]:
    """The findings about names and widths, and the reason if a header could not be read."""
    findings: list[Finding] = []
    columns: dict[Key, list[str]] = {}
    reasons = []
    for place, file_key in files_in(document):
        paths = [path for _, path in scalars(document.at(*place, file_key))]
        if not paths or not all(isinstance(p, str) and not is_todo(p) and p.isprintable() for p in paths):
            reasons.append(f"{'.'.join((*place, file_key))} does not name a file.")
            continue
        named = [*_own_columns(document, place), *_columns_of_any_file(document)]
        options = replace(_usable_options(document, place), expected=[name for _, name in named])
        try:
            headers = {path: read_header(delivery_path(root, path), options) for path in paths}
        except DeliveryError as error:
            reasons.append(str(error))
            continue
        added = [STACKED_FILE] if len(paths) > 1 else []
        first, *later = (header.columns for header in headers.values())
        others = {name_key(name): name for names in later for name in names if not find_column(name, first)}
        columns[place] = [*first, *others.values(), *added]
        in_any = [
            (key, name)
            for key, name in _columns_of_any_file(document)
            if any(find_column(name, header.columns) for header in headers.values())
        ]
        for path, header in headers.items():
            findings += _shape(document, place, path, header)
            for key, name in (*_own_columns(document, place), *in_any):
                if not find_column(name, [*header.columns, *added]):
                    findings.append(_absent(document, key, name, path, header.columns))
    if not reasons:
        findings += _across_files(document, columns)
    return findings, " ".join(reasons) or None


def _usable_options(document: Document, place: Key) -> ReadOptions:
    """The options for reading a file, without any that has a wrong value."""
    values = {name: value for name, value in document.entries(*place).items() if isinstance(name, str)}
    try:
        return Reading.model_validate(values).read_options()
    except ValidationError as error:
        wrong = {problem["loc"][0] for problem in error.errors()}
        return Reading.model_validate({name: values[name] for name in values.keys() - wrong}).read_options()


def _values(document: Document, *key: str) -> Iterator[Named]:
    if not isinstance(document.at(*key), dict):
        for inner, value in scalars(document.at(*key), key):
            if value not in (None, "") and not is_todo(value):
                yield inner, str(value)


def _own_columns(document: Document, place: Key) -> Iterator[Named]:
    """The columns that the file described at `place` must have itself."""
    for key in ("key", "joins") if place else ("key_columns",):
        yield from _values(document, *place, key)
    if place:
        yield from (
            ((*place, "column_types", str(n)), str(n)) for n in document.entries(*place, "column_types")
        )


def _columns_of_any_file(document: Document) -> Iterator[Named]:
    for key in (("welfare", "column"), ("weight", "column"), ("design", "psu"), ("design", "strata")):
        yield from _values(document, *key)
    yield from _values(document, "design", "certainty")
    yield from (
        named for named in _values(document, "design", "fpc") if word(named[1]) not in (NONE, "false")
    )
    for amount in (("household_size",), ("welfare", "divide_by"), ("welfare", "children")):
        for inner, value in scalars(document.at(*amount), amount):
            steps = [part for part in inner[len(amount) :] if not part.isdigit()]
            if steps in ([], ["column"]) and value not in (None, "") and not is_todo(value):
                yield inner, str(value)
    yield from _values(document, "welfare", "scale", "column")
    for key_name in ("identifiers", "expected_columns"):
        yield from _values(document, key_name)
    for name in document.entries("columns"):
        yield from _values(document, "columns", name)
        yield from _values(document, "columns", name, "from")
    for section in ("column_types", "keep_rows"):
        yield from (((section, str(name)), str(name)) for name in document.entries(section))
    for inner, value in scalars(document.at("poverty_line"), ("poverty_line",)):
        if "column" in inner and value is not None and str(value).lower() not in document.entries("columns"):
            yield inner, str(value)
    for name, rule in document.entries("column_rules").items():
        if isinstance(rule, dict) and name not in {*OWN_KEYS, *document.entries("columns")}:
            yield ("column_rules", str(name)), str(name)


def _across_files(document: Document, columns: dict[Key, list[str]]) -> Iterator[Finding]:
    files = {"".join(place[1:]): names for place, names in columns.items()}
    everywhere = [name for names in files.values() for name in names]
    path = " or ".join(str(each) for _, each in scalars(document.at("current_file")))
    for key, name in _columns_of_any_file(document):
        if not locate(name, files):
            yield _absent(document, key, name, path if len(files) == 1 else "any of the files", everywhere)
    with_tables = [*everywhere, *(f"{file}.{name}" for file, names in files.items() for name in names)]
    for part in ("columns", "times"):
        for key, entry in _values(document, "design", "replicates", part):
            if not any(matches(entry, name) for name in with_tables):
                message = f"design.replicates.{part} has {entry}, which matches no column."
                yield document.finding("warning", "column_absent", key, message)
    earlier: list[str] = []
    for place, names in columns.items():
        for key, name in _values(document, *place, "joins") if place else ():
            if not find_column(name, set(earlier)):
                yield _absent(document, key, name, path, earlier)
        earlier += names


def _absent(document: Document, key: Key, name: str, file: str, columns: Collection[str]) -> Finding:
    setting = ".".join(part for part in key if not part.isdigit())
    message = f"{setting} names {name}, which is not a column of {file}.{did_you_mean(name, columns)}"
    return document.finding("warning", "column_absent", key, message)


def _shape(document: Document, place: Key, path: str, header: Reader) -> Iterator[Finding]:
    options, count = header.options, len(header.own_names)
    if options.names and header.record_length is None and len(options.names) != count:
        message = f"col_names has {len(options.names)} names, but {path} has {count} columns."
        yield document.finding("warning", "column_count", (*place, "col_names"), message)
    if header.record_length not in (None, sum(options.widths)):
        message = (
            f"fwf_widths add up to {sum(options.widths)}, but the records of {path} have "
            f"{header.record_length} characters."
        )
        yield document.finding("warning", "record_length", (*place, "fwf_widths"), message)
