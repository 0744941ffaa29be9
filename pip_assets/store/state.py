"""The store's current records, built by applying the manifest's segments in order."""

from collections.abc import Collection, Iterator

from msgspec import Raw, Struct

from pip_assets.model.decisions import Decision
from pip_assets.store.receipts import (
    Artifact,
    Changes,
    FailedAttempt,
    Holder,
    KnownGeography,
    PublishedTable,
    Segment,
    Skip,
    Tombstone,
    artifacts_in,
)


class State(Struct):
    number: int = 0  # The manifest version: the highest segment number taken.
    store_id: str = ""  # The first writer's token. It changes if the manifest starts over.
    holder: Holder | None = None  # The last writer, which may have ended.
    lost: set[int] = set()  # Missing or damaged segments that a writer has put on record.
    newly_lost: set[int] = set()  # Missing or damaged segments not yet on record.
    changed_at: dict[
        str, int
    ] = {}  # The version at which each table below, and each step's receipts, last changed.

    # By node_key. Each stays JSON until `Receipts` reads it, so that opening a store decodes almost nothing.
    receipts: dict[str, Raw] = {}
    pipeline_versions: dict[str, int] = {}  # By survey_id. Kept after the validation is deleted.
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
                self.changed_at[key.partition(":")[0] if name == "receipts" else name] = self.number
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

    def artifacts(self) -> Iterator[Artifact]:
        return artifacts_in(self.receipts)

    def last_change(self, *parts: str) -> int:
        """Of these tables, or the receipts of these steps."""
        return max(self.changed_at.get(part, 0) for part in parts)
