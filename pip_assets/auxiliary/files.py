"""Finds the file of each auxiliary table."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pip_assets.formats.atomic import open_to_read
from pip_assets.formats.file_errors import why
from pip_assets.model.errors import StillCopyingError, TableError
from pip_assets.model.findings import Finding

REQUIRED = ("pfw", "cpi", "ppp", "pop")
TABLES = (*REQUIRED, "spop", "gdp", "pce", "gdm", "country_list", "income_groups", "missing_countries")
SUFFIXES = (".csv", ".xlsx", ".xls")

_STARTS_AS_TABLE = re.compile(f"({'|'.join(TABLES)})(?![a-z])")


_EMPTY = Path(__file__).with_name("empty")  # The required tables, with a header and no rows.


class Found(NamedTuple):
    paths: dict[str, Path]  # By table.
    findings: list[Finding]  # About files that seem meant as a table but are not read.
    absent: dict[str, str]  # A message for each required table that an empty one stands in for.


def find_tables(
    folder: Path, overrides: Path | None, are_optional: Callable[[], bool] = lambda: False
) -> Found:
    """`are_optional` is asked whether the workspace can do without a required table that is absent."""
    paths, unread = ({}, {}) if not folder.exists() and are_optional() else _scan(folder)
    if overrides is not None:
        replacements, unread_replacements = _scan(overrides)
        if not replacements:
            raise TableError(
                f"{overrides} holds no auxiliary table. Name each file after the table that it replaces: "
                f"{', '.join(TABLES)}, as .csv or .xlsx."
            )
        paths, unread = paths | replacements, unread | unread_replacements
    absent = {}
    for name in REQUIRED:
        if name not in paths:
            near = "".join(f" {path.name} is not read." for path, table in unread.items() if table == name)
            absent[name] = f"{folder} has no {name}.csv or {name}.xlsx.{near} Add the table under that name."
            if near or not are_optional():
                raise TableError(absent[name])
            paths[name] = _EMPTY / f"{name}.csv"
    findings = [
        Finding(
            "warning",
            "auxiliary_file_unread",
            f"{path} is not read. If it is the {name} table, save it as {name}.csv or {name}.xlsx.",
            file=path.name,
        )
        for path, name in unread.items()
    ]
    return Found(paths, findings, absent)


def _scan(folder: Path) -> tuple[dict[str, Path], dict[Path, str]]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise TableError(
            f"The folder of auxiliary tables, {folder}, cannot be opened ({why(error)}). Check its path."
        ) from None
    paths: dict[str, Path] = {}
    near: dict[Path, str] = {}
    for path in entries:
        name = path.stem.lower()
        if _is_table(path):
            if name in paths:
                raise TableError(
                    f"{folder} has both {paths[name].name} and {path.name}. Remove the outdated one."
                )
            paths[name] = path
        elif (match := _STARTS_AS_TABLE.match(name)) and path.is_file():
            near[path] = match[1]
    return paths, {path: name for path, name in near.items() if name not in paths}


def has_table(folder: Path, name: str) -> bool:
    """Without reading any. A folder that cannot be listed has none, and a run says why."""
    try:
        return any(path.stem.lower() == name and _is_table(path) for path in folder.iterdir())
    except OSError:
        return False


def file_hashes(folder: Path) -> dict[str, str]:
    """By name, the SHA-256 of each table, and nothing for a file that only seems meant as one."""
    hashes = {}
    try:
        paths = list(folder.iterdir())
    except OSError:  # Reading the tables reports it. A folder that cannot be opened is not an absent one.
        return {".": ""} if os.path.lexists(folder) else {}
    for path in paths:
        if _STARTS_AS_TABLE.match(path.stem.lower()):
            hashes[path.name] = ""
        if _is_table(path):
            with suppress(OSError), open_to_read(path) as file:
                hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


@contextmanager
def unchanged(folder: Path) -> Iterator[dict[str, str]]:
    """Gives its `file_hashes`, and raises `TableError` if a table changes before the block ends."""
    before = file_hashes(folder)
    try:
        yield before
    finally:  # Also in place of an error, which a table that is half written may well cause.
        if changed := [name for name, sha256 in before.items() ^ file_hashes(folder).items() if sha256]:
            raise TableError(
                f"{folder / min(changed)} changed while it was read. Try again once it has been saved.",
                StillCopyingError.error_type,
            )


def _is_table(path: Path) -> bool:
    return path.stem.lower() in TABLES and path.suffix.lower() in SUFFIXES
