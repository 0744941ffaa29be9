"""What the gates look at: one manifest version, and the part of it that the release would hold."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from pip_assets.engine.basis import Basis
from pip_assets.engine.estimating import Estimates, estimate_side
from pip_assets.engine.fingerprints import digest
from pip_assets.engine.project import Project
from pip_assets.engine.sides import StoredSide
from pip_assets.model.findings import Severity
from pip_assets.review.current_estimates import question_of
from pip_assets.review.gates.results import GateFinding, Withheld
from pip_assets.review.versions import CURRENT
from pip_assets.store.state import State, acquisition_key

_NEVER_CLEANED = ("module", "module_not_downloaded", "superseded", "not_selected")


def release_name(project: Project) -> str:
    project.require_release()
    settings = project.settings
    return f"{settings.release}_{settings.ppp_year}_{settings.identity}"


class Standing:
    """The manifest is read once, so that a run beside us cannot mix two versions into a release.

    `side` holds the outputs that are not withheld, and its `absent` says why the others are.
    """

    def __init__(self, project: Project, state: State | None = None) -> None:
        self.project = project
        self.name = release_name(project)
        self.state = state or project.store.read()
        self.question = question_of(project.settings)
        self.side = side = StoredSide(CURRENT, project.store, self.state)
        self.withheld = {each.survey_id: each for each in self._withheld()}
        held = {pip_id: each.message for each in self.withheld.values() for pip_id in each.pip_ids}
        side.bases = {pip_id: basis for pip_id, basis in side.bases.items() if pip_id not in held}
        side.absent = {**side.absent, **held}

    @cached_property
    def estimates(self) -> Estimates:
        return estimate_side(self.side, self.question, self.project.store)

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


def data_of(basis: Basis, ppp_year: int) -> object:
    """What an output's figures in the release rest on. Values that they do not use are left out."""
    deflators, year = basis.deflators, str(ppp_year)
    prices = {key: value for key, value in (deflators.cpi | deflators.ppp).items() if year in key}
    return basis.survey_id, basis.clean_hash, basis.framework, prices, basis.values.pop, deflators.gdm
