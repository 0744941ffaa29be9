"""Reading what the store holds: outputs, inventories, findings and logs."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Literal, get_args

from msgspec.structs import replace

from pip_assets.analysis.parallel import Progress
from pip_assets.analysis.plausibility import warning_rows
from pip_assets.inventories import run_log
from pip_assets.inventories import tables as inventories
from pip_assets.inventories.run_log import StageAttempt
from pip_assets.inventories.tables import Row, Table
from pip_assets.model.controls import Control
from pip_assets.model.errors import NotBuiltError, UsageError
from pip_assets.model.ids import SurveyId, parse_survey_id
from pip_assets.model.nodes import node_key
from pip_assets.model.wording import did_you_mean
from pip_assets.runs.warnings import findings_of_output
from pip_assets.store.artifacts import Listing
from pip_assets.store.state import State
from pip_assets.surveys.outputs import deflated_output
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import ACQUISITIONS, CLEANINGS, VALIDATIONS
from pip_assets.surveys.selection import resolve
from pip_assets.workspace.base import WorkspaceBase

if TYPE_CHECKING:
    import pandas as pd

InventoryKind = Literal["acquisition", "validation", "pip", "retired"]


class Contents(WorkspaceBase):
    def load(self, pip_id: str) -> "pd.DataFrame":
        """One output's deflated and clean columns, side by side."""
        store = self.project().store
        return deflated_output(store.read(), pip_id).load(store.artifacts).to_table().to_pandas()

    def inventory(self, kind: InventoryKind = "pip", *, name: str | None = None) -> "pd.DataFrame":
        """One of the inventories. `name` picks an acquisition inventory other than the configured one."""
        return self.inventory_rows(kind, name).to_pandas()

    def findings(self, survey_id: str | None = None, *, plausibility: bool = True) -> "pd.DataFrame":
        """The validation report, then the warnings of later stages and of plausibility."""
        return self.finding_rows(survey_id, plausibility).to_pandas()

    def controls(self) -> list[Control]:
        """The quality controls of the latest run."""
        return run_log.latest_controls(self.project().store)

    def log(self) -> list[StageAttempt]:
        """Each stage's latest attempt, with its failures by error type and by country."""
        project = self.project()
        return run_log.latest_attempts(project.store, [step.name for step in project.steps])

    def inventory_rows(self, kind: InventoryKind, name: str | None = None) -> Table:
        """The rows behind `inventory`, for the command, which does without pandas."""
        project = self.project()
        store, state = project.store, project.store.read()
        match kind:
            case "acquisition":
                return inventories.acquisition_inventory(state, _inventory_named(project, state, name))
            case "validation":
                return inventories.validation_inventory(state, store.root)
            case "pip":
                release = project.settings.release_name
                return inventories.pip_inventory(state, release, store.root, Listing(store.artifacts))
            case "retired":
                return inventories.retired_inventory(state, store.root)
        raise UsageError(f"There is no {kind} inventory. They are {', '.join(get_args(InventoryKind))}.")

    def finding_rows(
        self, survey_id: str | None, plausibility: bool, progress: Progress | None = None
    ) -> Table:
        """The rows behind `findings`."""
        project = self.project()
        state = project.store.read()
        wanted = VALIDATIONS.of(state).keys() if survey_id is None else _validated(state, survey_id)
        report = inventories.validation_report(state, VALIDATIONS.of(state).keys() & wanted)
        report.rows.extend(_later_rows(state, sorted(wanted), project.settings.ppp_year))
        # After a loss in the manifest, the figures are not known until a run has mended it.
        if plausibility and not state.newly_lost:
            report.rows.extend(
                row for row in warning_rows(project, state, progress) if row["table_name"] in wanted
            )
        return report


def _later_rows(state: State, survey_ids: list[str], ppp_year: int) -> Iterator[Row]:
    """The warnings that are no part of the validation report."""
    for survey_id in survey_ids:
        validation, clean = VALIDATIONS.of(state).get(survey_id), CLEANINGS.of(state).get(survey_id)
        found = [("Geography", finding) for finding in (validation.facts.geography if validation else ())]
        for pip_id in clean.facts if clean else ():
            found += [
                ("Processing", finding) for finding in findings_of_output(state, survey_id, pip_id, ppp_year)
            ]
        for source, finding in dict.fromkeys(found):
            if finding.severity in ("error", "warning"):
                warning = replace(finding, severity="warning", description=f"{source}: {finding.code}")
                yield inventories.report_row(survey_id, warning)


def _validated(state: State, survey_id: str) -> Collection[str]:
    surveys = [parse_survey_id(held.facts.entry.survey_id) for held in ACQUISITIONS.of(state).values()]
    wanted = resolve([survey_id.strip()], "findings", surveys, SurveyId.possible_pip_ids)
    if not wanted & VALIDATIONS.of(state).keys():
        keys = (node_key(stage, survey) for survey in wanted for stage in ("acquire", "validate"))
        causes = [state.failures[key].message for key in keys if key in state.failures]
        cause = causes[0] if causes else "`pip-assets validate` does that."
        raise NotBuiltError(f"{survey_id} has not been validated. {cause}")
    return wanted


def _inventory_named(project: Project, state: State, name: str | None) -> str:
    known = sorted({key.partition("/")[0] for key in ACQUISITIONS.of(state)})
    if name is not None and name not in known:
        raise UsageError(f"There is no acquisition inventory {name}.{did_you_mean(name, known)}")
    return name or project.settings.inventory
