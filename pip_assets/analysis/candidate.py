"""What a what-if tries, and the project that it would make of a workspace."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from pip_assets.config.poverty_lines import STANDARD_LINES, lines_in
from pip_assets.config.settings import Settings
from pip_assets.estimates.query import Lines, Query, dollar_lines, make_query, query_of
from pip_assets.lineup.methods import MethodName
from pip_assets.model.decisions import Decision
from pip_assets.model.errors import UsageError
from pip_assets.model.ids import ID_EXAMPLE
from pip_assets.sources.file_names import survey_id_of
from pip_assets.surveys.project import Project


@dataclass(frozen=True)
class Candidate:
    auxiliary: Path | None = None  # A folder of tables, which replace those of the same name.
    decisions: tuple[Decision, ...] = ()  # Each replaces the one that `decide` would replace.
    surveys: tuple[Path, ...] = ()  # Stata files, as if they had arrived in the source.
    method: str | None = None
    ppp_year: int | None = None
    lines: tuple[float, ...] = ()  # In that year's dollars.

    def applied_to(self, project: Project) -> Project:
        """The same workspace opened again, with these in place. No file changes."""
        settings, changes = project.settings, dict[str, object]()
        if self.method:
            changes["lineup"] = settings.lineup.model_copy(update={"method": self.method})
        if self.ppp_year:
            changes |= {
                "ppp_year": self.ppp_year,
                "estimates": settings.estimates.model_copy(update={"lines": {self.ppp_year: self.lines}}),
            }
        tried = project.with_settings(**changes)
        if self.auxiliary:
            tried.try_tables(self.auxiliary)
        kept = (old for old in project.decision_rows if not any(new.replaces(old) for new in self.decisions))
        tried.decision_rows = [*kept, *self.decisions]
        return tried


def survey_files(paths: Iterable[str | os.PathLike[str]]) -> tuple[Path, ...]:
    """Each is a survey's Stata file, or a folder of them."""
    found: list[Path] = []
    for path in (Path(each).expanduser() for each in paths):
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        if not (named := [file for file in files if survey_id_of(file.name) and file.is_file()]):
            raise UsageError(
                f"--survey: {path} is not a file named like {ID_EXAMPLE}.dta, or a folder that has one."
            )
        found += named
    return tuple(found)


def method_name(typed: str) -> str:
    if (name := typed.strip().lower()) not in get_args(MethodName):
        raise UsageError(f"--method: there is no {typed}. Choose {' or '.join(get_args(MethodName))}.")
    return name


def lines_in_both(settings: Settings, ppp_year: int, lines: Lines) -> tuple[Query, tuple[float, ...]]:
    """Today's query and the lines that take its lines' places: given, configured, or else standard."""
    own = query_of(settings)
    if given := dollar_lines(lines, ppp_year) or lines_in(settings.estimates.lines, ppp_year, own.ppp_year):
        return own, given
    standard = dict(zip(STANDARD_LINES.get(own.ppp_year, ()), STANDARD_LINES.get(ppp_year, ()), strict=False))
    if kept := tuple(line for line in own.lines if line.amount in standard):
        return replace(own, lines=kept), tuple(standard[line.amount] for line in kept)
    return replace(own, lines=make_query(own.ppp_year).lines), (make_query(ppp_year).lines[0].amount,)
