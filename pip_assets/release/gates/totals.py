"""What the gates find in the totals: their gaps, and how far they have moved since the last release."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pip_assets.analysis.world.losses import losses, lost_values
from pip_assets.analysis.world.world import World
from pip_assets.config.poverty_lines import paired_lines
from pip_assets.engine.step import WORLD
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.means import NO_ACCOUNTS
from pip_assets.lineup.results import Terms, Total
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Severity
from pip_assets.model.release_check import GateFinding
from pip_assets.model.wording import line_name, years_in_words
from pip_assets.release.frozen.manifest import ReleaseError
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.gates.candidate import Candidate, found
from pip_assets.release.gates.remedies import building, for_failure
from pip_assets.steps.failed_surveys import awaited_surveys, why_waiting

_TOTALS = "totals"


class _Move(NamedTuple):
    """Of one group's headcount, in percent. Rounding keeps a waiver through a change in the last digits."""

    year: int
    line: float
    old: float
    new: float
    old_line: float  # It differs across PPP years.

    @property
    def size(self) -> float:
        return round(abs(self.new - self.old), 6)


def gaps(candidate: Candidate) -> Iterator[GateFinding]:
    project, world = candidate.project, candidate.snapshot.world
    failed = (
        awaited_surveys(project, candidate.state, candidate.decisions) if project.has_country_list() else []
    )
    remedies = for_failure(candidate, failed[0]) if len(failed) == 1 else []
    if world:
        for each in world.findings:
            code, severity = each.code, each.severity
            if code == NO_ACCOUNTS and not _has_accounts(world, str(each.key)):
                code, severity = "no_national_accounts", "error"
            elif code == "not_in_country_list":
                severity = "error"
            yield found("complete", code, each.key or _TOTALS, each.message, each.message, severity)
        if failed:
            message = f"The totals are those of an earlier run. {why_waiting(failed)}"
            data = failed, candidate.state.last_change("estimates", "lineup", "totals")
            yield found("complete", "stale_totals", _TOTALS, message, data, remedies=remedies)
    elif why := candidate.why_no_totals:
        message = f"The release would have no line-up and no totals. {why_waiting(failed) if failed else why}"
        remedies = remedies if failed else building(candidate, WORLD)
        yield found("complete", "no_totals", _TOTALS, message, candidate.name, remedies=remedies)


def _has_accounts(world: World, code: str) -> bool:
    """PIP's own tables have gaps, but no country with surveys lacks every value."""
    inputs = world.countries[code].inputs
    return bool(inputs.gdp or inputs.pce)


def since(candidate: Candidate, previous: ReleaseSnapshot) -> Iterator[GateFinding]:
    """At most one finding of each code for a region or the world, however many of its years moved."""
    now = candidate.snapshot.world
    if not previous.manifest.lineup or candidate.why_no_totals:
        return
    if now is None:
        message = (
            f"{previous.name} had totals, and this release has none. Put country_list back, or waive it."
        )
        yield found("continuity", "totals_gone", _TOTALS, message, previous.name)
        return
    try:
        before = previous.world
        assert before
        old_lines, lines = _lines(before, now)
        old = before.totals(old_lines)
    except (ReleaseError, SurveyError) as error:
        message = f"The totals cannot be compared with those of the last release. {error}"
        yield found("continuity", "last_totals_unread", previous.name, message)
        return
    values = lost_values(previous, candidate.snapshot, now.terms.ppp_year)
    yield from (found("continuity", *loss) for loss in (*losses(before, now, previous.name), *values))
    new = {(each.group, each.year): each for each in now.totals(lines) if each.poverty}
    pairs = defaultdict(list)
    for each in (each for each in old if each.poverty):
        pairs[each.group].append((each, new.get((each.group, each.year))))
    settings = candidate.project.settings.releases
    for group, own in pairs.items():
        limit = settings.max_world_move if group == WORLD_CODE else settings.max_region_move
        yield from _lost(group, own, previous.name, now.terms)
        moves = _moves([(a, b) for a, b in own if b], old_lines, lines, limit)
        yield from _moved(group, moves, before.terms.ppp_year, now.terms, limit, previous.name)


def _lines(before: World, now: World) -> tuple[Sequence[float], Sequence[float]]:
    """Across PPP years, each line is compared with the one that had its place."""
    old, new = before.terms, now.terms
    if old.ppp_year == new.ppp_year:
        return new.lines, new.lines
    return paired_lines(old.lines, old.ppp_year, new.lines, new.ppp_year)


def _lost(
    group: str, pairs: Sequence[tuple[Total, Total | None]], release: str, terms: Terms
) -> Iterator[GateFinding]:
    covered = [(old.year, new) for old, new in pairs if not old.withheld]
    if years := [year for year, new in covered if new is None]:
        message = (
            f"{release} had a total for {group} in {years_in_words(years)}. This release does not: "
            "`lineup.years`, country_list, pop or the group's surveys have changed. Mend that, or waive it."
        )
        yield found("continuity", "total_gone", group, message, (release, years))
    if years := [year for year, new in covered if new and new.withheld]:
        message = (
            f"Surveys cover too few of {group}'s people in {years_in_words(years)}, unlike in {release}, "
            f"so its total is a {_kind(years[0], terms)}."
        )
        yield found("continuity", "total_withheld", group, message, severity="warning")


def _kind(year: int, terms: Terms) -> str:
    """Of a total with low coverage."""
    return "nowcast" if terms.is_forecast(year) else "projection"


def _moves(
    pairs: Sequence[tuple[Total, Total]], old_lines: Sequence[float], lines: Sequence[float], limit: float
) -> dict[bool, list[_Move]]:
    """Those over the limit, by whether both totals have low coverage."""
    moves = defaultdict[bool, list[_Move]](list)
    for old, new in pairs:
        for old_line, line, *rates in zip(old_lines, lines, old.poverty, new.poverty, strict=True):
            was, now = (round(100 * each.headcount, 7) for each in rates)
            if (move := _Move(new.year, line, was, now, old_line)).size > limit:
                moves[old.withheld and new.withheld].append(move)
    return moves


def _moved(
    group: str, moves: dict[bool, list[_Move]], old_ppp_year: int, terms: Terms, limit: float, release: str
) -> Iterator[GateFinding]:
    """A total with low coverage in both releases rests on few surveys, so its move only warns."""
    for is_low, own in moves.items():
        most, years = max(own, key=lambda move: (move.size, move.year)), sorted({move.year for move in own})
        name = "The world's" if group == WORLD_CODE else f"{group}'s"
        old_line, line = line_name(most.old_line), ""
        if old_ppp_year != terms.ppp_year:
            old_line += f" ({old_ppp_year} PPPs)"
            line = f" at {line_name(most.line)} ({terms.ppp_year} PPPs)"
        kind = f", a {_kind(most.year, terms)}," * is_low
        look = f"pip-assets diff {release} current --years {most.year}"
        message = (
            f"{name} poverty rate at {old_line} in {most.year}{kind} was "
            f"{most.old:.2f}% in {release}, and is now {most.new:.2f}%{line}. It moves by more than the "
            f"limit of {limit:g} percentage points in {years_in_words(years)}. `{look}` says why."
        )
        severity: Severity = "warning" if is_low else "error"
        code = "withheld_total_moved" if is_low else "total_moved"
        # Stored waivers hold a digest of the first four fields.
        yield found("continuity", code, group, message, [move[:4] for move in own], severity)
