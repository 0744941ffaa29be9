"""The manifest's segments, folded into what is on record now."""

from collections.abc import Collection, Iterator

from msgspec import Struct

from pip_assets.model.decisions import Decision
from pip_assets.store.receipts import (
    Acquisition,
    Artifact,
    Changes,
    CleanReceipt,
    DeflateReceipt,
    FailedAttempt,
    Holder,
    KnownGeography,
    MetadataReceipt,
    PublishedTable,
    Segment,
    Skip,
    StepReceipt,
    Tombstone,
    Validation,
    artifacts_in,
)


def acquisition_key(inventory: str, survey_id: str) -> str:
    return f"{inventory}/{survey_id}"


class State(Struct):
    number: int = 0  # The manifest version: the highest segment number taken.
    store_id: str = ""  # The first writer's token. It changes if the manifest starts over.
    holder: Holder | None = None  # The last writer, who may be long gone.
    lost: set[int] = set()  # Missing or damaged segments that a writer has put on record.
    newly_lost: set[int] = set()  # Those that none has yet.
    changed_at: dict[str, int] = {}  # The version at which each table below last changed.

    acquisitions: dict[str, Acquisition] = {}  # By acquisition_key.
    validations: dict[str, Validation] = {}  # By survey_id, as are the next two.
    pipeline_versions: dict[str, int] = {}  # Outlives the validation that it counts.
    clean: dict[str, CleanReceipt] = {}
    metadata: dict[str, MetadataReceipt] = {}  # By pip_id, as is the next.
    deflate: dict[str, DeflateReceipt] = {}
    receipts: dict[str, StepReceipt] = {}  # Of every other step, by node_key.
    decisions: dict[str, Decision] = {}  # As the last run found them, by `Decision.key`.
    geographies: dict[str, KnownGeography] = {}  # By family.
    failures: dict[str, FailedAttempt] = {}  # By node_key.
    skips: dict[str, Skip] = {}  # By survey_id.
    retired: dict[str, Tombstone] = {}  # By "survey_id/pip_id".
    unaccounted: dict[str, bool] = {}  # pip_ids with files whose records were lost.
    tables: dict[str, PublishedTable] = {}

    def apply(self, segment: Segment) -> None:
        self.number = segment.number
        self.store_id = self.store_id or segment.token
        self.holder = segment.holder or self.holder
        self.lost.update(segment.lost)
        self.newly_lost.difference_update(segment.lost)
        self.update(segment.changes)

    def update(self, changes: Changes) -> None:
        for name in Changes.__struct_fields__:
            table = getattr(self, name)
            for key, record in getattr(changes, name).items():
                self.changed_at[name] = self.number
                if record is None:
                    table.pop(key, None)
                else:
                    table[key] = record

    def only(self, keys: Collection[str] | None = None) -> "State":
        """A copy that can be changed by itself, with the records that have these keys or with all."""
        copy = State(self.number, self.store_id)
        for name in Changes.__struct_fields__:
            table = getattr(self, name)
            getattr(copy, name).update(table if keys is None else {k: table[k] for k in keys if k in table})
        return copy

    def survey_failures(self) -> dict[str, FailedAttempt]:
        return {key: failure for key, failure in self.failures.items() if failure.survey_id}

    def inventory(self, name: str) -> dict[str, Acquisition]:
        """One acquisition inventory, by survey_id."""
        prefix = acquisition_key(name, "")
        return {a.entry.survey_id: a for key, a in self.acquisitions.items() if key.startswith(prefix)}

    def artifacts(self) -> Iterator[Artifact]:
        return artifacts_in(self)

    def last_change(self, *tables: str) -> int:
        return max(self.changed_at.get(table, 0) for table in tables)
