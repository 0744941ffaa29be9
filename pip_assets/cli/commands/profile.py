"""The profile command."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pip_assets.cli.options import Json, LineColumns, LinesLcu, LinesRelative, Of, workspace
from pip_assets.cli.printing import print_json, say
from pip_assets.model.wording import some_of

if TYPE_CHECKING:
    from pip_assets.analysis.poverty_profile.contents import PovertyProfile

app = typer.Typer()
_PARTS = {"histogram": "The distribution", "lorenz": "The Lorenz curve", "growth": "Growth incidence"}


@app.command()
def profile(
    ctx: typer.Context,
    pip_id: Annotated[
        str | None,
        typer.Argument(metavar="[PIP_ID]", help="An output, a survey or a dataset; by default the only one."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Repeat it for several tables. By default area and subnatid1."),
    ] = None,
    # A list, so that a second line is refused and does not replace the first.
    line: Annotated[
        list[float] | None, typer.Option(metavar="X", help="A poverty line in PPP dollars a day.")
    ] = None,
    line_lcu: LinesLcu = None,
    line_column: LineColumns = None,
    line_relative: LinesRelative = None,
    of: Of = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="PIP_ID", help="Measure growth since it; by default the last comparable survey."
        ),
    ] = None,
    price_ratio: Annotated[
        float | None,
        typer.Option(
            metavar="X", help="This survey's prices over the earlier one's, in place of PPP prices."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The .xlsx or the .html; the other goes beside it. Or a folder."),
    ] = None,
    json: Json = False,
) -> None:
    """Write one survey's poverty profile, as a workbook and an HTML page."""
    written = workspace(ctx).profile(
        pip_id,
        by=by,
        line=line,
        line_lcu=line_lcu,
        line_column=line_column,
        line_relative=line_relative,
        of=of,
        against=against,
        price_ratio=price_ratio,
        out=out,
    )
    return print_json(written) if json else _print_summary(written)


def _print_summary(written: "PovertyProfile") -> None:
    from pip_assets.report.poverty_profile.wording import Wording

    words, rate = Wording(written), written.headline.headcount
    say(f"{written.pip_id}. {words.line}")
    errors = (
        f", standard error {rate.se:.6f}, 95% interval {rate.low:.6f} to {rate.high:.6f}"
        if rate.se is not None
        else ""
    )
    say(f"Poverty rate {rate.value:.6f}{errors}.", "bold")
    for text in filter(None, [words.errors(), words.negatives()]):
        say(text)
    for text in written.cautions:
        say(text, "yellow")
    for table in written.breakdowns:
        if blank := [group.label for group in table.groups if group.note]:
            say(f"By {table.column}, these are blank to protect households: {some_of(blank)}.", "dim")
    for part, why in written.left_out.items():
        say(f"{_PARTS[part]} is left out. {why}", "dim")
    for hint in _hints(written):
        say(hint, "dim")
    say(f"\nWorkbook: {written.workbook}\nPage:     {written.page}")


def _hints(written: "PovertyProfile") -> Iterator[str]:
    """How to replace a code that the profile had to print."""
    from pip_assets.report.poverty_profile.names import is_named

    if written.country == written.pip_id[:3]:
        yield (
            f"{written.country} has no name. Add it to country_list.csv among the auxiliary tables, with the "
            "columns country_code, country_name and region_code."
        )
    if unnamed := [table.column for table in written.breakdowns if not is_named(table)]:
        yield (
            f"Without a label, these go by their names: {some_of(unnamed)}. Label them in the survey's file, "
            "or give a dataset's field a description."
        )
