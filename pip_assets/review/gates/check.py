"""Runs every gate, and applies the waivers."""

from collections.abc import Iterable
from datetime import date

from msgspec.structs import replace

from pip_assets.engine.project import Project
from pip_assets.engine.sides import Side
from pip_assets.review.gates import coverage, currency, links, quality
from pip_assets.review.gates.results import GATES, GateFinding, GateSummary, ReleaseCheck
from pip_assets.review.gates.standing import Standing, found
from pip_assets.review.paths import Relative, without_folders
from pip_assets.review.waivers import apply_waivers, read_waivers
from pip_assets.store.records import now

# No release can be made in spite of these.
_NOT_WAIVABLE = ("empty", "manifest_damaged")
_SEVERITIES = ("error", "warning", "note")


def check_release(
    project: Project,
    previous: Side | None,
    *,
    standing: Standing | None = None,
    previous_fault: tuple[str, str] | None = None,
    today: date | None = None,
) -> ReleaseCheck:
    """Runs the gates on the configured release. It writes nothing but cached estimates.

    `previous` is the last release. If that cannot be read, `previous_fault` gives its name and the cause.
    `pip_assets.release.review.review_release(project)` finds it, and also returns both sides.
    """
    standing = standing or Standing(project)
    waivers = read_waivers(project.path(project.settings.releases.waivers))
    covered, controls = coverage.Coverage(standing), quality.standing_controls(standing)
    relative = without_folders(project)
    measured = links.measure_links(standing, covered)
    findings = [
        *currency.lost_records(standing),
        *currency.current(standing),
        *currency.inventories(standing),
        *covered.findings(),
        *coverage.admissible(standing),
        *links.repeated_keys(standing),
        *links.orphans(standing, measured),
        *quality.controls(standing, controls),
        *(coverage.continuity(standing, previous) if previous else ()),
        *([found("continuity", "last_release_unread", *previous_fault)] if previous_fault else ()),
        *quality.plausibility(standing),
        *currency.probe(standing),
    ]
    findings, unused = apply_waivers(
        [_finished(f, relative) for f in findings], waivers, today or date.today()
    )
    order = list(GATES)
    findings.sort(key=lambda f: (order.index(f.gate), not f.blocks, _SEVERITIES.index(f.severity), f.subject))
    return ReleaseCheck(
        passed=not any(finding.blocks for finding in findings),
        release=standing.name,
        findings=findings,
        gates=[_summary(gate, (f for f in findings if f.gate == gate)) for gate in GATES],
        included=list(standing.side.bases),
        withheld=sorted(standing.withheld.values(), key=lambda each: each.survey_id),
        expected=[replace(e, message=relative(e.message)) for e in covered.expected],
        links=measured,
        controls=[
            replace(c, concerns={item: relative(why) for item, why in c.concerns.items()}) for c in controls
        ],
        unused_waivers=unused,
        previous=previous.name if previous else None,
        manifest_version=standing.state.number,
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
