"""The commands that look after the store."""

from typing import Annotated

import typer

from pip_assets.cli.options import Json, ShowAll, exit_unless, workspace
from pip_assets.cli.printing import print_findings, print_json, print_list, print_table, say
from pip_assets.model.wording import counted

app = typer.Typer()


@app.command()
def verify(
    ctx: typer.Context,
    readers: Annotated[
        bool, typer.Option("--readers", help="Also compare the two Stata readers on your files.")
    ] = False,
    show_all: ShowAll = False,
    json: Json = False,
) -> None:
    """Check every stored file against its checksum."""
    result = workspace(ctx).verify_store(readers=readers)
    if json:
        print_json(result)
    else:
        print_findings(result.findings)
        compared = f", and read {counted(result.compared, 'survey')} both ways" if readers else ""
        say(f"Checked {counted(result.files, 'file')} ({_size(result.bytes)}){compared}.")
        say(*(("The store is sound.", "green") if result.passed else ("The store has faults.", "red")))
    exit_unless(result.passed)


@app.command()
def gc(
    ctx: typer.Context,
    apply: Annotated[bool, typer.Option("--apply", help="Delete. Without it, only list.")] = False,
    keep: Annotated[int, typer.Option(metavar="N", help="Versions of each output to keep.")] = 3,
    json: Json = False,
) -> None:
    """Delete the files that nothing needs. Current outputs and raw deliveries always stay."""
    garbage = workspace(ctx).collect_garbage(apply=apply, keep=keep)
    if json:
        return print_json(garbage)
    if not garbage.files:
        return say("There is nothing to delete.")
    amount = f"{counted(len(garbage.files), 'file')} ({_size(garbage.bytes)})"
    if apply:
        return say(f"Deleted {amount}.")
    print_list(garbage.files, lambda file: say(file, "dim"), what="files")
    return say(f"{amount} can go. Nothing was deleted; add --apply to do that.")


@app.command()
def probe(ctx: typer.Context, json: Json = False) -> None:
    """Test that the store's disk or share gives the guarantees that we rely on."""
    result = workspace(ctx).probe_store()
    if json:
        print_json(result)
    else:
        rows = [(f.description, "failed" if f.severity == "error" else "passed") for f in result.findings]
        print_table(("guarantee", "verdict"), rows)
        print_findings(finding for finding in result.findings if finding.severity == "error")
        verdict = "passed the probe" if result.passed else "is no safe place for a store. Choose another"
        say(f"\n{result.store} {verdict}.", "green" if result.passed else "red")
    exit_unless(result.passed)


@app.command()
def forget(
    ctx: typer.Context,
    releases: Annotated[
        bool, typer.Option("--releases", help="The folder of releases, in place of the store.")
    ] = False,
    json: Json = False,
) -> None:
    """Start afresh after removing the store on purpose. It deletes no data."""
    path = workspace(ctx).forget_store(releases=releases)
    if json:
        return print_json({"path": path})
    risk = " The names of the releases that it held can be used again." if releases else ""
    return say(f"If {path} is missing or empty, the workspace now starts it afresh.{risk}")


def _size(count: int) -> str:
    from rich.filesize import decimal

    return decimal(count)
