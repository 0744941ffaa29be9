"""Tells the warnings that the last release had too from those that are new."""

import math
import re
from collections import defaultdict

from msgspec.structs import replace

from pip_assets.model.release_check import GateFinding
from pip_assets.release.frozen.manifest import ReleaseError
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.gates.candidate import Candidate

# An amount, share or factor, as against a year, a small count or a part of an id.
_MEASURE = re.compile(r"(?<![\w.])(\d+(?:[,.]\d+)+|\d+(?= times))")
_TOLERANCE = 0.02  # A routine revision of prices or populations should not bring every warning back.


def marked(findings: list[GateFinding], candidate: Candidate, last: ReleaseSnapshot) -> list[GateFinding]:
    """A warning is new again when it says something else, or is about an output whose file is new."""
    try:
        table = last.table("findings")
    except ReleaseError:  # Every warning then counts as new, which hides nothing.
        return findings
    said = defaultdict(list)
    for row in table.to_pylist():  # A public copy has no messages, with the same effect.
        said[row["gate"], row["code"], row["subject"]].append(row.get("message") or "")

    def is_known(finding: GateFinding) -> bool:
        # These compare with the last release, so each is about another change than it was then.
        if finding.gate == "continuity" and finding.code != "pinned_older_version":
            return False
        before, now = (each.outputs.get(finding.key or "") for each in (last, candidate.snapshot))
        is_same_file = (before and before.raw_sha256) == (now and now.raw_sha256)
        earlier = said[finding.gate, finding.code, finding.subject]
        return is_same_file and any(_says_the_same(each, finding.message) for each in earlier)

    return [replace(f, in_last_release=f.severity == "warning" and is_known(f)) for f in findings]


def _says_the_same(before: str, now: str) -> bool:
    """Whether the words, names and years are equal, and the measures nearly so."""
    old, new = _MEASURE.split(before), _MEASURE.split(now)
    return old[::2] == new[::2] and all(map(_is_near, old[1::2], new[1::2]))


def _is_near(old: str, new: str) -> bool:
    try:
        return math.isclose(float(old.replace(",", "")), float(new.replace(",", "")), rel_tol=_TOLERANCE)
    except ValueError:  # Such as 1.2.3 in the reason for a decision.
        return old == new
