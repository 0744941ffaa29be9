"""What the gates find in the totals: their gaps, and how far they have moved since the last release."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pip_assets.analysis.world.world import World
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.results import Total
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Severity
from pip_assets.model.release_check import GateFinding
from pip_assets.model.wording import years_in_words
from pip_assets.release.frozen.manifest import ReleaseError
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.gates.candidate import Candidate, found

_TOTALS = "totals"


class _Move(NamedTuple):
    """Of one group's headcount, in percent. Rounding keeps a waiver through a change in the last digits."""

    year: int
    line: float
    old: float
    new: float

    @property
    def size(self) -> float:
        return round(abs(self.new - self.old), 6)


def gaps(candidate: Candidate) -> Iterator[GateFinding]:
    if world := candidate.snapshot.world:
        for each in world.findings:
            subject = each.key or _TOTALS
            yield found("complete", each.code, subject, each.message, each.message, each.severity)
    elif why := candidate.why_no_totals:
        message = f"The release would have no line-up and no totals. {why}"
        yield found("complete", "no_totals", _TOTALS, message, candidate.name)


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
    new = {(each.group, each.year): each for each in now.totals(lines) if each.poverty}
    pairs = defaultdict(list)
    for each in (each for each in old if each.poverty):
        pairs[each.group].append((each, new.get((each.group, each.year))))
    settings = candidate.project.settings.releases
    for group, own in pairs.items():
        limit = settings.max_world_move if group == WORLD_CODE else settings.max_region_move
        yield from _lost(group, own, previous.name)
        yield from _moved(group, [(a, b) for a, b in own if b], lines, limit, previous.name)


def _lines(before: World, now: World) -> tuple[Sequence[float], Sequence[float]]:
    """Across PPP years, each line is compared with the one that had its place."""
    old, new = before.terms.lines, now.terms.lines
    return (new, new) if before.terms.ppp_year == now.terms.ppp_year else (old[: len(new)], new[: len(old)])


def _lost(group: str, pairs: Sequence[tuple[Total, Total | None]], release: str) -> Iterator[GateFinding]:
    quoted = [(old.year, new) for old, new in pairs if not old.withheld]
    if years := [year for year, new in quoted if new is None]:
        message = (
            f"{release} had a total for {group} in {years_in_words(years)}. This release does not: "
            "`lineup.years`, country_list or the group's surveys have changed. Mend that, or waive it."
        )
        yield found("continuity", "total_gone", group, message, (release, years))
    if years := [year for year, new in quoted if new and new.withheld]:
        message = f"{group} is now withheld for low coverage in {years_in_words(years)}, unlike in {release}."
        yield found("continuity", "total_withheld", group, message, severity="warning")


def _moved(
    group: str, pairs: Sequence[tuple[Total, Total]], lines: Sequence[float], limit: float, release: str
) -> Iterator[GateFinding]:
    """A total that both releases withhold is quoted by nobody, so its move only warns."""
    moves = defaultdict[bool, list[_Move]](list)
    for old, new in pairs:
        for line, *rates in zip(lines, old.poverty, new.poverty, strict=True):
            move = _Move(new.year, line, *(round(100 * each.headcount, 7) for each in rates))
            if move.size > limit:
                moves[old.withheld and new.withheld].append(move)
    for is_withheld, own in moves.items():
        most, years = max(own, key=lambda move: (move.size, move.year)), sorted({move.year for move in own})
        name = "The world's" if group == WORLD_CODE else f"{group}'s"
        look = f"pip-assets diff {release} current --years {most.year}"
        message = (
            f"{name} {'withheld ' * is_withheld}poverty rate at ${most.line:.2f} in {most.year} was "
            f"{most.old:.2f}% in {release}, and is now {most.new:.2f}%. It moves by more than the limit of "
            f"{limit:g} percentage points in {years_in_words(years)}. `{look}` says why."
        )
        severity: Severity = "warning" if is_withheld else "error"
        code = "withheld_total_moved" if is_withheld else "total_moved"
        yield found("continuity", code, group, message, [tuple(move) for move in own], severity)
