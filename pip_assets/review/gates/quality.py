"""The gates about quality: the controls, and the plausibility of each output."""

from collections.abc import Iterator
from typing import cast

from pip_assets.engine.screening import screen
from pip_assets.model.controls import Control
from pip_assets.model.findings import Severity
from pip_assets.model.nodes import Stage
from pip_assets.model.outcomes import NodeOutcome
from pip_assets.quality.controls import Checked, check_node, check_validation, tally_controls
from pip_assets.review.gates.results import GateFinding
from pip_assets.review.gates.standing import Standing, data_of, found

_NAMES_SHOWN = 3


def standing_controls(standing: Standing, *, whole: bool = False) -> list[Control]:
    """Over the last work on each survey, whichever run did it. Unless `whole`, those left out do not count.

    A run's own controls count what that run did, so a run with nothing to do would clear them.
    """
    checks = (check for check in _checks(standing) if whole or not standing.is_out(check.item))
    return tally_controls(checks, standing.project.settings.controls.model_dump())


def _checks(standing: Standing) -> Iterator[Checked]:
    state, is_remote = standing.state, standing.project.settings.source.type != "folder"
    datasets = standing.project.datasets
    nodes = [
        NodeOutcome("acquire", name, name, "succeeded")
        for name, held in state.inventory(standing.project.settings.inventory).items()
        if held.raw
    ]
    nodes += [NodeOutcome("validate", name, name, "succeeded") for name in state.validations]
    for key, failure in state.failures.items():
        stage, _, entity = key.partition(":")
        why = failure.error_type, failure.message
        nodes.append(NodeOutcome(cast(Stage, stage), entity, failure.survey_id, "failed", "stale", *why))
    for node in nodes:
        yield from check_node(node, is_remote and node.survey_id not in datasets)
    for survey_id, validation in state.validations.items():
        yield from check_validation(survey_id, validation.findings, validation.geography)


def controls(standing: Standing, counted: list[Control]) -> Iterator[GateFinding]:
    for control, whole in zip(counted, standing_controls(standing, whole=True), strict=True):
        name = control.control_id
        if control.passed is False:
            data = control.threshold, {item: standing.checksum(item) for item in control.concerns}
            yield found("controls", "below_threshold", name, _shortfall(control), data)
        elif whole.passed is False:
            message = f"{_shortfall(whole)} It passes without the surveys that the release leaves out."
            yield found("controls", "below_threshold_outside", name, message, severity="warning")


def _shortfall(control: Control) -> str:
    names = list(control.concerns)
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return (
        f"The control {control.control_id} has {control.success:,} successes in {control.total:,}, and needs "
        f"{control.threshold * 100:g}%. It concerns {', '.join(names[:_NAMES_SHOWN])}{more}. "
        f"The first: {control.concerns[names[0]]}"
    )


def plausibility(standing: Standing) -> Iterator[GateFinding]:
    project, year = standing.project, standing.question.ppp_year
    severity: Severity = "error" if project.settings.releases.block_on_plausibility else "warning"
    for warning in screen(project, standing.side, standing.question):
        basis = standing.side.bases.get(warning.key or "")
        # The message gives the neighbour that it was compared with.
        data = basis and data_of(basis, year), [word for word in warning.message.split() if "_" in word]
        subject = warning.key or "release"
        yield found("plausibility", warning.code, subject, warning.message, data, severity, warning.key)
