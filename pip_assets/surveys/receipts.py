"""The facts in the receipts of a survey's first steps.

They are a stored format: add fields with defaults, and rename none.
"""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from pip_assets.model.catalog import CatalogEntry
from pip_assets.model.cleaning import CleanFacts, DeflateFacts
from pip_assets.model.findings import Finding
from pip_assets.model.nodes import Reason
from pip_assets.store.receipts import OWN, Artifact, Changes, Receipt
from pip_assets.store.state import State
from pip_assets.store.typed_receipts import Receipts


class Acquired(Struct, frozen=True):
    """Its receipt has no file while the listed one could not be fetched."""

    entry: CatalogEntry
    first_sha256: str = ""  # Once it is fetched again: that of the first file with the entry's checksum.


class Validated(Struct, frozen=True):
    """A survey's row of the validation inventory. The receipt's findings are its rows of the report."""

    checksum: str
    raw: Artifact
    raw_version_id: str
    status: Literal["valid", "invalid"]
    pipeline_version: int
    geography: tuple[Finding, ...] = ()  # What the bbox-match control compared.


class CleanOutput(Struct, frozen=True):
    facts: CleanFacts
    first_release: str


Acquisition = Receipt[Acquired]
Validation = Receipt[Validated]
Cleaning = Receipt[dict[str, CleanOutput]]  # Its facts and its files are by pip_id.

ACQUISITIONS = Receipts("acquire", Acquired)  # By acquisition_key.
VALIDATIONS = Receipts("validate", Validated)
CLEANINGS = Receipts("clean", dict[str, CleanOutput])
METADATA = Receipts("metadata", type(None))
DEFLATIONS = Receipts("deflate", DeflateFacts)


def changes_outputs(changes: Changes) -> bool:
    """Whether a commit does more than take files in."""
    intake = ACQUISITIONS.stage, VALIDATIONS.stage
    return any(key.partition(":")[0] not in intake for key in changes.receipts)


def acquisition_key(inventory: str, survey_id: str) -> str:
    return f"{inventory}/{survey_id}"


def held_in(state: State, inventory: str) -> Mapping[str, Acquisition]:
    """One acquisition inventory, by survey_id."""
    return ACQUISITIONS.of(state, acquisition_key(inventory, ""))


def acquisition(
    entry: CatalogEntry, raw: Artifact | None, reasons: tuple[Reason, ...] = (), first_sha256: str = ""
) -> Acquisition:
    return Receipt(
        fingerprint={"checksum": entry.checksum},
        reasons=reasons,
        facts=Acquired(entry, first_sha256),
        content_hash=raw.content_hash if raw else "",
        files={OWN: raw} if raw else {},
    )


def file_version(held: Acquisition) -> str:
    """The entry's checksum, with the file's hash if another file has come under that checksum."""
    is_other = held.files and held.facts.first_sha256 not in ("", held.content_hash)
    return f"{held.facts.entry.checksum} {held.content_hash}" if is_other else held.facts.entry.checksum
