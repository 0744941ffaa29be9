"""Release notes as a workbook or as one offline HTML page."""

import io
import os
from itertools import chain, groupby
from pathlib import Path

from openpyxl import Workbook

from pip_assets.formats.atomic import write_atomically
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.errors import UsageError
from pip_assets.release.destinations import require_safe_destination
from pip_assets.release.notes import tables
from pip_assets.release.notes.contents import Notes
from pip_assets.report.page import fill_page
from pip_assets.report.poverty_profile.sheet import Sheet
from pip_assets.surveys.project import Project


def checked_path(project: Project, out: str | os.PathLike[str]) -> Path:
    """Refuses a bad one before any long work."""
    path = Path(out).expanduser().absolute()
    if path.suffix.lower() not in (".xlsx", ".html", ".htm") or path.is_dir():
        raise UsageError(f"--out: {path.name} should be a file whose name ends in .xlsx or .html.")
    require_safe_destination(project, path)
    return path


def write_notes(project: Project, notes: Notes, path: Path) -> None:
    write_atomically(path, _workbook(notes) if path.suffix.lower() == ".xlsx" else _page(project, notes))


def _page(project: Project, notes: Notes) -> bytes:
    world = [t for t in notes.totals if (t.group, t.poverty_line) == (WORLD_CODE, notes.poverty_line)]
    return fill_page(
        project,
        "notes.html",
        styles=["profile.css", "notes.css"],
        scripts=[],
        notes=notes,
        tables=tables,
        world=world,
        statuses={status: list(own) for status, own in groupby(notes.surveys, lambda each: each.status)},
    ).encode()


def _workbook(notes: Notes) -> bytes:
    book, title = Workbook(), tables.title(notes)
    book.remove(book.worksheets[0])
    book.properties.creator = "pip-assets"
    summary = [
        *(("Summary", text) for text in tables.headline(notes)),
        *(("Caution", text) for text in notes.cautions),
        *(("Estimates", text) for text in tables.meanings(notes.totals)),
        *tables.METHOD.items(),
    ]
    unit = f"Money is in {notes.ppp_year} PPP dollars per person per day"
    unit += "." if notes.old_ppp_year == notes.ppp_year else f", and was in {notes.old_ppp_year} PPPs."
    Sheet(book, "Summary", title, unit).table(["Topic", "Note"], summary)

    def add(name: str, heading: str, about: str, table: tables.Table) -> None:
        if table.rows:
            sheet = Sheet(book, name, heading, f"{title}. {about}")
            sheet.table(*table)
            sheet.add_filters()

    year, latest = notes.headline_year, list(chain.from_iterable(tables.by_line(notes).values()))
    adding = "The causes add up to the change."
    add(f"Regions in {year}", f"Regions and the world in {year}", adding, tables.totals_table(latest))
    add("Every year", "Regions and the world in every year", adding, tables.totals_table(notes.totals))
    surveys = tables.surveys_table(notes.surveys, notes.poverty_line, is_full=True)
    add("Country-years", "New, dropped, renamed and revised country-years", unit, surveys)
    about = f"{unit} A rate's change and causes are in percentage points."
    add("Figures", "Changed poverty rates, means and Ginis", about, tables.figures_table(notes.figures))
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()
