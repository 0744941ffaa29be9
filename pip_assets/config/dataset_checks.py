"""Checks that the keys of a dataset file agree. They read the raw values, so one mistake hides no other."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import get_args

from pip_assets.config.document import Document, Key, is_todo, scalars
from pip_assets.formats.deliveries.options import Format, ReadOptions, name_key
from pip_assets.model.findings import Finding

# Fields that have a key of their own, which says how to convert them.
OWN_KEYS = {"welfare": "welfare", "weight": "weight", "hsize": "household_size"}
# Columns of the standard table that `welfare.scale` and `welfare.negative` make.
OWN_WELFARE = ("welfare_own", "equivalent_size", "welfare_negative")
ID_FIELDS = ("hhid", "pid", "psu", "strata")

_FORMATS_OF_KEY = {
    "sheet": ("xlsx",),
    "delimiter": ("csv",),
    "encoding": ("csv", "fwf", "sav", "sas7bdat"),
    "skip_rows": ("csv", "fwf", "xlsx"),
    "header": ("csv", "fwf", "xlsx"),
    "fwf_widths": ("fwf",),
    "fwf_col_names": ("fwf",),
}


def check_across_keys(document: Document) -> Iterator[Finding]:
    for place, file_key in files_in(document):
        paths = document.at(*place, file_key)
        for_each = (_format(document, place, file_key, path) for _, path in scalars(paths))
        yield from {finding.message: finding for findings in for_each for finding in findings}.values()
        yield from _positional_lists(document, place)
    yield from _fields(document)
    yield from _parts_of_ids(document)
    yield from _household_size(document)
    yield from _household_parts(document)
    yield from _stacked_weights(document)
    yield from _scale(document)
    yield from _design(document)
    yield from _prices(document)


def files_in(document: Document) -> list[tuple[Key, str]]:
    """The section that describes each delivered file, and its key for the path."""
    tables = [name for name in document.entries("tables") if isinstance(name, str)]
    return [((), "current_file"), *((("tables", name), "file") for name in tables)]


def word(value: object) -> str:
    return str(value).strip().lower()


def _format(document: Document, place: Key, file_key: str, path: object) -> Iterator[Finding]:
    values = document.entries(*place)
    stated = values.get("format")
    by_name = ReadOptions().format_of(PurePath(path)) if isinstance(path, str) else None
    kind = word(stated) if stated else "fwf" if values.get("fwf_widths") else by_name
    if kind is None and isinstance(path, str) and not is_todo(path):
        message = (
            f"The extension of {path} does not tell its format. Add `format`: {', '.join(get_args(Format))}."
        )
        yield document.finding("error", "format_unknown", (*place, file_key), message)
    if kind not in get_args(Format):
        return
    if by_name not in (None, kind) and {by_name, kind} != {"csv", "fwf"}:
        message = f"{path} is named as a {by_name} file, but is read as {kind}. Check both."
        yield document.finding("warning", "format_mismatch", (*place, "format"), message)
    if kind == "fwf" and not values.get("fwf_widths"):
        message = "A fixed-width file needs fwf_widths. Take them from its codebook."
        yield document.finding("error", "fwf_widths_missing", (*place, "format"), message)
    for name, formats in _FORMATS_OF_KEY.items():
        if values.get(name) is not None and kind not in formats:
            message = f"{name} has no effect on a {kind} file. Remove it, or correct `format`."
            yield document.finding("warning", "no_effect", (*place, name), message)


def _positional_lists(document: Document, place: Key) -> Iterator[Finding]:
    lists = {name: value for name, value in document.entries(*place).items() if isinstance(value, list)}
    if "col_names" in lists and "fwf_col_names" in lists:
        message = "col_names has no effect beside fwf_col_names. Keep one."
        yield document.finding("warning", "no_effect", (*place, "col_names"), message)
    for name in ("col_names", "fwf_col_names"):
        counts = Counter(name_key(str(item)) for item in lists.get(name, ()) if not is_todo(item))
        if repeated := [column for column, count in counts.items() if count > 1]:
            message = f"{name} repeats {', '.join(repeated)}. Give each column a name of its own."
            yield document.finding("error", "duplicate_name", (*place, name), message)
        if name in lists and "fwf_widths" in lists and len(lists[name]) != len(lists["fwf_widths"]):
            message = (
                f"{name} has {len(lists[name])} names, but fwf_widths has {len(lists['fwf_widths'])} widths. "
                "Give one name for each width."
            )
            yield document.finding("error", "list_lengths", (*place, name), message)


def _fields(document: Document) -> Iterator[Finding]:
    columns = document.entries("columns")
    for name, key in OWN_KEYS.items():
        if name in columns:
            message = f"columns.{name} is in the wrong place. Name that column with the key `{key}`."
            yield document.finding("error", "misplaced_key", ("columns", name), message)
    for name in document.entries("fields"):
        if name not in columns:
            message = f"fields.{name} has no effect until `columns` says where {name} comes from."
            yield document.finding("warning", "no_effect", ("fields", str(name)), message)


def _sources(document: Document, field: str) -> list[str]:
    step = document.at("columns", field)
    origin = step.get("from") if isinstance(step, dict) else step
    return [word(value) for _, value in scalars(origin) if value is not None]


def _parts_of_ids(document: Document) -> Iterator[Finding]:
    for name in map(str, document.entries("columns")):
        is_recoded = document.at("columns", name, "values") is not None
        if len(_sources(document, name)) > 1 and (name not in ID_FIELDS or is_recoded):
            message = (
                f"columns.{name} names several columns, which only {', '.join(ID_FIELDS)} can, "
                "and without `values`. Name one."
            )
            yield document.finding("error", "several_sources", ("columns", name), message)


def _household_parts(document: Document) -> Iterator[Finding]:
    key = ("welfare", "household_parts")
    parts = [word(value) for _, value in scalars(document.at("welfare", "column"))]
    for _, name in scalars(document.at(*key)):
        if name is not None and not is_todo(name) and word(name) not in parts:
            message = f"welfare.household_parts names {name}, which is not in welfare.column. Add it there."
            yield document.finding("error", "not_a_part", key, message)


def _household_size(document: Document) -> Iterator[Finding]:
    if document.at("household_size") is not None or document.entries("tables"):
        return
    of_persons = word(document.at("row_unit")) == "person" or document.at("columns", "pid") is not None
    if of_persons and (document.at("columns", "hhid") is not None or document.at("key_columns")):
        return  # The members can be counted.
    for name in ("welfare",) if of_persons else ("welfare", "weight"):
        if word(document.at(name, "per")) == "household":
            message = f"{name} is per household, so it needs household_size, or a roster under `tables`."
            yield document.finding("error", "size_missing", (name, "per"), message)
            return


def _stacked_weights(document: Document) -> Iterator[Finding]:
    if document.at("weight", "stacked") is not None and len([*scalars(document.at("current_file"))]) < 2:
        message = "weight.stacked has no effect, because current_file names one file."
        yield document.finding("warning", "no_effect", ("weight", "stacked"), message)


def _scale(document: Document) -> Iterator[Finding]:
    scale = word(document.at("welfare", "scale") or "per_capita")
    if document.at("welfare", "children") is not None and scale not in ("oecd", "oecd_modified"):
        message = "welfare.children has no effect unless welfare.scale is oecd or oecd_modified."
        yield document.finding("warning", "no_effect", ("welfare", "children"), message)
    if scale != "per_capita" or word(document.at("welfare", "negative") or "drop") != "drop":
        for name in (name for name in OWN_WELFARE if name in document.entries("columns")):
            message = f"{name} is made from the keys under `welfare`. Give columns.{name} another name."
            yield document.finding("error", "misplaced_key", ("columns", name), message)


def _design(document: Document) -> Iterator[Finding]:
    for name in ("psu", "strata"):
        stated = [word(value) for _, value in scalars(document.at("design", name)) if value is not None]
        if stated and _sources(document, name) not in ([], stated):
            message = f"design.{name} and columns.{name} name different columns. Keep one of the two."
            yield document.finding("error", "design_conflict", ("design", name), message)


def _prices(document: Document) -> Iterator[Finding]:
    year = document.at("framework", "survey_year")
    for base_year, ratio in document.entries("cpi").items():
        numbers = all(isinstance(value, int | float) for value in (year, base_year, ratio))
        # Statistical offices publish an index of 100, which would make welfare 100 times too small.
        if numbers and abs(year - base_year) < 15 and 50 < ratio < 1000:
            message = (
                f"cpi.{base_year} says that prices were {ratio:g} times those of {base_year}. "
                "If it is an index of 100, divide it by 100."
            )
            yield document.finding("warning", "cpi_index_of_100", ("cpi", str(base_year)), message)
