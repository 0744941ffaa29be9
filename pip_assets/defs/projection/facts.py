"""What one asset partition should show."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from pip_assets.defs.graph import SURVEY_CHECKS, UNVERSIONED
from pip_assets.defs.internals.events import Metadata, Verdict
from pip_assets.model.nodes import digest

# "failed" is on record in the manifest; "unfinished" is known only to the run that met it.
Status = Literal["built", "skipped", "failed", "unfinished"]


class Fact(Struct, frozen=True):
    asset: str
    survey_id: str
    status: Status
    identity: str  # Changes when there is something new to show.
    description: str
    metadata: Callable[[], Metadata]  # Most facts are shown already, so it is made on demand.
    data_version: str = ""
    code_version: str = UNVERSIONED
    # The parents that have moved on since it was built. None when that cannot be told.
    outdated: frozenset[str] | None = frozenset()
    verdict: Verdict | None = None

    @property
    def is_red(self) -> bool:
        return self.status in ("failed", "unfinished")


def skipped(
    asset: str, survey_id: str, reason: str, message: str, code_version: str, outdated: frozenset[str] | None
) -> Fact:
    """Shown as materialized: Dagster has no other ending that neither is red nor fails a backfill."""
    description = f"Skipped: {message}"
    return Fact(
        asset,
        survey_id,
        "skipped",
        digest([reason, message, code_version]),
        description,
        lambda: {"status": "skipped", "reason": reason, "message": message},
        f"skipped-{reason}",
        code_version,
        outdated,
        _verdict(asset, True, description),
    )


def failed(asset: str, survey_id: str, error_type: str, message: str, status: Status = "failed") -> Fact:
    return Fact(
        asset,
        survey_id,
        status,
        digest([error_type, message]),
        message,
        lambda: {"status": "failed", "error_type": error_type, "message": message},
        verdict=_verdict(asset, False, message),
    )


def _verdict(asset: str, passed: bool, description: str) -> Verdict | None:
    return Verdict(SURVEY_CHECKS[asset], passed, description) if asset in SURVEY_CHECKS else None
