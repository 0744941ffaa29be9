"""What must hold of the published inventories. Dagster's blocking checks and the release gates ask here.

The Parquet copies are checked as they lie in the store, since those are what other programs read.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from pip_assets.inventories import fields
from pip_assets.inventories import tables as inventories
from pip_assets.inventories.copies import Copy, copies
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of
from pip_assets.store.artifacts import Listing
from pip_assets.store.state import State
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import ACQUISITIONS, acquisition_key

if TYPE_CHECKING:
    import pyarrow as pa

TableName = Literal["acquisition_inventory", "validation_report", "validation_inventory", "pip_inventory"]
TABLE_NAMES: tuple[TableName, ...] = get_args(TableName)
_ROLES: dict[tuple[str, str], TableName] = {
    ("acquire", "inventory"): "acquisition_inventory",
    ("validate", "report"): "validation_report",
    ("validate", "inventory"): "validation_inventory",
    ("clean", "inventory"): "pip_inventory",
}
_FILE_KEY = fields.key_of(fields.ACQUISITION)


class _Unreadable(Exception):
    pass


def table_copies(project: Project) -> dict[TableName, Copy]:
    every = copies(project.settings.inventory, project.settings.release_name)
    return {_ROLES[copy.stage, copy.role]: copy for copy in every if (copy.stage, copy.role) in _ROLES}


def is_up_to_date(copy: Copy, state: State) -> bool:
    """Whether the manifest has the copy on record as written after the last change to its sources."""
    known = state.tables.get(copy.name)
    return (known.as_of if known else 0) >= state.last_change(*copy.follows)


class Published:
    """The copies beside the manifest, each read once. They lag while a writer is at work."""

    def __init__(self, project: Project, state: State | None = None) -> None:
        self.project = project
        self.state = state or project.store.read()
        self.copies = table_copies(project)
        self._tables: dict[TableName, pa.Table] = {}
        self._breaches: dict[TableName, list[Finding]] = {}

    @cached_property
    def files(self) -> dict[TableName, bytes | None]:
        return {name: self.project.store.storage.read(copy.path) for name, copy in self.copies.items()}

    def table(self, name: TableName) -> "pa.Table":
        import pyarrow as pa
        import pyarrow.parquet as pq

        if name not in self._tables:
            copy, data = self.copies[name], self.files[name]
            if data is None and self.state.last_change(*copy.follows):
                raise _Unreadable(f"{copy.path} is missing")
            try:
                self._tables[name] = _empty(name) if data is None else pq.read_table(pa.BufferReader(data))
            except (pa.ArrowException, OSError):
                raise _Unreadable(f"{copy.path} is not a whole Parquet file") from None
        return self._tables[name]

    def breaches(self, name: TableName) -> list[Finding]:
        """Of the table's pandera schema."""
        from pip_assets.inventories.schemas import breaches, shared_schema  # pandera is slow to import.

        if name not in self._breaches:
            self._breaches[name] = breaches(shared_schema(name), self.table(name))
        return self._breaches[name]

    def rows(self, name: TableName, *columns: str) -> list[tuple[Any, ...]]:
        table = self.table(name)
        if absent := [column for column in columns if table.column_names.count(column) != 1]:
            raise _Unreadable(f"{self.copies[name].path} does not have one column {absent[0]}")
        return list(zip(*(table[column].to_pylist() for column in columns), strict=True))


class Invariant(NamedTuple):
    table: TableName
    name: str
    description: str
    breaches: Callable[[Published], Iterable[str]]

    def check(self, published: Published) -> Finding:
        """A success, or an error that counts the breaches and names the first few."""
        try:
            breaches = sorted(self.breaches(published))
        except _Unreadable as error:
            breaches = [str(error)]
        file = published.copies[self.table].path
        if not breaches:
            return Finding("success", self.name, "", self.description, 0, self.table, file)
        message = f"{some_of(breaches, 5, '; ')}. `pip-assets run` repairs what it can."
        return Finding("error", self.name, message, self.description, len(breaches), self.table, file)


def check_invariants(project: Project, state: State | None = None) -> list[Finding]:
    """One finding for each invariant: `key` is its table and `code` its name."""
    published = Published(project, state)
    return [invariant.check(published) for invariant in INVARIANTS]


def _empty(name: TableName) -> "pa.Table":
    return inventories.Table(fields.types_of(fields.TABLES[name]), []).to_arrow()


def _of_schema(table: TableName, name: str, description: str) -> Invariant:
    """The part of the table's schema that is reported under this name."""
    return Invariant(
        table,
        name,
        description,
        lambda published: [f.message for f in published.breaches(table) if f.code == name],
    )


def _matches_manifest(name: TableName, published: Published) -> Iterator[str]:
    copy, data = published.copies[name], published.files[name]
    known = published.state.tables.get(copy.name)
    if not is_up_to_date(copy, published.state):
        yield f"{copy.path} is behind the manifest, as after a run that was cut short"
    elif (known.sha256 if known else None) != (None if data is None else hashlib.sha256(data).hexdigest()):
        yield f"{copy.path} is not the file on record"


def _covers_inventory(published: Published) -> Iterator[str]:
    reported = {row[0] for row in published.rows("validation_report", "table_name")}
    listed = {row[0] for row in published.rows("validation_inventory", "survey_id")}
    yield from (f"{survey_id} is not in the report" for survey_id in listed - reported)
    yield from (f"{survey_id} is in the report alone" for survey_id in reported - listed)


def _current_acquisitions(published: Published) -> Iterator[str]:
    rows = published.rows("acquisition_inventory", *_FILE_KEY, "Checksum", "data_available")
    held = {("{}_{}_{}_{}_M_{}_A_{}_{}".format(*row).upper(), row[-2]) for row in rows if row[-1] == "Yes"}
    own = acquisition_key(published.project.settings.inventory, "")
    held |= {  # A run may have been given another inventory.
        (other.facts.entry.survey_id.upper(), other.facts.entry.checksum)
        for key, other in ACQUISITIONS.of(published.state).items()
        if other.file() and not key.startswith(own)
    }
    for survey_id, checksum in published.rows("validation_inventory", "survey_id", "Checksum"):
        if (str(survey_id).upper(), checksum) not in held:
            yield f"{survey_id} was validated from a file that is not its current acquisition"


def _receipts_resolve(published: Published) -> Iterator[str]:
    listing = Listing(published.project.store.artifacts)
    recorded = {artifact.path: artifact for artifact in published.state.artifacts()}
    for path, artifact in recorded.items():
        if damage := listing.damage(artifact):
            yield f"{path} is {'missing' if damage == 'output_missing' else 'damaged'}"
    for row in published.rows("pip_inventory", "path_dlw", "path_data", "path_metadata", "path_deflated"):
        yield from (f"{path} has no receipt" for path in row if path and path not in recorded)


_KEYS = {name: key for name in TABLE_NAMES if (key := fields.key_of(fields.TABLES[name]))}
_SCHEMA = "It has every column, each of its type and with the values that it may hold."
INVARIANTS = (
    *(_of_schema(name, "schema", _SCHEMA) for name in TABLE_NAMES),
    *(
        Invariant(name, "matches_manifest", "It is the copy on record.", partial(_matches_manifest, name))
        for name in TABLE_NAMES
    ),
    *(_of_schema(name, "unique_keys", f"One row for each {', '.join(key)}.") for name, key in _KEYS.items()),
    _of_schema("acquisition_inventory", "one_checksum_per_file", "Each file has one checksum."),
    Invariant(
        "validation_report",
        "covers_inventory",
        "It reports on exactly the surveys of the validation inventory.",
        _covers_inventory,
    ),
    Invariant(
        "validation_inventory",
        "current_acquisitions",
        "Each validated file is the current acquisition of its survey.",
        _current_acquisitions,
    ),
    Invariant(
        "pip_inventory",
        "receipts_resolve",
        "Each receipt's file is in the store, at its recorded size and not marked as damaged.",
        _receipts_resolve,
    ),
)
