"""The estimates of the working state, as the settings and a caller's options ask for them."""

from collections.abc import Iterable, Iterator
from typing import get_args, get_type_hints

from msgspec.structs import asdict, replace

from pip_assets.config.settings import Settings
from pip_assets.engine.basis import preferred
from pip_assets.engine.choosing import Years, breakdown_column, choose, country_codes
from pip_assets.engine.estimating import Estimates, Progress, estimate_side
from pip_assets.engine.inventories import Schema, Table
from pip_assets.engine.project import Project
from pip_assets.engine.request import Names
from pip_assets.engine.sides import StoredSide
from pip_assets.estimates.question import Estimate, Question, ask
from pip_assets.model.errors import UsageError
from pip_assets.model.findings import Finding
from pip_assets.review.versions import CURRENT, whole_state

Lines = float | Iterable[float] | None
_NAMES_SHOWN = 5


def question_of(
    settings: Settings,
    ppp_year: int | None = None,
    lines: Lines = None,
    lines_lcu: Lines = None,
    floor: bool | None = None,
    by: str | None = None,
) -> Question:
    """Whatever is not given comes from the settings. Their lines are in their own PPP year's dollars."""
    if ppp_year is not None and (isinstance(ppp_year, bool) or not isinstance(ppp_year, int)):
        raise UsageError("--ppp-year should be a year, such as 2017.")
    own, year = settings.estimates, settings.ppp_year if ppp_year is None else ppp_year
    dollars, local = _listed(lines), _listed(lines_lcu)
    if not dollars and not local and year == settings.ppp_year:
        dollars = list(own.lines)
    floor = own.floor if floor is None else floor
    return ask(year, dollars, local, floor=floor, by=by, min_group_rows=own.min_group_rows)


def current_estimates(
    project: Project,
    question: Question,
    surveys: Names = None,
    countries: Names = None,
    years: Years = None,
    preferred_only: bool = False,
    progress: Progress | None = None,
) -> Estimates:
    state = whole_state(project.store)
    side = StoredSide(CURRENT, project.store, state)
    bases, findings = choose(side, surveys, countries, years), list[Finding]()
    if preferred_only:
        first_choices = preferred(side.bases.values())
        bases = [basis for basis in bases if first_choices[basis.slot] is basis]
    if question.by is not None:
        question = replace(question, by=breakdown_column(question.by, bases))
        lacking = [basis.pip_id for basis in bases if question.by not in basis.columns]
        findings += _left_out("missing_column", f"For lack of a column {question.by}", lacking)
        bases = [basis for basis in bases if question.by in basis.columns]
    if surveys is None:
        codes = country_codes(countries, [side])
        unbuilt = {failure.survey_id for failure in state.failures.values()}
        unbuilt |= {output.survey.text for pip_id, output in side.outputs.items() if pip_id not in side.bases}
        asked = sorted(name for name in unbuilt if codes is None or name[:3].upper() in codes)
        findings += _left_out("not_built", "As failed or not up to date (see `pip-assets log`)", asked)
    result = estimate_side(side, question, project.store, [basis.pip_id for basis in bases], progress)
    if result.findings and not result.rows and {f.code for f in result.findings} == {"missing_ppp_year"}:
        raise UsageError(result.findings[0].message, "missing_ppp_year")
    return Estimates(result.rows, [*findings, *result.findings])


def estimates_table(rows: Iterable[Estimate]) -> Table:
    hints = {name: (hint, *get_args(hint)) for name, hint in get_type_hints(Estimate).items()}
    schema: Schema = {
        name: next((t for t in (bool, int, float) if t in hint), str) for name, hint in hints.items()
    }
    return Table(schema, list(map(asdict, rows)))


def _listed(lines: Lines) -> list[float]:
    if lines is None:
        return []
    return list(lines) if isinstance(lines, Iterable) and not isinstance(lines, str) else [lines]


def _left_out(code: str, why: str, names: list[str]) -> Iterator[Finding]:
    if names:
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        message = f"{why}, these are left out: {', '.join(names[:_NAMES_SHOWN])}{more}."
        yield Finding("warning", code, message, count=len(names))
