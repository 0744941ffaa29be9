"""Makes release notes from a diff."""

from collections.abc import Iterator, Mapping, Sequence

from pip_assets.analysis.diff.changes import Diff
from pip_assets.analysis.diff.compare import diff
from pip_assets.analysis.parallel import Progress
from pip_assets.analysis.passing_on import require_passable
from pip_assets.analysis.snapshots import Snapshot, StoreSnapshot
from pip_assets.analysis.world.stored import blocking_surveys
from pip_assets.estimates.query import query_of
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.wording import line_name, some_of
from pip_assets.release.frozen.manifest import ReleaseError
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.notes.contents import MEASURES, Notes, TotalNote
from pip_assets.release.notes.reasons import has_failed
from pip_assets.release.notes.surveys import SurveyNotes
from pip_assets.report.countries import region_names
from pip_assets.surveys.project import Project

# The findings whose messages hold nothing but years and the snapshots' names.
_QUOTED = ("years_not_compared", "earlier_totals")


def notes_between(project: Project, old: Snapshot, new: Snapshot, progress: Progress | None = None) -> Notes:
    for snapshot in (old, new):
        _require_records(snapshot)
        require_passable(snapshot, with_totals=bool(new.world))
    query = query_of(project.settings, published=new.query)
    threshold = project.settings.estimates.diff_threshold
    changes = diff(
        old, new, query, threshold=threshold, measures=MEASURES, progress=progress, every_total=True
    )
    of_surveys = SurveyNotes(project, changes, old, new, query)
    totals = _totals(changes, region_names((), [each.world for each in (old, new) if each.world]))
    cautions = [*_about_terms(old, new, of_surveys), *_about_gaps(changes, old, new)]
    return Notes(
        old=old.name,
        new=new.name,
        old_ppp_year=of_surveys.old_query.ppp_year,
        ppp_year=query.ppp_year,
        poverty_line=query.lines[0].amount,
        headline_year=changes.world.total.reporting_year if changes.world else _last_actual_year(totals),
        is_whole=not any(finding.severity == "error" for finding in changes.findings),
        cautions=cautions,
        totals=totals,
        surveys=of_surveys.surveys(),
        figures=of_surveys.figures(),
    )


def _require_records(snapshot: Snapshot) -> None:
    if not snapshot.is_exact:
        raise ReleaseError(
            f"{snapshot.name} has only its public part here, and the causes of a change need its records. "
            "Restore its microdata folder, or ask for the right to read it."
        )


def _totals(changes: Diff, names: Mapping[str, str]) -> list[TotalNote]:
    """Each country's part is left out: it would be the figure of a survey that has been withheld since."""
    rows = (
        TotalNote(
            group=each.group,
            name="World" if each.group == WORLD_CODE else names.get(each.group) or each.group,
            reporting_year=each.reporting_year,
            poverty_line=each.poverty_line,
            old_poverty_line=each.old_poverty_line,
            old=each.old,
            new=each.new,
            old_headcount=each.old_headcount,
            new_headcount=each.new_headcount,
            causes=each.causes,
            old_estimate_type=each.old_estimate_type,
            estimate_type=each.estimate_type,
        )
        for each in changes.totals
        if (each.old, each.new) != (None, None)
    )
    return sorted(rows, key=lambda t: (-t.reporting_year, t.poverty_line, t.group == WORLD_CODE, t.name))


def _last_actual_year(totals: Sequence[TotalNote]) -> int | None:
    """For notes in which the world has not moved. Without an actual figure, it is the last year."""
    ranks = (
        (
            each.group == WORLD_CODE,
            each.estimate_type == each.old_estimate_type == "actual",
            each.reporting_year,
        )
        for each in totals
    )
    return max(ranks)[-1] if totals else None


def _about_terms(old: Snapshot, new: Snapshot, surveys: SurveyNotes) -> Iterator[str]:
    for name in dict.fromkeys(each.name for each in (old, new) if not isinstance(each, ReleaseSnapshot)):
        yield f'This is a draft: "{name}" is not a frozen release.'
    was, now, lines = surveys.old_query, surveys.query, surveys.old_lines
    if was.ppp_year != now.ppp_year:
        paired = ", ".join(f"{line_name(line)} with {line_name(before)}" for line, before in lines.items())
        yield (
            f"The old figures are in {was.ppp_year} PPPs, and the new in {now.ppp_year} PPPs. Each line is "
            f"compared with the one that had its place: {paired}."
        )
        sides = (old, now.ppp_year), (new, was.ppp_year)
        if any(output.lacks(year) for side, year in sides for output in side.outputs.values()):
            yield (
                "Some surveys have prices in only one of the two rounds. Their whole effect on the totals "
                "counts under PPP, even if they are new, dropped or revised."
            )
        if unpaired := [line_name(line.amount) for line in now.lines if line.amount not in lines]:
            yield f"No old line had the place of {some_of(unpaired)}, so it is not compared."
    elif old.query and (others := [line_name(z.amount) for z in now.lines if z not in old.query.lines]):
        yield f"{old.name} gave no figures at {some_of(others)}. They are computed from its surveys."


def _about_gaps(changes: Diff, old: Snapshot, new: Snapshot) -> Iterator[str]:
    """Most findings may quote a path or a question, so they are put in fixed words."""
    codes = {finding.code for finding in changes.findings}
    if (
        failed := {
            each.pip_id for each in changes.removed if each.cause == "survey" and has_failed(new, each.pip_id)
        }
        - old.withheld.keys()
    ):
        yield f"Dropped only because {new.name} could not process the data: {some_of(sorted(failed))}."
    if "totals_not_compared" in codes:
        lacking = " and ".join(dict.fromkeys(each.name for each in (old, new) if not each.world))
        why = f", for lack of a line-up in {lacking}" if lacking else ""
        for each in (each for each in (old, new) if isinstance(each, StoreSnapshot) and not each.world):
            why = (
                f", as those of {each.name} wait for a survey that failed" if blocking_surveys(each) else why
            )
        yield f"Regions and the world are not compared{why}."
    groups = [{t.group for t in changes.totals if getattr(t, side) is not None} for side in ("old", "new")]
    if unshared := sorted(groups[0] ^ groups[1]):
        yield f"Only one of the two has totals of {some_of(unshared, 20)}, so these have no change or causes."
    if codes & {"stale_totals", "decision_not_applied", "not_built"}:
        yield f"The totals in {new.name} leave out a survey that failed, or a decision since the last run."
    yield from (finding.message for finding in changes.findings if finding.code in _QUOTED)
    if unread := sorted({f.key for f in changes.findings if f.severity == "error" and f.key}):
        yield f"These are not compared, as their records cannot be read: {some_of(unread)}."
