"""The commands that plan and run the stages."""

from typing import Annotated, Any

import typer

from pip_assets.cli.options import Identity, Json, ReleaseDate, ShowAll, workspace
from pip_assets.cli.printing import print_json

app = typer.Typer()
_SELECT, _FORCE, _TUNE = "Choosing the work", "Rebuilding", "Tuning"
Listed = list[str] | None  # Given with commas, or by repeating the option.

Only = Annotated[
    Listed,
    typer.Option(
        metavar="STAGE,...", help="Only these stages, such as clean,deflate.", rich_help_panel=_SELECT
    ),
]
Surveys = Annotated[
    Listed, typer.Option(metavar="ID,...", help="Only these survey_ids or pip_ids.", rich_help_panel=_SELECT)
]
Countries = Annotated[
    Listed, typer.Option(metavar="ISO3,...", help="Only these countries or regions.", rich_help_panel=_SELECT)
]
CheckMissing = Annotated[
    bool, typer.Option(help="Try again the files that could not be fetched.", rich_help_panel=_SELECT)
]
Rehash = Annotated[
    bool,
    typer.Option(
        "--rehash",
        help="Hash a folder's files again, or download Datalibweb's again.",
        rich_help_panel=_SELECT,
    ),
]
Force = Annotated[
    bool,
    typer.Option("--force", help="Rebuild all that is selected, current or not.", rich_help_panel=_FORCE),
]
ForceSurveys = Annotated[
    Listed,
    typer.Option(metavar="ID,...", help="Rebuild these beside the usual work.", rich_help_panel=_FORCE),
]
Bootstrap = Annotated[
    bool,
    typer.Option("--bootstrap", help="Rebuild outputs that the manifest has lost.", rich_help_panel=_FORCE),
]
BootstrapEntities = Annotated[
    Listed, typer.Option(metavar="ID,...", help="Limit --bootstrap to these.", rich_help_panel=_FORCE)
]
AllowRetirements = Annotated[
    bool,
    typer.Option(
        "--allow-retirements", help="Go on though many surveys would be retired.", rich_help_panel=_FORCE
    ),
]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Worker processes; 0 uses none.", rich_help_panel=_TUNE)
]
Inventory = Annotated[
    str | None, typer.Option(metavar="NAME", help="An acquisition inventory other than the configured one.")
]


@app.command()
def run(
    ctx: typer.Context,
    only: Only = None,
    surveys: Surveys = None,
    countries: Countries = None,
    check_missing: CheckMissing = True,
    rehash: Rehash = False,
    force: Force = False,
    force_surveys: ForceSurveys = None,
    bootstrap: Bootstrap = False,
    bootstrap_entities: BootstrapEntities = None,
    allow_retirements: AllowRetirements = False,
    checkpoint_size: Annotated[
        int, typer.Option(metavar="N", help="Commit after this many surveys.", rich_help_panel=_TUNE)
    ] = 25,
    checkpoint_seconds: Annotated[
        float, typer.Option(metavar="S", help="Commit at least this often.", rich_help_panel=_TUNE)
    ] = 60,
    workers: Workers = None,
    inventory: Inventory = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Print a line for each piece of work.")] = False,
    release_date: ReleaseDate = None,
    identity: Identity = None,
    json: Json = False,
) -> None:
    """Build whatever is not current, from acquiring files to the line-up and the totals."""
    _execute(ctx)


@app.command()
def plan(
    ctx: typer.Context,
    only: Only = None,
    surveys: Surveys = None,
    countries: Countries = None,
    check_missing: CheckMissing = True,
    rehash: Rehash = False,
    force: Force = False,
    force_surveys: ForceSurveys = None,
    bootstrap: Bootstrap = False,
    bootstrap_entities: BootstrapEntities = None,
    show_all: ShowAll = False,
    release_date: ReleaseDate = None,
    identity: Identity = None,
    json: Json = False,
) -> None:
    """Show what `run` would do and why. It writes nothing."""
    from pip_assets.cli.screens.plan import print_plan

    planned = workspace(ctx).plan(**_options(ctx))
    if json:
        print_json(planned)
    else:
        print_plan(planned)


@app.command()
def acquire(
    ctx: typer.Context,
    surveys: Surveys = None,
    countries: Countries = None,
    check_missing: CheckMissing = True,
    rehash: Rehash = False,
    allow_retirements: AllowRetirements = False,
    inventory: Inventory = None,
    create_inventory: Annotated[
        bool, typer.Option("--create-inventory", help="Start a new inventory without asking.")
    ] = False,
    release_date: ReleaseDate = None,
    identity: Identity = None,
    json: Json = False,
) -> None:
    """Fetch new and changed survey files."""
    _execute(ctx, only="acquire")


@app.command()
def validate(
    ctx: typer.Context,
    surveys: Surveys = None,
    countries: Countries = None,
    inventory: Inventory = None,
    workers: Workers = None,
    release_date: ReleaseDate = None,
    identity: Identity = None,
    json: Json = False,
) -> None:
    """Classify the acquired files as valid or invalid."""
    _execute(ctx, only="validate")


def _options(ctx: typer.Context) -> dict[str, Any]:
    """The command's options that choose the work. One that was not given selects everything."""
    others = ("json", "show_all", "create_inventory", "release_date", "identity", "verbose")
    return {name: None if value == () else value for name, value in ctx.params.items() if name not in others}


def _execute(ctx: typer.Context, **fixed: str) -> None:
    from pip_assets.cli.screens.run import conclude, run_with_progress
    from pip_assets.surveys.request import Request

    request, json = Request.of(**_options(ctx), **fixed), ctx.params["json"]
    may_create = ctx.params.get("create_inventory", request.inventory is None)
    conclude(
        run_with_progress(workspace(ctx), request, json, may_create, bool(ctx.params.get("verbose"))), json
    )
