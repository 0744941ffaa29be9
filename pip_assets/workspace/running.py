"""Planning and running the stages."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from pip_assets.analysis.notices import notices_after
from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.model.catalog import Catalog
from pip_assets.model.errors import UsageError
from pip_assets.model.nodes import Stage
from pip_assets.model.outcomes import RunResult
from pip_assets.release.frozen.folder import remember_releases
from pip_assets.runs.outcomes import Tally
from pip_assets.runs.plan import Plan, plan, plan_with
from pip_assets.runs.preflight import discover
from pip_assets.runs.run import Checkpointing, finish, start_run
from pip_assets.surveys.planner import Planner
from pip_assets.surveys.project import Project
from pip_assets.surveys.request import Names, Request
from pip_assets.workspace import first_download
from pip_assets.workspace.base import WorkspaceBase
from pip_assets.workspace.given_inventory import limited_to
from pip_assets.workspace.stage_results import IntakeResult, StageResult, intake_result
from pip_assets.workspace.verbose import Verbose

if TYPE_CHECKING:
    import pandas as pd


class Running(WorkspaceBase):
    def run(
        self,
        *,
        only: Names = None,
        surveys: Names = None,
        countries: Names = None,
        force: bool = False,
        force_surveys: Names = None,
        bootstrap: bool = False,
        bootstrap_entities: Names = None,
        check_missing: bool = True,
        rehash: bool = False,
        allow_retirements: bool = False,
        checkpoint_size: int = Request.checkpoint_size,
        checkpoint_seconds: float = Request.checkpoint_seconds,
        workers: int | None = None,
        inventory: "str | pd.DataFrame | None" = None,
        verbose: bool = False,
        release: str | None = None,
        identity: str | None = None,
    ) -> RunResult:
        """Build whatever is not current, from acquiring files to the line-up and the totals.

        `inventory` is the name of an acquisition inventory, or rows of the validation inventory, of which
        only those surveys are built. `verbose` prints a line for each piece of work, to standard error.
        Bad arguments, set-up errors and interrupts raise. Any other error comes back in the result.
        """
        request = Request.of(
            only,
            force_surveys,
            surveys=surveys,
            countries=countries,
            bootstrap_entities=bootstrap_entities,
            force=force,
            bootstrap=bootstrap,
            check_missing=check_missing,
            rehash=rehash,
            allow_retirements=allow_retirements,
            checkpoint_size=checkpoint_size,
            checkpoint_seconds=checkpoint_seconds,
            workers=workers,
            inventory=inventory if isinstance(inventory, str) else None,
        )
        workspace = self._for(release, identity)
        if not isinstance(inventory, str | None):
            request = limited_to(inventory, request, workspace.project())
        observer = Verbose() if verbose else None
        return workspace.execute(request, observer, create_inventory=request.inventory is None)

    def plan(
        self,
        *,
        only: Names = None,
        surveys: Names = None,
        countries: Names = None,
        force: bool = False,
        force_surveys: Names = None,
        bootstrap: bool = False,
        bootstrap_entities: Names = None,
        check_missing: bool = True,
        rehash: bool = False,
        release: str | None = None,
        identity: str | None = None,
    ) -> Plan:
        """What `run` would do with the same arguments, and why. It writes nothing."""
        request = Request.of(
            only,
            force_surveys,
            surveys=surveys,
            countries=countries,
            bootstrap_entities=bootstrap_entities,
            force=force,
            bootstrap=bootstrap,
            check_missing=check_missing,
            rehash=rehash,
        )
        return plan(self._for(release, identity).project(), request)

    def catalog(self) -> Catalog:
        """The files that the source lists now."""
        project = self.project()
        listed = discover(project, Request(), project.store.read())
        assert listed is not None
        return listed

    def plan_from(self, catalog: Catalog | None) -> Plan:
        """The whole plan for a catalog already fetched, or with None for the files that the store holds."""
        project = self.project()
        return plan_with(Planner(project, Request(), project.store.read(), catalog))

    def acquire(
        self,
        *,
        inventory: str | None = None,
        check_missing: bool = True,
        create_inventory: bool = False,
        release: str | None = None,
        identity: str | None = None,
    ) -> StageResult:
        """Fetch new and changed files and, with `check_missing`, those that failed before.

        The first download from Datalibweb is a large one, so it needs `create_inventory` or, at a
        terminal, a yes. A new `inventory` needs it with a folder source too.
        """
        return (
            self._for(release, identity)
            .acquire_and_validate(
                validate=False,
                inventory=inventory,
                check_missing=check_missing,
                create_inventory=create_inventory,
            )
            .acquisition
        )

    def validate(
        self,
        *,
        inventory: str | None = None,
        workers: int | None = None,
        release: str | None = None,
        identity: str | None = None,
    ) -> StageResult:
        """Classify as valid or invalid each acquired file that is new, or whose checks have changed."""
        return (
            self._for(release, identity)
            .acquire_and_validate(acquire=False, inventory=inventory, workers=workers)
            .validation
        )

    def acquire_and_validate(
        self,
        *,
        acquire: bool = True,
        validate: bool = True,
        inventory: str | None = None,
        check_missing: bool = True,
        create_inventory: bool = False,
        workers: int | None = None,
        release: str | None = None,
        identity: str | None = None,
    ) -> IntakeResult:
        """The first two stages, each of which can be switched off. `inventory` names the acquisition's."""
        if not all(isinstance(switch, bool) for switch in (acquire, validate, create_inventory)):
            raise UsageError("acquire, validate and create_inventory should be True or False.")
        switches: dict[Stage, bool] = {"acquire": acquire, "validate": validate}
        stages = tuple(stage for stage, is_on in switches.items() if is_on)
        request = Request(stages, inventory=inventory, check_missing=check_missing, workers=workers)
        workspace = self._for(release, identity)
        project = workspace.project()
        project.require_release()
        result = (
            workspace.execute(request, create_inventory=create_inventory)
            if stages
            else Tally(project.steps, ()).result()
        )
        return intake_result(project, inventory or project.settings.inventory, result)

    def execute(
        self, request: Request, observer: Observer | None = None, *, create_inventory: bool = True
    ) -> RunResult:
        """Run a request. The methods above and the commands call this."""
        project = self.project()
        refused = None if create_inventory else first_download.refusal(project, request)
        return refused or run_with_notices(project, request, observer)

    def start(self, request: Request) -> Checkpointing:
        """The same run as a generator, which yields the state after each checkpoint."""
        return start_run(self.project(), request)


def run_with_notices(project: Project, request: Request, observer: Observer | None = None) -> RunResult:
    result, state = finish(start_run(project, request, observer))
    remember_releases(project)
    told = notices_after(result, project, state) if state else ()
    return replace(result, warnings=[*result.warnings, *told])
