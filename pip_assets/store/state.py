"""The manifest's segments, folded into what is on record now."""

from collections.abc import Iterator

from msgspec import Struct

from pip_assets.store.records import (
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
    Tombstone,
    Validation,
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
        for name in Changes.__struct_fields__:
            table = getattr(self, name)
            for key, record in getattr(segment.changes, name).items():
                self.changed_at[name] = segment.number
                if record is None:
                    table.pop(key, None)
                else:
                    table[key] = record

    def inventory(self, name: str) -> dict[str, Acquisition]:
        """One acquisition inventory, by survey_id."""
        prefix = acquisition_key(name, "")
        return {a.entry.survey_id: a for key, a in self.acquisitions.items() if key.startswith(prefix)}

    def artifacts(self) -> Iterator[Artifact]:
        everything = Changes(
            acquisitions={**self.acquisitions},
            clean={**self.clean},
            metadata={**self.metadata},
            deflate={**self.deflate},
        )
        return everything.artifacts()

    def last_change(self, *tables: str) -> int:
        return max(self.changed_at.get(table, 0) for table in tables)
