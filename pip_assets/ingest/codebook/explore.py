"""`dataset explore`: writes a delivery's codebook, and raises questions about what it cannot tell."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import Struct
from pydantic import ValidationError

from pip_assets.config.dataset_parts import Reading
from pip_assets.disclosure.policy import Policy
from pip_assets.formats.atomic import write_atomically
from pip_assets.formats.deliveries.delivery import Delivery, DeliveryError
from pip_assets.formats.deliveries.read import read_delivery
from pip_assets.ingest.codebook.codebook_file import (
    Codebook,
    Table,
    codebook_path,
    read_codebook,
    write_codebook,
)
from pip_assets.ingest.codebook.download import download, is_url
from pip_assets.ingest.codebook.open_questions import open_questions
from pip_assets.ingest.codebook.page import codebook_page, coverage_text
from pip_assets.ingest.codebook.tables import describe, link
from pip_assets.ingest.dataset_file.description import dataset_names
from pip_assets.ingest.dictionary import Dictionary, load_dictionary
from pip_assets.ingest.paths import found_file, safe_name, stored_path
from pip_assets.ingest.questions.question_file import raise_questions
from pip_assets.ingest.tracker import record_stage, register_holding
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import did_you_mean

# How the readers name a setting, and how `explore` takes it.
_SETTING = re.compile(rf"`({'|'.join(Reading.model_fields)})\b:?")


class Exploration(Struct, frozen=True):
    profile: Codebook  # Named after its files, `profile.json` and `profile.md`.
    page: Path  # The codebook for people.
    new_questions: list[str]
    holding: bool


def explore(
    root: Path,
    sources: Sequence[str],
    *,
    name: str | None,
    provider: str | None,
    holding: bool,
    note: str,
    reading: Mapping[str, object],
    policy: Policy,
) -> Exploration:
    """Describes the files, the main one first. `reading` holds keys of a dataset file, such as `sheet`."""
    if not sources:
        raise UsageError("Name a file or a web address to explore.")
    options, dictionary = _checked(reading), load_dictionary(root)
    dataset = _given_name(root, name) if name is not None else None
    paths = [download(root, source) if is_url(source) else found_file(root, source) for source in sources]
    for path, source in zip(paths, sources, strict=True):
        if not is_url(source) and path.suffix.lower() in (".zip", ".gz", ".7z", ".rar"):
            raise UsageError(f"{path} is an archive. Unpack it, and name the files that were in it.")
    dataset = dataset or _own_name(root, paths[0])
    if earlier := read_codebook(root, dataset):
        provider = earlier.provider if provider is None else provider
        was = earlier.tables[0]
        if was.path == stored_path(root, paths[0]):  # What was said about this file still holds.
            options = _checked(was.reading | options.model_dump(exclude_defaults=True))
    tables = _tables(root, paths, options, dictionary, policy)
    codebook = Codebook(dataset, (provider or "").strip(), tables)
    page = codebook_path(root, dataset).with_suffix(".md")
    write_codebook(root, codebook)
    write_atomically(page, codebook_page(codebook, policy).encode())
    main, new_questions = tables[0], []
    if holding:
        size = {"rows": str(main.rows), "columns": str(len(main.columns)), "coverage": coverage_text(main)}
        files = {"file": "; ".join(table.file for table in tables), "format": main.format}
        register_holding(root, dataset, {"provider": codebook.provider, **files, **size, "note": note})
    else:
        new_questions = raise_questions(root, dataset, "explore", open_questions(codebook, dictionary))
    record_stage(root, dataset, "explore", detail=f"{main.rows:,} rows, {len(main.columns):,} columns")
    return Exploration(codebook, page, new_questions, holding)


def _checked(reading: Mapping[str, object]) -> Reading:
    for key in reading.keys() - Reading.model_fields.keys():
        raise UsageError(f"{key} is not a way to read a file.{did_you_mean(key, Reading.model_fields)}")
    try:
        return Reading.model_validate({k: value for k, value in reading.items() if value not in (None, [])})
    except ValidationError as error:
        causes = (
            f"{each['loc'][0]}: {each['msg'].removeprefix('Value error, ')}." for each in error.errors()
        )
        raise UsageError(" ".join(dict.fromkeys(causes))) from None


def _given_name(root: Path, name: str) -> str:
    if known := next((each for each in dataset_names(root) if each.casefold() == name.casefold()), None):
        return known
    if safe_name(name) != name.casefold():
        raise UsageError(f"{name!r} cannot name a dataset, as it names files too. Try {safe_name(name)}.")
    return name


def _own_name(root: Path, path: Path) -> str:
    """The dataset that this file was explored as before, or else a new one named after it."""
    codebooks = {each: read_codebook(root, each) for each in dataset_names(root)}
    for each, codebook in codebooks.items():
        if codebook and codebook.tables[0].path == stored_path(root, path):
            return each
    name = _given_name(root, safe_name(path.stem))
    if other := codebooks.get(name):
        raise UsageError(
            f"The dataset {name} was explored from {other.tables[0].path}. Add --name {name} if this is "
            "a new delivery of it, or give another --name."
        )
    return name


def _tables(
    root: Path, paths: Sequence[Path], options: Reading, dictionary: Dictionary, policy: Policy
) -> list[Table]:
    tables: list[Table] = []
    main = _read(paths[0], options, dictionary)
    for path in paths:
        delivery = _read(path, options, dictionary) if tables else main
        name = re.sub(r"^(?![a-z])", "t_", re.sub(r"[^a-z0-9]", "_", safe_name(path.stem)))[:28]
        name += f"_{len(tables) + 1}" * any(table.name == name for table in tables)
        table = describe(name, stored_path(root, path), delivery, dictionary, policy)
        table.reading = options.model_dump(exclude_defaults=True)
        if tables:
            link(tables[0], main.table, table, delivery.table)
        tables.append(table)
    return tables


def _read(path: Path, options: Reading, dictionary: Dictionary) -> Delivery:
    ids = [name for f in dictionary.values() if f.type == "id" for name in (f.name, *f.synonyms)]
    try:
        delivery = read_delivery(path, replace(options.read_options(), identifiers=ids))
    except DeliveryError as error:
        message = _SETTING.sub(lambda key: f"`--{key[1].replace('_', '-')}", str(error))
        raise DeliveryError(message, error.error_type) from None
    if not delivery.table.num_rows:
        raise DeliveryError(f"{path.name} holds no records. Ask for the file again.", "no_rows")
    return delivery
