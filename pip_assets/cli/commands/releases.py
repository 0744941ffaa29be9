"""The release commands."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pip_assets.cli.options import (
    FAILED,
    PARTIAL,
    Identity,
    Json,
    ReleaseDate,
    ShowAll,
    exit_unless,
    workspace,
)
from pip_assets.cli.printing import (
    flush,
    print_findings,
    print_json,
    print_table,
    progress_bar,
    say,
)
from pip_assets.cli.screens.release_check import print_check
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import counted

if TYPE_CHECKING:
    from pip_assets.model.release_check import GateFinding

app = typer.Typer()

_NAME_HELP = "A release's name, its date alone, or latest. By default the configured one."
Name = Annotated[str | None, typer.Argument(help=_NAME_HELP, show_default=False)]
OwnName = Annotated[
    str | None, typer.Argument(help="If given, it must be the configured release.", show_default=False)
]
_BLOCKERS_SHOWN = 20  # They are listed before the question, and again after it.
_VERDICTS = {"success": "passed", "error": "failed", "note": "not run"}


@app.command()
def check(
    ctx: typer.Context,
    name: OwnName = None,
    show_all: ShowAll = False,
    release_date: ReleaseDate = None,
    identity: Identity = None,
    json: Json = False,
) -> None:
    """Run the gates, and list what blocks the release."""
    _require_configured(ctx, name)
    result = workspace(ctx).check_release()
    if json:
        print_json(result)
    else:
        print_check(result)
    exit_unless(result.passed)


@app.command()
def waive(
    ctx: typer.Context,
    gate: Annotated[str, typer.Argument(help="The gate whose blocking findings are waived.")],
    reason: Annotated[
        str, typer.Option(help="Why the release may go in spite of them. It stays inside the team.")
    ],
    who: Annotated[str, typer.Option(help="Who allows it.")],
    subjects: Annotated[
        str | None, typer.Option(metavar="NAME,...", help="Only findings about these; * is a wildcard.")
    ] = None,
    code: Annotated[str | None, typer.Option(help="Only findings with this code.")] = None,
    expires: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="The day on which they lapse."),
    ] = None,
    take_all: Annotated[
        bool, typer.Option("--all", help="Waive all that it blocks, without asking.")
    ] = False,
    public_note: Annotated[str, typer.Option(help="What the release's public part says of why.")] = "",
    release_date: ReleaseDate = None,
    identity: Identity = None,
    json: Json = False,
) -> None:
    """Write a waiver for each finding by which a gate blocks now. It lapses when its data changes."""
    waived = workspace(ctx).waive(
        gate,
        reason=reason,
        who=who,
        subjects=subjects,
        code=code,
        expires=expires,
        public_note=public_note,
        confirm=None if take_all or subjects or code else partial(_confirm_waiving, json=json),
    )
    if json:
        return print_json(waived)
    if not waived:
        return say(f"The gate {gate} blocks nothing, so no waiver was written.")
    _print_blockers(waived)
    return say(
        f"\nAdded {counted(len(waived), 'waiver')} to {workspace(ctx).project().settings.releases.waivers}."
    )


def _confirm_waiving(blockers: "list[GateFinding]", json: bool) -> bool:
    if not json:
        _print_blockers(blockers)
    these = counted(len(blockers), "blocker")
    if json or not sys.stdin.isatty():
        raise UsageError(
            f"Nothing was waived. Add --all for the gate's {these}, or choose with --subjects or --code."
        )
    flush()
    return typer.confirm(f"Waive {these}?", abort=True)


def _print_blockers(blockers: "list[GateFinding]") -> None:
    """The first of each code come first, so that a long list hides no kind."""
    seen = defaultdict[str, Iterator[int]](count)
    rows = sorted(((finding.code, finding.subject) for finding in blockers), key=lambda row: row[0])
    turns, advice = [next(seen[code]) for code, _ in rows], "`release check --all` shows them."
    print_table(("code", "subject"), rows, what="blockers", ranks=turns, most=_BLOCKERS_SHOWN, advice=advice)


@app.command()
def freeze(
    ctx: typer.Context,
    name: OwnName = None,
    stata: Annotated[
        bool | None, typer.Option("--stata/--no-stata", help="Add the records as Stata files, with labels.")
    ] = None,
    release_date: ReleaseDate = None,
    identity: Identity = None,
    json: Json = False,
) -> None:
    """Pass the gates, then write the release all at once. Its name can never be used again."""
    from msgspec.structs import asdict
    from rich.filesize import decimal

    from pip_assets.release.freeze import BlockedError

    _require_configured(ctx, name)
    try:
        with progress_bar("Writing records") as progress:
            frozen = workspace(ctx).freeze_release(stata=stata, progress=progress)
    except BlockedError as error:
        if json:
            failure = {"outcome": "failed", "error_type": error.error_type, "message": str(error)}
            print_json(failure | asdict(error.check))
        else:
            print_check(error.check)
        say("Nothing was frozen.", "red", stderr=True)
        raise typer.Exit(FAILED) from None
    if json:
        return print_json(frozen)
    say(f"Froze {frozen.name} in {frozen.path}", "green")
    say(
        f"{counted(frozen.outputs, 'output')}, {counted(frozen.records, 'record')}, {decimal(frozen.bytes)}; "
        f"{counted(frozen.withheld, 'survey')} withheld, {counted(frozen.waivers, 'waiver')} used."
    )
    return say("Its report is public/report.html. `pip-assets release promote` makes it the latest.")


@app.command()
def test(
    ctx: typer.Context,
    name: Annotated[str | None, typer.Argument(help=f"{_NAME_HELP} Or a folder.", show_default=False)] = None,
    public_only: Annotated[
        bool, typer.Option("--public-only", help="For an export without records.")
    ] = False,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Read a frozen release as an outsider would: checksums, schemas, keys and estimates."""
    with progress_bar("Reading records") as progress:
        contract = workspace(ctx).test_release(name, public_only=public_only, progress=progress)
    if json:
        print_json(contract)
    else:
        print_table(
            ("clause", "verdict"),
            [(f.description, _VERDICTS[f.severity]) for f in contract.findings],
            what="clauses",
            ranks=[f.severity != "error" for f in contract.findings],
        )
        print_findings(finding for finding in contract.findings if finding.severity == "error")
        if contract.passed:
            say(f"\n{contract.release} keeps its contract ({counted(contract.files, 'file')}).", "green")
        else:
            say(f"\n{contract.release} breaks its contract. Restore it, or freeze another.", "red")
    exit_unless(contract.passed)


@app.command()
def promote(ctx: typer.Context, name: Name = None, json: Json = False) -> None:
    """Test a frozen release, then point latest.txt at it. Naming an earlier one rolls back."""
    with progress_bar("Reading records") as progress:
        promotion = workspace(ctx).promote_release(name, progress=progress)
    if json:
        return print_json(promotion)
    before = f", in place of {promotion.replaced}" if promotion.replaced not in (None, promotion.name) else ""
    return say(f"{promotion.name} keeps its contract, and is the latest release{before}.", "green")


@app.command("list")
def list_releases(ctx: typer.Context, show_all: ShowAll = False, json: Json = False) -> None:
    """Show the frozen releases, and which is the latest."""
    releases = workspace(ctx).releases()
    if json:
        return print_json(releases)
    if not releases:
        return say("No release has been frozen. `pip-assets release check` says whether one can be.")
    rows = [
        (r.name, r.status, "yes" if r.latest else "", r.frozen_at, r.outputs, r.withheld, r.waivers)
        for r in releases
    ]
    headers = ("release", "status", "latest", "frozen", "outputs", "withheld", "waivers")
    ranks = [(not r.latest, -int(r.name[:8])) for r in releases]
    return print_table(headers, rows, what="releases", ranks=ranks)


@app.command()
def export(
    ctx: typer.Context,
    name: Name = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to put it. By default the workspace's exports.")
    ] = None,
    microdata: Annotated[
        bool, typer.Option("--microdata", help="Copy the confidential records too.")
    ] = False,
    json: Json = False,
) -> None:
    """Copy a release's public folder out. The records stay behind unless you ask for them."""
    from pip_assets.release.frozen.folder import looks_like_release

    opened = workspace(ctx)
    if name and not out and not looks_like_release(name) and not name[0].isdigit():
        out, name = Path(name), None
    exported = opened.export_release(out or opened.root / "exports", name, microdata=microdata)
    if json:
        return print_json(exported)
    say(f"Copied {counted(exported.files, 'file')} to {exported.path}")
    return say(*(("It holds confidential records.", "yellow") if microdata else ("It holds no records.", "")))


@app.command()
def publish(
    ctx: typer.Context,
    url: Annotated[str, typer.Argument(help="Such as s3://BUCKET/FOLDER, or a folder. Without credentials.")],
    name: Name = None,
    microdata: Annotated[
        bool, typer.Option("--microdata", help="Copy the confidential records too.")
    ] = False,
    latest: Annotated[bool, typer.Option(help="Point latest.txt there at it, if it is promoted.")] = True,
    json: Json = False,
) -> None:
    """Test a frozen release, copy its public folder to URL/NAME, and check it there."""
    with progress_bar("Testing and copying") as progress:
        done = workspace(ctx).publish_release(
            url, name, microdata=microdata, latest=latest, progress=progress
        )
    if json:
        return print_json(done)
    say(
        f"Published {done.url}: {counted(done.files, 'file')} checked, {done.copied:,} of them copied.",
        "green",
    )
    before = f", in place of {done.replaced}" if done.replaced not in (None, done.latest) else ""
    say(f"latest.txt there names {done.latest}{before}." if done.latest else "There is no latest.txt there.")
    if latest and not done.promoted:
        say(
            f"Only the promoted release moves latest.txt. Give `pip-assets release promote {done.name}`, "
            "then publish again.",
            "yellow",
        )
    return say(
        *(("It holds confidential records.", "yellow") if microdata else ("No records were copied.", ""))
    )


@app.command()
def notes(
    ctx: typer.Context,
    old: Annotated[str, typer.Argument(help="The earlier release: its name, its date alone, or latest.")],
    new: Annotated[str, typer.Argument(help="The later one, or current for the working state.")] = "current",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a workbook (.xlsx) or a page (.html).")
    ] = None,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """The tables of a "What's New" note, old against new. They are safe to pass on."""
    from pip_assets.cli.screens.notes import print_notes

    with progress_bar("Comparing") as progress:
        result = workspace(ctx).release_notes(old, new, out=out, progress=progress)
    if json:
        print_json(result)
    else:
        print_notes(result, out)
    if not result.is_whole:
        raise typer.Exit(PARTIAL)


def _require_configured(ctx: typer.Context, name: str | None) -> None:
    from pip_assets.release.frozen.folder import is_short_for
    from pip_assets.release.gates.candidate import release_name

    if name and not is_short_for(name.strip().upper(), configured := release_name(workspace(ctx).project())):
        raise UsageError(
            f"The store is being prepared for {configured}, not {name}. Set `release` in pip-assets.yml and "
            "run again, or check a frozen release with `pip-assets release test`."
        )
