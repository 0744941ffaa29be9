"""Tells the warnings that the last release had too from those that are new."""

from msgspec.structs import replace

from pip_assets.model.release_check import GateFinding
from pip_assets.release.frozen.manifest import ReleaseError
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.gates.candidate import Candidate

_NAMING = ["gate", "code", "subject"]


def marked(findings: list[GateFinding], candidate: Candidate, last: ReleaseSnapshot) -> list[GateFinding]:
    """A warning about an output is new again when its file is."""
    try:
        table = last.table("findings")
    except ReleaseError:  # Every warning then counts as new, which hides nothing.
        return findings
    known = {tuple(row.values()) for row in table.select(_NAMING).to_pylist()}

    def is_known(finding: GateFinding) -> bool:
        # These compare with the last release, so each is about another change than it was then.
        if finding.gate == "continuity" and finding.code != "pinned_older_version":
            return False
        before, now = (each.outputs.get(finding.key or "") for each in (last, candidate.snapshot))
        is_same_file = (before and before.raw_sha256) == (now and now.raw_sha256)
        return is_same_file and (finding.gate, finding.code, finding.subject) in known

    return [replace(f, in_last_release=f.severity == "warning" and is_known(f)) for f in findings]
