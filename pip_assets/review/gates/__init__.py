"""The gates that a release must pass. `pip_assets.release.review.review_release` finds their inputs."""

from pip_assets.review.gates.check import check_release
from pip_assets.review.gates.results import (
    GATES,
    Expected,
    GateFinding,
    GateSummary,
    Link,
    ReleaseCheck,
    Waiver,
    Withheld,
)

__all__ = [
    "GATES",
    "Expected",
    "GateFinding",
    "GateSummary",
    "Link",
    "ReleaseCheck",
    "Waiver",
    "Withheld",
    "check_release",
]
