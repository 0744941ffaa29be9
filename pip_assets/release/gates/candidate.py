"""The release candidate: one manifest version, without the surveys that are withheld."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from pip_assets.analysis.estimates import Estimates, estimate_outputs
from pip_assets.analysis.snapshots import StoreSnapshot
from pip_assets.analysis.versions import CURRENT
from pip_assets.engine.project import Project
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import query_of
from pip_assets.model.findings import Severity
from pip_assets.model.nodes import digest
from pip_assets.model.release_check import GateFinding, Withheld
from pip_assets.store.state import State, acquisition_key

_NEVER_CLEANED = ("module", "module_not_downloaded", "superseded", "not_selected")


def release_name(project: Project) -> str:
    project.require_release()
    settings = project.settings
    return f"{settings.release}_{settings.ppp_year}_{settings.identity}"


class Candidate:
    """The manifest is read once, so that a run beside us cannot mix two versions into a release.

    `snapshot` holds the outputs that are not withheld, and its `absent` says why the others are.
    """

    def __init__(self, project: Project, state: State | None = None) -> None:
        self.project = project
        self.name = release_name(project)
        self.state = state or project.store.read()
        self.query = query_of(project.settings)
        self.snapshot = snapshot = StoreSnapshot(CURRENT, project, self.state, todays_code=True)
        self.withheld = {each.survey_id: each for each in self._withheld()}
        held = {pip_id: each.message for each in self.withheld.values() for pip_id in each.pip_ids}
        snapshot.outputs = {
            pip_id: output for pip_id, output in snapshot.outputs.items() if pip_id not in held
        }
        snapshot.absent = {**snapshot.absent, **held}

    @cached_property
    def estimates(self) -> Estimates:
        return estimate_outputs(self.snapshot, self.query)

    def is_out(self, survey_id: str) -> bool:
        """Whether the release does without this survey by design, so that its faults cannot reach it."""
        skip = self.state.skips.get(survey_id)
        return survey_id in self.withheld or (skip is not None and skip.reason in _NEVER_CLEANED)

    def checksum(self, survey_id: str) -> str | None:
        held = self.state.acquisitions.get(acquisition_key(self.project.settings.inventory, survey_id))
        return held.entry.checksum if held else None

    def _withheld(self) -> Iterator[Withheld]:
        def withheld(survey_id: str, reason: Literal["invalid", "not_in_release"], message: str) -> Withheld:
            receipt = self.state.clean.get(survey_id)
            return Withheld(survey_id, tuple(sorted(receipt.outputs)) if receipt else (), reason, message)

        for survey_id, validation in sorted(self.state.validations.items()):
            skip = self.state.skips.get(survey_id)
            if validation.status == "invalid" and not (skip and skip.reason in _NEVER_CLEANED):
                message = f"It is withheld as invalid. `pip-assets findings {survey_id}` says why."
                yield withheld(survey_id, "invalid", message)
        for survey_id, dataset in sorted(self.project.datasets.items()):
            if not dataset.in_release:
                message = f"It is withheld, as dataset {dataset.name} has in_release: false."
                yield withheld(survey_id, "not_in_release", message)


def found(
    gate: str,
    code: str,
    subject: str,
    message: str,
    data: object = None,
    severity: Severity = "error",
    key: str | None = None,
) -> GateFinding:
    """A waiver of it lapses when `data` changes. Messages may be reworded, so they are no evidence."""
    # The letter keeps a spreadsheet from taking it for a number.
    evidence = f"x{digest((gate, code, subject, data))[:12]}"
    return GateFinding(severity, code, message, key=key, gate=gate, subject=subject, evidence=evidence)


def data_of(output: Provenance, ppp_year: int) -> object:
    """The inputs of an output's figures in the release, as the evidence of a finding about it."""
    deflators, year = output.deflators, str(ppp_year)
    prices = {key: value for key, value in (deflators.cpi | deflators.ppp).items() if year in key}
    return output.survey_id, output.clean_hash, output.framework, prices, output.values.pop, deflators.gdm
