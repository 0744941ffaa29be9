"""The gates about quality: the controls, and the plausibility of each output."""

from collections.abc import Iterator

from pip_assets.analysis.plausibility import warnings_of
from pip_assets.model.controls import Control
from pip_assets.model.findings import Severity
from pip_assets.model.outcomes import NodeOutcome
from pip_assets.model.release_check import GateFinding
from pip_assets.model.wording import some_of
from pip_assets.quality.controls import Checked, check_node, check_validation, tally_controls
from pip_assets.quality.plausibility.units import is_unit_error
from pip_assets.release.gates.candidate import Candidate, data_of, found


def overall_controls(candidate: Candidate, *, whole: bool = False) -> list[Control]:
    """Over the last work on each survey, whichever run did it. Unless `whole`, those left out do not count.

    A run's own controls count what that run did, so a run with nothing to do would clear them.
    """
    checks = (check for check in _checks(candidate) if whole or not candidate.is_out(check.item))
    return tally_controls(checks, candidate.project.settings.controls.model_dump())


def _checks(candidate: Candidate) -> Iterator[Checked]:
    state, is_remote = candidate.state, candidate.project.settings.source.type != "folder"
    datasets = candidate.project.datasets
    nodes = [
        NodeOutcome("acquire", name, name, "succeeded")
        for name, held in state.inventory(candidate.project.settings.inventory).items()
        if held.raw
    ]
    nodes += [NodeOutcome("validate", name, name, "succeeded") for name in state.validations]
    for key, failure in state.survey_failures().items():
        stage, _, entity = key.partition(":")
        why = failure.error_type, failure.message
        nodes.append(NodeOutcome(stage, entity, failure.survey_id, "failed", "stale", *why))
    for node in nodes:
        yield from check_node(node, is_remote and node.survey_id not in datasets)
    for survey_id, validation in state.validations.items():
        is_admitted = candidate.decisions.admission(survey_id, validation.raw.sha256)
        yield from check_validation(
            survey_id, () if is_admitted else validation.findings, validation.geography
        )


def controls(candidate: Candidate, counted: list[Control]) -> Iterator[GateFinding]:
    for control, whole in zip(counted, overall_controls(candidate, whole=True), strict=True):
        name = control.control_id
        if control.passed is False:
            data = control.threshold, {item: candidate.checksum(item) for item in control.concerns}
            yield found("controls", "below_threshold", name, _shortfall(control), data)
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


def plausibility(candidate: Candidate) -> Iterator[GateFinding]:
    project, year = candidate.project, candidate.query.ppp_year
    setting = project.settings.releases.block_on_plausibility
    for warning in warnings_of(candidate.snapshot):
        output = candidate.snapshot.outputs.get(warning.key or "")
        # The message gives the neighbour that it was compared with.
        data = output and data_of(output, year), [word for word in warning.message.split() if "_" in word]
        subject = warning.key or "release"
        blocks = is_unit_error(warning) if setting is None else setting
        remedies = (
            [f'pip-assets decide {output.survey_id} withhold --reason "..."'] if output and blocks else []
        )
        severity: Severity = "error" if blocks else "warning"
        yield found(
            "plausibility", warning.code, subject, warning.message, data, severity, warning.key, remedies
        )
