"""A comparison as one offline page to sign. It is passed on, so both sides follow the disclosure policy."""

from collections.abc import Sequence
from typing import NamedTuple

from pip_assets.analysis.agreement.build import Judged
from pip_assets.analysis.agreement.measures import MEASURES, PEOPLE
from pip_assets.analysis.agreement.results import KINDS, Difference, Place, apart
from pip_assets.disclosure.estimates import published, step_of
from pip_assets.disclosure.policy import Policy, rounded
from pip_assets.estimates.query import Estimate
from pip_assets.model.wording import line_name
from pip_assets.report.page import fill_page
from pip_assets.surveys.project import Project

MOST_ROWS = 300
_FROM_TABLES = ("population", "cpi", "ppp")
# Gaps and deciles are left out: their sample may be thinner than ours at a line or a rank.
_OF_SURVEYS = ("mean_ppp", "mean_lcu", "median_ppp", "gini")
# In place of a message that may quote why a survey failed.
_REWORDED = {"stale_totals": "The totals are those of the last whole run, as a survey has failed since."}


class _Row(NamedTuple):
    name: str
    line: str
    measure: str
    ours: str
    theirs: str
    cause: str | None
    others: list[str]
    size: float  # Of the difference that is shown, since the order of exact ones would say more.


def agreement_page(project: Project, judged: Judged, min_households: int) -> str:
    found, policy = judged.agreement, Policy(min_households)
    lines = {each.poverty_line or 0 for each in found.differing}
    # In a reply to `popshare`, each line is some household's welfare.
    hides_lines = any(round(line, 2) != line for line in lines)

    public = {pip_id: published(rows, policy) for pip_id, rows in judged.estimates.items()}

    def row(own: list[Difference]) -> _Row:
        first, line, key = own[0], own[0].poverty_line, own[0].pip_id or ""
        both = zip(judged.estimates.get(key, []), public.get(key, []), strict=True)
        survey = next((pair for pair in both if pair[0].reporting_level == first.reporting_level), None)
        shown = _shown(first, survey, policy)
        ours, theirs = (_text(first.measure, each) for each in shown) if shown else ["not shown"] * 2
        # Such a line is a quantile, so it needs a median that may be shown.
        shows_line = survey and survey[1].median_ppp is not None if key else not hides_lines
        titles = (MEASURES[each.measure].title for each in own[1:])
        return _Row(
            first.name,
            line_name(policy.quantile(line) if hides_lines else line) if line and shows_line else "",
            MEASURES[first.measure].title,
            ours,
            theirs,
            first.likely_cause,
            list(dict.fromkeys(titles)),
            apart(*shown) if shown else -1,
        )

    differing = sorted(map(row, found.by_row()), key=lambda each: (each.cause is None, -each.size))
    return fill_page(
        project,
        "agreement.html",
        styles=["profile.css", "agreement.css"],
        scripts=[],
        found=found,
        kind=KINDS[found.kind],
        titles={name: each.title for name, each in MEASURES.items()} | {"deciles": "Deciles"},
        rows=differing[:MOST_ROWS],
        differing_rows=len(differing),
        only_theirs=_names(found.only_theirs),
        only_ours=_names(found.lacking_there()),
        messages={
            severity: [_REWORDED.get(f.code, f.message) for f in found.findings if f.severity == severity]
            for severity in ("warning", "note")
        },
        MOST_ROWS=MOST_ROWS,
    )


def _shown(
    each: Difference, survey: tuple[Estimate, Estimate] | None, policy: Policy
) -> tuple[float | None, float] | None:
    """Ours and theirs, or None if they may not be shown. Theirs is as near to a household's value as ours."""
    measure, ours, theirs = each.measure, each.ours, each.theirs
    if measure in _FROM_TABLES or (not each.pip_id and measure in ("headcount", "poor")):
        return ours, theirs
    if ours is None or not survey or measure not in (*_OF_SURVEYS, "headcount", "poor"):
        return None
    row, public = survey
    if getattr(public, "headcount" if measure == "poor" else measure) is None:
        return None
    if measure == "median_ppp" and row.households is not None:
        return policy.quantile(ours), policy.quantile(theirs)
    step = step_of(row, measure, policy)
    # Their mean may be in another unit, and so need a larger step.
    their_step = (
        policy.step(100 * step * abs(theirs / ours)) if ours and abs(theirs) > 2 * abs(ours) else step
    )
    return rounded(ours, step), rounded(theirs, their_step)


def _text(measure: str, value: float | None) -> str:
    if value is None:
        return "blank"
    return (
        f"{value:,.0f}"
        if measure in PEOPLE
        else f"{value:.4%}"
        if measure == "headcount"
        else f"{value:,.8g}"
    )


def _names(places: Sequence[Place]) -> list[str]:
    return list(dict.fromkeys(each.name for each in places))
