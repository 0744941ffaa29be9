"""Runs every gate, and applies the waivers."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from pip_assets.analysis.snapshots import Snapshot
from pip_assets.config.loading import load_settings
from pip_assets.model.decisions import KINDS
from pip_assets.model.release_check import GATES, GateFinding, GateSummary, ReleaseCheck
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.gates import coverage, known_warnings, links, quality, settings, totals, up_to_date
from pip_assets.release.gates.candidate import Candidate, found
from pip_assets.release.gates.continuity import Continuity
from pip_assets.release.gates.waivers import apply_waivers, read_waivers
from pip_assets.report.paths import Relative, without_folders
from pip_assets.store.receipts import now
from pip_assets.surveys.project import Project

# No release can be made in spite of these.
_NOT_WAIVABLE = ("empty", "manifest_damaged", "unsigned_decision")
_SEVERITIES = ("error", "warning", "note")


def check_release(
    candidate: Candidate, baselines: Sequence[ReleaseSnapshot], unread: Mapping[str, str]
) -> ReleaseCheck:
    """Runs the gates on a candidate. It writes nothing.

    `baselines` are the releases that it must continue, the last one first. `unread` says, by name, why
    others could not be read.
    """
    project = candidate.project
    waivers = read_waivers(project.path(project.settings.releases.waivers))
    covered, controls = coverage.Coverage(candidate), quality.overall_controls(candidate)
    relative = without_folders(project)
    measured = links.measure_links(candidate, covered)
    continuity = Continuity(candidate, covered.expected)
    breaks = [
        f for each in reversed(baselines) for f in (*continuity.since(each), *totals.since(candidate, each))
    ]
    findings = [
        *settings.slips(candidate),
        *up_to_date.lost_records(candidate),
        *up_to_date.current(candidate),
        *up_to_date.inventories(candidate),
        *covered.findings(continuity.renamed),
        *totals.gaps(candidate),
        *coverage.admissible(candidate),
        *links.repeated_keys(candidate),
        *links.orphans(candidate, measured),
        *quality.controls(candidate, controls),
        *{(f.code, f.subject): f for f in breaks}.values(),
        *continuity.steps_back(list(baselines)),
        *(found("continuity", "last_release_unread", name, why) for name, why in unread.items()),
        *quality.plausibility(candidate, baselines),
        *up_to_date.probe(candidate),
    ]
    options = _given_options(project)
    findings = [_finished(f, relative, options) for f in findings]
    findings, unused = apply_waivers(findings, waivers, project.today)
    if baselines:
        last = max(baselines, key=lambda each: each.name == candidate.name)
        findings = known_warnings.marked(findings, candidate, last)
    applies = {"continuity": bool(baselines), "probe": project.settings.identity == "PROD"}
    order = list(GATES)
    sizes = _populations([*baselines, candidate.snapshot])
    findings.sort(key=lambda f: (-sizes.get(f.subject.partition("_")[0].upper(), 0), f.subject))
    findings.sort(key=lambda f: f.in_last_release)
    findings.sort(key=lambda f: (order.index(f.gate), not f.blocks, _SEVERITIES.index(f.severity)))
    return ReleaseCheck(
        passed=not any(finding.blocks for finding in findings),
        release=candidate.name,
        findings=findings,
        gates=[_summary(gate, findings, applies.get(gate, True)) for gate in GATES],
        included=list(candidate.snapshot.outputs),
        withheld=sorted(candidate.withheld.values(), key=lambda each: each.survey_id),
        expected=[replace(e, message=relative(e.message)) for e in covered.expected],
        links=measured,
        controls=[
            replace(c, concerns={item: relative(why) for item, why in c.concerns.items()}) for c in controls
        ],
        unused_waivers=unused,
        previous=baselines[0].name if baselines else None,
        decisions=[each for each in candidate.decisions.all if each.decision in KINDS],
        manifest_version=candidate.state.number,
        checked_at=now(),
    )


def _populations(snapshots: Iterable[Snapshot]) -> dict[str, float]:
    """The latest of each country, by which findings are ranked."""
    outputs = (output for snapshot in snapshots for output in snapshot.outputs.values())
    by_year = sorted(outputs, key=lambda output: output.framework.reporting_year)
    return {each.survey.country_code: max(each.populations.values()) for each in by_year if each.populations}


def _given_options(project: Project) -> str:
    """The --release and --identity that this check was given, which the offered commands need too."""
    filed, used = load_settings(project.root)[0], project.settings
    given = (name for name in ("release", "identity") if getattr(filed, name) != getattr(used, name))
    return "".join(f" --{name} {getattr(used, name)}" for name in given)


def _finished(finding: GateFinding, relative: Relative, options: str) -> GateFinding:
    subject, is_waivable = relative(finding.subject), finding.code not in _NOT_WAIVABLE
    # A subject may be two words or a file's name, so what a shell could act on is left to a wildcard.
    pattern = re.sub(r"[^\w.-]", "?", subject) or "*"
    waive = f'pip-assets release waive {finding.gate} --code {finding.code} --subjects "{pattern}"{options}'
    waiving = [f'{waive} --reason "..." --who "..."'] if is_waivable and finding.severity == "error" else []
    remedies = (each + options * each.startswith("pip-assets run") for each in finding.remedies)
    return replace(
        finding,
        message=relative(finding.message),
        subject=subject,
        remedies=(*remedies, *waiving),
        description=GATES[finding.gate],
        waivable=is_waivable,
    )


def _summary(gate: str, findings: Iterable[GateFinding], applies: bool) -> GateSummary:
    kinds = [
        "blocks" if f.blocks else "waived" if f.waiver else f.severity for f in findings if f.gate == gate
    ]
    counts = kinds.count("blocks"), kinds.count("waived"), kinds.count("warning")
    return GateSummary(gate, GATES[gate], not counts[0], *counts, applies or bool(kinds))
