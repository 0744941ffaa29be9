"""What the manifest holds. These are a stored format: add fields with defaults, and rename none."""

import uuid
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal, Self

from msgspec import Raw, Struct, field
from msgspec.structs import force_setattr

from pip_assets.model.catalog import CatalogEntry
from pip_assets.model.cleaning import CleanFacts, DeflateFacts
from pip_assets.model.decisions import Decision
from pip_assets.model.findings import Finding
from pip_assets.model.geography import Geography
from pip_assets.model.nodes import Fingerprint, Reason, digest

# Returns an equal value seen before. Findings and column names repeat, and would be 40% of a state's memory.
_shared = lru_cache(maxsize=4096)(lambda value: value)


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


class Receipt(Struct, frozen=True, kw_only=True):
    """One completed piece of work: what it consumed, and why it ran."""

    fingerprint: Fingerprint
    reasons: tuple[Reason, ...]
    version_id: str = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    manifest_version: int = 0  # The one that the work started from.

    def is_later_than(self, other: "Receipt") -> bool:
        """By the manifest's order, as clocks differ. The time decides only within one version."""
        return (self.manifest_version, self.created_at) > (other.manifest_version, other.created_at)

    def file(self, entity_id: str) -> Artifact | None:
        """The file that it stored for an entity, if any."""
        return getattr(self, "artifact", None)

    def artifacts(self) -> list[Artifact]:
        return [file] if (file := self.file("")) else []

    def output_hash(self, entity_id: str) -> str:
        """A hash of the outputs. When it changes, the steps that read them are stale."""
        return file.content_hash if (file := self.file(entity_id)) else self.version_id


class StepReceipt(Receipt, frozen=True, kw_only=True):
    """The receipt of any step without a table of its own. `facts` is JSON that only its step reads."""

    facts: Raw
    content_hash: str
    artifact: Artifact | None = None
    findings: tuple[Finding, ...] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "facts", self.facts.copy())  # Or it would keep its whole segment in memory.

    @classmethod
    def of(cls, facts: Raw, artifact: Artifact | None, findings: tuple[Finding, ...], **rest: Any) -> Self:
        content_hash = digest([facts, artifact and artifact.content_hash])
        return cls(facts=facts, content_hash=content_hash, artifact=artifact, findings=findings, **rest)

    def output_hash(self, entity_id: str) -> str:
        return self.content_hash


class Acquisition(Receipt, frozen=True, kw_only=True):
    entry: CatalogEntry
    raw: Artifact | None  # None while the listed file could not be fetched.
    first_sha256: str = ""  # Once it is fetched again: that of the first file with the entry's checksum.

    @property
    def file_version(self) -> str:
        """The entry's checksum, with the file's hash if another file has come under that checksum."""
        if self.raw and self.first_sha256 not in ("", self.raw.content_hash):
            return f"{self.entry.checksum} {self.raw.content_hash}"
        return self.entry.checksum

    def file(self, entity_id: str) -> Artifact | None:
        return self.raw


class Validation(Receipt, frozen=True, kw_only=True):
    """A survey's row of the validation inventory and its rows of the report, committed together."""

    checksum: str
    raw: Artifact
    raw_version_id: str
    status: Literal["valid", "invalid"]
    pipeline_version: int
    findings: tuple[Finding, ...]
    geography: tuple[Finding, ...] = ()  # What the bbox-match control compared.

    def __post_init__(self) -> None:
        force_setattr(self, "findings", tuple(map(_shared, self.findings)))

    def output_hash(self, entity_id: str) -> str:
        return self.raw.content_hash


class KnownGeography(Struct, frozen=True):
    """The geography of a survey's newest file, and of the file before it."""

    survey_id: str
    raw_sha256: str
    geography: Geography
    earlier: Geography | None


class CleanOutput(Struct, frozen=True):
    artifact: Artifact
    facts: CleanFacts
    first_release: str

    def __post_init__(self) -> None:
        force_setattr(self.facts, "columns", _shared(self.facts.columns))


class CleanReceipt(Receipt, frozen=True, kw_only=True):
    outputs: dict[str, CleanOutput]  # By pip_id.

    def file(self, entity_id: str) -> Artifact | None:
        return self.outputs[entity_id].artifact if entity_id in self.outputs else None

    def artifacts(self) -> list[Artifact]:
        return [output.artifact for output in self.outputs.values()]

    def output_hash(self, entity_id: str) -> str:
        hashes = {pip_id: output.artifact.content_hash for pip_id, output in self.outputs.items()}
        return hashes.get(entity_id) or (
            digest(sorted(hashes.values())) if len(hashes) > 1 else min(hashes.values())
        )


class MetadataReceipt(Receipt, frozen=True, kw_only=True):
    artifact: Artifact


class DeflateReceipt(Receipt, frozen=True, kw_only=True):
    artifact: Artifact
    facts: DeflateFacts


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

    acquisitions: dict[str, Acquisition | None] = {}
    validations: dict[str, Validation | None] = {}
    pipeline_versions: dict[str, int] = {}
    geographies: dict[str, KnownGeography] = {}
    clean: dict[str, CleanReceipt | None] = {}
    metadata: dict[str, MetadataReceipt | None] = {}
    deflate: dict[str, DeflateReceipt | None] = {}
    receipts: dict[str, StepReceipt | None] = {}
    decisions: dict[str, Decision | None] = {}
    failures: dict[str, FailedAttempt | None] = {}
    skips: dict[str, Skip | None] = {}
    retired: dict[str, Tombstone | None] = {}
    unaccounted: dict[str, bool | None] = {}
    tables: dict[str, PublishedTable] = {}

    def __bool__(self) -> bool:
        return any(getattr(self, table) for table in self.__struct_fields__)

    @classmethod
    def of(cls, table: str, key: str, record: Any) -> "Changes":
        return cls(**{table: {key: record}})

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
        return artifacts_in(self)


def artifacts_in(tables: object) -> Iterator[Artifact]:
    """The files named by the receipts of a `Changes` or a `State`."""
    for table in ("acquisitions", "clean", "metadata", "deflate", "receipts"):
        for receipt in filter(None, getattr(tables, table).values()):
            yield from receipt.artifacts()


class Segment(Struct, omit_defaults=True):
    """One commit."""

    number: int
    token: str
    written_at: datetime
    changes: Changes
    holder: Holder | None = None  # Set when this segment takes the lease.
    lost: tuple[int, ...] = ()  # Earlier segments found missing or damaged.
