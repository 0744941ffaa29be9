"""The country-years that came, went or changed, and their figures as the public may see them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from pip_assets.analysis.diff.changes import CAUSES, Cause, Change, Diff, Entry
from pip_assets.analysis.diff.pairs import Pair, pairs
from pip_assets.analysis.diff.rebasing import Rebasing
from pip_assets.analysis.diff.why import why_appeared, why_disappeared
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.disclosure.policy import Policy
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Query
from pip_assets.model.errors import SurveyError
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.notes.contents import MEASURES, FigureNote, Status, SurveyNote
from pip_assets.release.notes.reasons import PublicNotes, reason_of
from pip_assets.release.reporting import countries_in
from pip_assets.report.countries import known_countries
from pip_assets.report.disclosure import Shown, judged, shown_change
from pip_assets.surveys.project import Project

_ORDER: tuple[Status, ...] = ("new", "dropped", "renamed", "revised")


class SurveyNotes:
    """A survey that a side withholds counts as one that it lacks. `old_query` gives the old figures."""

    def __init__(self, project: Project, diff: Diff, old: Snapshot, new: Snapshot, query: Query) -> None:
        self._project, self._old, self._new, self.query = project, old, new, query
        self._rebasing = rebasing = Rebasing.of(old, query)
        self.old_query = rebasing.published if rebasing else query
        self.old_lines = (  # By the new line.
            {now: was for was, now in rebasing.successors.items()}
            if rebasing
            else {line.amount: line.amount for line in query.lines}
        )
        self._changes, self._entries = (
            defaultdict[str, list[Change]](list),
            defaultdict[str, list[Entry]](list),
        )
        for change in diff.changed:
            self._changes[change.pip_id].append(change)
        for entry in (*diff.added, *diff.removed):
            self._entries[entry.pip_id].append(entry)
        self._notes = PublicNotes(project, new)
        released = (countries_in(each) for each in (old, new) if isinstance(each, ReleaseSnapshot))
        earlier = {code: country for countries in released for code, country in countries.items()}
        self._countries = known_countries(project, [each.world for each in (old, new) if each.world], earlier)

    def surveys(self) -> list[SurveyNote]:
        return sorted(
            (self._survey(pair, status) for pair, status in self._news),
            key=lambda s: (_ORDER.index(s.status), s.country_name.casefold(), s.reporting_year),
        )

    def figures(self) -> list[FigureNote]:
        """A move that the public figures are too coarse to show is left out."""
        found = []
        for (before, after), _ in self._news:
            if not (before and after):
                continue
            changes = self._changes[after.pip_id] or list(self._across_rounds(before, after))
            if not changes:
                continue
            sides = self._shown(self._old, before, self.old_query), self._shown(self._new, after, self.query)
            for change in changes:
                is_rate = change.measure == "headcount"
                shown, old_line = shown_change(change, *sides), self.old_lines.get(change.poverty_line)
                if not (shown and old_line) or shown.old == shown.new:
                    continue
                note = FigureNote(
                    country_code=after.survey.country_code,
                    country_name=self._name(after),
                    reporting_year=shown.reporting_year,
                    pip_id=shown.pip_id,
                    old_pip_id=shown.old_pip_id,
                    reporting_level=shown.reporting_level,
                    measure=shown.measure,
                    poverty_line=shown.poverty_line if is_rate else None,
                    old_poverty_line=old_line if is_rate else None,
                    old=shown.old,
                    new=shown.new,
                    causes=shown.causes,
                )
                found.append(note)
        return sorted(
            found,
            key=lambda f: (
                *(f.country_name.casefold(), f.reporting_year, f.pip_id, f.reporting_level),
                *(MEASURES.index(f.measure), f.poverty_line or 0),
            ),
        )

    @cached_property
    def _news(self) -> list[tuple[Pair, Status]]:
        found = list[tuple[Pair, Status]]()
        for before, after in pairs(self._old, self._new):
            pair = Pair(_given(self._old, before, self.old_query), _given(self._new, after, self.query))
            if pair.before and pair.after:
                if pair.is_rename or self._causes(pair) or self._changes[pair.after.pip_id]:
                    found.append((pair, "renamed" if pair.is_rename else "revised"))
            elif any(pair):
                found.append((pair, "new" if pair.after else "dropped"))
        return found

    def _causes(self, pair: Pair) -> list[Cause]:
        (before, after), sides, year = pair, (self._old, self._new), self.query.ppp_year
        if not before:
            assert after
            return [why_appeared(*sides, after, self.old_query.ppp_year).cause]
        if not after:
            return [why_disappeared(*sides, before, year).cause]
        if before.lacks(year):
            return ["ppp"]
        # Of a survey that both have, an entry is a reporting level that came or went.
        found = {entry.cause for output in (before, after) for entry in self._entries[output.pip_id]}
        found.update(cause for change in self._changes[after.pip_id] for cause in change.causes)
        return [cause for cause in CAUSES if cause in found]

    def _survey(self, pair: Pair, status: Status) -> SurveyNote:
        (before, after), causes = pair, self._causes(pair)
        output = after or before
        assert output
        rows = self._shown(self._new, output, self.query).rows if status == "new" else []
        return SurveyNote(
            status=status,
            country_code=output.survey.country_code,
            country_name=self._name(output),
            reporting_year=output.framework.reporting_year,
            welfare_type=output.framework.welfare_type,
            pip_id=after.pip_id if after else None,
            old_pip_id=before.pip_id if before else None,
            survey_id=after.survey_id if after else None,
            old_survey_id=before.survey_id if before else None,
            causes=causes,
            reason=" ".join([reason_of(pair, causes, self._old, self._new), *self._notes.on(pair, causes)]),
            figures={name: getattr(rows[0], name) for name in MEASURES} if rows else {},
        )

    def _across_rounds(self, before: Provenance, after: Provenance) -> Iterator[Change]:
        """The old output may lack the new round's prices. `diff` then has no change of it, and no causes."""
        if not (self._rebasing and before.lacks(self.query.ppp_year)):
            return
        with suppress(SurveyError):  # The diff has found that too.
            old_rows = self._rebasing.rows(before)
            for row in self._new.estimates(after, self.query):
                old_row = old_rows.get((row.reporting_level, row.poverty_line))
                measures = MEASURES if row.poverty_line == self.query.lines[0].amount else ("headcount",)
                for measure in measures if old_row else ():
                    yield Change(
                        pip_id=after.pip_id,
                        old_pip_id=before.pip_id,
                        reporting_year=row.reporting_year,
                        reporting_level=row.reporting_level,
                        measure=measure,
                        poverty_line=row.poverty_line,
                        old=getattr(old_row, measure),
                        new=getattr(row, measure),
                        causes={},
                        remainder=None,
                        people=None,
                        inputs=(),
                    )

    def _shown(self, snapshot: Snapshot, output: Provenance, query: Query) -> Shown:
        """What a release left blank stays so, even if the workspace has since lowered its minimum."""
        least = max(query.min_households, self.query.min_households)
        policy = Policy(max(least, snapshot.query.min_households) if snapshot.query else least)
        return Shown(judged(snapshot, output, query), policy)

    def _name(self, output: Provenance) -> str:
        code = output.survey.country_code
        return self._countries[code].name if code in self._countries else code


def _given(snapshot: Snapshot, output: Provenance | None, query: Query) -> Provenance | None:
    """None unless the snapshot gives the public its figures."""
    is_given = output and output.pip_id not in snapshot.withheld and not output.lacks(query.ppp_year)
    return output if is_given else None
