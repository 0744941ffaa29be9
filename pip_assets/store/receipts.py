"""What the manifest holds. These are a stored format: add fields with defaults, and rename none."""

import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct, field
from msgspec.structs import force_setattr

from pip_assets.model.decisions import Decision
from pip_assets.model.findings import Finding
from pip_assets.model.geography import Geography
from pip_assets.model.nodes import Fingerprint, Reason, digest

# Returns an equal value seen before. Findings repeat, and would be much of a state's memory.
_shared = lru_cache(maxsize=4096)(lambda value: value)
if TYPE_CHECKING:
    import typing_extensions

    F = typing_extensions.TypeVar("F", default=Any)
else:
    F = TypeVar("F")
OWN = ""


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return uuid.uuid4().hex[:16]


class Artifact(Struct, frozen=True, gc=False, omit_defaults=True):
    """A stored file. `sha256` hashes its bytes to detect damage; `content_hash` its values, for staleness.

    A delivery's `content_hash` is the SHA-256 of the file as it came.
    """

    path: str
    size: int
    sha256: str
    content_hash: str
    uncompressed_size: int = 0  # Set if it is compressed as a whole.


class Receipt(Struct, Generic[F], frozen=True, kw_only=True):
    """One completed piece of work: what it consumed, why it ran, and what came of it."""

    fingerprint: Fingerprint
    reasons: tuple[Reason, ...]
    version_id: str = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    manifest_version: int = 0  # The one that the work started from.
    facts: F  # Of a type that its step owns.
    content_hash: str  # Of its output. When it changes, the steps that read that are stale.
    files: dict[str, Artifact] = {}  # Its file under OWN, or else one for each of its outputs.
    findings: tuple[Finding, ...] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "findings", tuple(map(_shared, self.findings)))

    @property
    def artifact(self) -> Artifact:
        """The file of a step that always stores one."""
        return self.files[OWN]

    def file(self, entity_id: str = OWN) -> Artifact | None:
        return self.files.get(entity_id) or self.files.get(OWN)

    def artifacts(self) -> list[Artifact]:
        return list(self.files.values())

    def output_hash(self, entity_id: str) -> str:
        own = self.files.get(entity_id) if entity_id else None
        return own.content_hash if own else self.content_hash

    def is_later_than(self, other: "Receipt") -> bool:
        """By the manifest's order, as clocks differ. The time decides only within one version."""
        return (self.manifest_version, self.created_at) > (other.manifest_version, other.created_at)


def hash_of_outputs(hashes: Collection[str]) -> str:
    """The content hash of a receipt that has a file for each of several outputs."""
    return digest(sorted(hashes)) if len(hashes) > 1 else min(hashes)


class KnownGeography(Struct, frozen=True):
    """The geography of a survey's newest file, and of the file before it."""

    survey_id: str
    raw_sha256: str
    geography: Geography
    earlier: Geography | None


class FailedAttempt(Struct, frozen=True):
    survey_id: str  # Empty for a country or the world.
    error_type: str
    message: str
    inputs: str  # A digest of the fingerprint, to tell whether another attempt would be the same one.


class Skip(Struct, frozen=True):
    """Why a survey is not cleaned."""

    reason: str
    message: str


class Tombstone(Struct, frozen=True):
    survey_id: str
    pip_id: str
    reason: str
    retired_at: datetime
    version_id: str
    artifact: Artifact


class PublishedTable(Struct, frozen=True):
    """A plain Parquet copy of an inventory, as of a manifest version."""

    version_id: str
    as_of: int
    sha256: str
    release: str = ""  # Set for a table that names the release being prepared.


class Holder(Struct, frozen=True):
    """Who holds the lease: user, host and process."""

    token: str
    user: str
    host: str
    pid: int
    process_started: float
    since: datetime
    purpose: str
    lease_seconds: float


class Changes(Struct, omit_defaults=True):
    """Records to set, by key; None deletes one. Each field is a table of `State`."""

    receipts: dict[str, Raw] = {}  # See `State.receipts`.
    pipeline_versions: dict[str, int] = {}
    geographies: dict[str, KnownGeography] = {}
    decisions: dict[str, Decision | None] = {}
    failures: dict[str, FailedAttempt | None] = {}
    skips: dict[str, Skip | None] = {}
    retired: dict[str, Tombstone | None] = {}
    unaccounted: dict[str, bool | None] = {}
    tables: dict[str, PublishedTable] = {}

    def __post_init__(self) -> None:
        deleted = (
            key for key, each in self.receipts.items() if isinstance(each, Raw) and len(each) == len("null")
        )
        self.receipts.update(dict.fromkeys(list(deleted)))  # type: ignore[arg-type]

    def __bool__(self) -> bool:
        return any(getattr(self, table) for table in self.__struct_fields__)

    @classmethod
    def of_receipt(cls, key: str, receipt: Receipt | None) -> "Changes":
        return cls(receipts={key: receipt})  # type: ignore[dict-item]

    @classmethod
    def merged(cls, parts: "Iterable[Changes | None]") -> "Changes | None":
        """Combines changes, with later ones overriding earlier. None if there is nothing to change."""
        if not (present := [part for part in parts if part]):
            return None
        whole = cls()
        for part in present:
            for table in cls.__struct_fields__:
                getattr(whole, table).update(getattr(part, table))
        return whole

    def artifacts(self) -> Iterator[Artifact]:
        return artifacts_in(self.receipts)


class _Files(Struct, gc=False):
    files: dict[str, Artifact] = {}


_FILES = msgspec.json.Decoder(_Files)


def artifacts_in(receipts: Mapping[str, Raw | Receipt | None]) -> Iterator[Artifact]:
    for receipt in receipts.values():
        if receipt is not None:
            yield from (_FILES.decode(receipt) if isinstance(receipt, Raw) else receipt).files.values()


class Segment(Struct, omit_defaults=True):
    """One commit."""

    number: int
    token: str
    written_at: datetime
    changes: Changes
    holder: Holder | None = None  # Set when this segment takes the lease.
    lost: tuple[int, ...] = ()  # Earlier segments found missing or damaged.
