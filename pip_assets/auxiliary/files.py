"""Finds the file of each auxiliary table."""

import re
from pathlib import Path

from pip_assets.model.errors import TableError
from pip_assets.model.findings import Finding

REQUIRED = ("pfw", "cpi", "ppp", "pop")
TABLES = (*REQUIRED, "spop", "gdp", "pce", "gdm", "country_list", "income_groups")
SUFFIXES = (".csv", ".xlsx", ".xls")

_STARTS_AS_TABLE = re.compile(f"({'|'.join(TABLES)})(?![a-z])")


def find_tables(folder: Path, overrides: Path | None) -> tuple[dict[str, Path], list[Finding]]:
    """The file of each table, and warnings about files that seem meant as a table but are not read."""
    paths, unread = _scan(folder)
    if overrides is not None:
        replacements, unread_replacements = _scan(overrides)
        if not replacements:
            raise TableError(
                f"{overrides} holds no auxiliary table. Name each file after the table that it replaces: "
                f"{', '.join(TABLES)}, as .csv or .xlsx."
            )
        paths, unread = paths | replacements, unread | unread_replacements
    for name in REQUIRED:
        if name not in paths:
            near = "".join(f" {path.name} is not read." for path, table in unread.items() if table == name)
            raise TableError(
                f"{folder} has no {name}.csv or {name}.xlsx.{near} Add the table under that name."
            )
    return paths, [
        Finding(
            "warning",
            "auxiliary_file_unread",
            f"{path} is not read. If it is the {name} table, save it as {name}.csv or {name}.xlsx.",
            file=path.name,
        )
        for path, name in unread.items()
    ]


def _scan(folder: Path) -> tuple[dict[str, Path], dict[Path, str]]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise TableError(
            f"The folder of auxiliary tables, {folder}, cannot be opened ({error.strerror}). Check its path."
        ) from None
    paths: dict[str, Path] = {}
    near: dict[Path, str] = {}
    for path in entries:
        name = path.stem.lower()
        if name in TABLES and path.suffix.lower() in SUFFIXES:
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
        return any(path.stem.lower() == name and path.suffix.lower() in SUFFIXES for path in folder.iterdir())
    except OSError:
        return False
