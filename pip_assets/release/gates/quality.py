"""The gates about quality: the controls, and the plausibility of each output."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pip_assets.analysis.plausibility import clean_summary_of, warnings_of
from pip_assets.inventories.standing_controls import standing_checks
from pip_assets.model.controls import Control
from pip_assets.model.findings import Finding, Severity
from pip_assets.model.release_check import GateFinding
from pip_assets.model.wording import some_of
from pip_assets.quality.controls import tally_controls
from pip_assets.quality.plausibility.check import is_gross_error
from pip_assets.quality.plausibility.subject import times
from pip_assets.quality.plausibility.units import is_unit_error
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.gates.candidate import Candidate, data_of, found
from pip_assets.release.gates.remedies import for_failure, for_wrong_output


def overall_controls(candidate: Candidate, *, whole: bool = False) -> list[Control]:
    """Over the last work on each survey. Unless `whole`, those left out of the release do not count."""
    standing = standing_checks(candidate.project, candidate.state, candidate.decisions)
    checks = (check for check in standing if whole or not candidate.is_out(check.item))
    return tally_controls(checks, candidate.project.settings.controls.model_dump())


def controls(candidate: Candidate, counted: list[Control]) -> Iterator[GateFinding]:
    for control, whole in zip(counted, overall_controls(candidate, whole=True), strict=True):
        name = control.control_id
        if control.passed is False:
            data = control.threshold, {item: candidate.checksum(item) for item in control.concerns}
            # Where it concerns several surveys, no one command settles it.
            only, *others = control.concerns
            remedies = [] if others else for_failure(candidate, only)
            yield found("controls", "below_threshold", name, _shortfall(control), data, remedies=remedies)
        elif whole.passed is False:
            message = f"{_shortfall(whole)} It passes without the surveys that the release leaves out."
            yield found("controls", "below_threshold_outside", name, message, severity="warning")


def _shortfall(control: Control) -> str:
    names = list(control.concerns)
    return (
        f"The control {control.control_id} has {control.success:,} successes in {control.total:,}, and needs "
        f"{control.threshold * 100:g}%. It concerns {some_of(names, 3)}. "
        f"The first: {control.concerns[names[0]]}"
    )


def plausibility(candidate: Candidate, baselines: Sequence[ReleaseSnapshot]) -> Iterator[GateFinding]:
    project, year = candidate.project, candidate.query.ppp_year
    setting = project.settings.releases.block_on_plausibility
    warnings = warnings_of(candidate.snapshot)
    flagged = {warning.key for warning in warnings if is_unit_error(warning)}
    originals = _originals(candidate, warnings)
    for warning in (*warnings, *_against_own_figures(candidate, baselines, flagged)):
        output = candidate.snapshot.outputs.get(warning.key or "")
        # The message gives the neighbour that it was compared with.
        data = output and data_of(output, year), [word for word in warning.message.split() if "_" in word]
        subject = warning.key or "release"
        is_original = warning.code == "duplicate_data" and warning.key in originals
        blocks = setting or (is_gross_error(warning) and not is_original)
        remedies = for_wrong_output(candidate, output) if output and blocks else []
        severity: Severity = "error" if blocks else "warning"
        yield found(
            "plausibility", warning.code, subject, warning.message, data, severity, warning.key, remedies
        )


def _originals(candidate: Candidate, warnings: list[Finding]) -> set[str]:
    """Outputs that were released as they are, and whose data a new file has copied. The copy blocks."""
    outputs, alike = candidate.snapshot.outputs, defaultdict(list)
    for output in (outputs[str(each.key)] for each in warnings if each.code == "duplicate_data"):
        alike[clean_summary_of(candidate.snapshot, output).signature].append(output)
    originals = set()
    for twins in alike.values():
        old = [
            t for t in twins if (was := candidate.released.get(t.pip_id)) and was.raw_sha256 == t.raw_sha256
        ]
        if len({each.survey.key for each in old}) == 1:
            originals |= {each.pip_id for each in old}
    return originals


def _against_own_figures(
    candidate: Candidate, baselines: Sequence[ReleaseSnapshot], flagged: set[str | None]
) -> Iterator[Finding]:
    """Neighbours and national accounts may be lacking, and only preferred outputs are compared with them."""
    snapshot, limit = candidate.snapshot, candidate.project.settings.plausibility.min_unit_factor
    chosen, widest = snapshot.preferred(), {row.pip_id: row for row in reversed(candidate.estimates.rows)}
    same_round = (each for each in baselines if each.manifest.query.ppp_year == candidate.query.ppp_year)
    last = next((each for each in same_round if each.name != candidate.name), None)
    for pip_id, row in sorted(widest.items()):
        first = chosen[snapshot.outputs[pip_id].slot].pip_id
        if first != pip_id:
            code, witness, other = "mean_off_other_module", first, widest.get(first)
        elif last:
            code, witness = "mean_off_last_release", last.name
            other = next(iter(last.estimated.get(pip_id, ())), None)
        else:
            continue
        if first in flagged or not (row.mean_ppp and other and other.mean_ppp):
            continue
        if (factor := max(row.mean_ppp / other.mean_ppp, other.mean_ppp / row.mean_ppp)) >= limit:
            side = "above" if row.mean_ppp > other.mean_ppp else "below"
            message = (
                f"{pip_id}: the mean is {times(factor)} times {side} "
                f"that of {witness} for the same survey. One of the two is probably in another unit or "
                "currency. "
                "Check welfare's unit, and the factors that `pip-assets explain` shows."
            )
            yield Finding("warning", code, message, key=pip_id)
