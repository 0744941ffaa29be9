"""Runs every gate, and applies the waivers."""

from collections.abc import Iterable
from datetime import date

from msgspec.structs import replace

from pip_assets.analysis.snapshots import Snapshot
from pip_assets.engine.project import Project
from pip_assets.model.release_check import GATES, GateFinding, GateSummary, ReleaseCheck
from pip_assets.release.gates import coverage, links, quality, up_to_date
from pip_assets.release.gates.candidate import Candidate, found
from pip_assets.release.gates.waivers import apply_waivers, read_waivers
from pip_assets.report.paths import Relative, without_folders
from pip_assets.store.receipts import now

# No release can be made in spite of these.
_NOT_WAIVABLE = ("empty", "manifest_damaged")
_SEVERITIES = ("error", "warning", "note")


def check_release(
    project: Project,
    previous: Snapshot | None,
    *,
    candidate: Candidate | None = None,
    previous_fault: tuple[str, str] | None = None,
    today: date | None = None,
) -> ReleaseCheck:
    """Runs the gates on the configured release. It writes nothing.

    `previous` is the last release. If that cannot be read, `previous_fault` gives its name and the cause.
    `pip_assets.release.review.review_release(project)` finds it, and also returns both snapshots.
    """
    candidate = candidate or Candidate(project)
    waivers = read_waivers(project.path(project.settings.releases.waivers))
    covered, controls = coverage.Coverage(candidate), quality.overall_controls(candidate)
    relative = without_folders(project)
    measured = links.measure_links(candidate, covered)
    findings = [
        *up_to_date.lost_records(candidate),
        *up_to_date.current(candidate),
        *up_to_date.inventories(candidate),
        *covered.findings(),
        *coverage.admissible(candidate),
        *links.repeated_keys(candidate),
        *links.orphans(candidate, measured),
        *quality.controls(candidate, controls),
        *(coverage.continuity(candidate, previous) if previous else ()),
        *([found("continuity", "last_release_unread", *previous_fault)] if previous_fault else ()),
        *quality.plausibility(candidate),
        *up_to_date.probe(candidate),
    ]
    findings, unused = apply_waivers(
        [_finished(f, relative) for f in findings], waivers, today or date.today()
    )
    order = list(GATES)
    findings.sort(key=lambda f: (order.index(f.gate), not f.blocks, _SEVERITIES.index(f.severity), f.subject))
    return ReleaseCheck(
        passed=not any(finding.blocks for finding in findings),
        release=candidate.name,
        findings=findings,
        gates=[_summary(gate, (f for f in findings if f.gate == gate)) for gate in GATES],
        included=list(candidate.snapshot.outputs),
        withheld=sorted(candidate.withheld.values(), key=lambda each: each.survey_id),
        expected=[replace(e, message=relative(e.message)) for e in covered.expected],
        links=measured,
        controls=[
            replace(c, concerns={item: relative(why) for item, why in c.concerns.items()}) for c in controls
        ],
        unused_waivers=unused,
        previous=previous.name if previous else None,
        manifest_version=candidate.state.number,
        checked_at=now(),
    )


def _finished(finding: GateFinding, relative: Relative) -> GateFinding:
    return replace(
        finding,
        message=relative(finding.message),
        subject=relative(finding.subject),
        description=GATES[finding.gate],
        waivable=finding.code not in _NOT_WAIVABLE,
    )


def _summary(gate: str, findings: Iterable[GateFinding]) -> GateSummary:
    kinds = ["blocks" if f.blocks else "waived" if f.waiver else f.severity for f in findings]
    blocking = kinds.count("blocks")
    return GateSummary(
        gate, GATES[gate], not blocking, blocking, kinds.count("waived"), kinds.count("warning")
    )
