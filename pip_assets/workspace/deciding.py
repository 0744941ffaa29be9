"""Recording what the team decides about single surveys."""

from datetime import date

from msgspec.structs import replace

from pip_assets.model.decisions import KINDS, NOT_IN_RELEASE, Decision
from pip_assets.model.errors import UsageError
from pip_assets.model.ids import SurveyId, is_survey_id, parse_survey_id
from pip_assets.model.signing import end_date, note_in, own_words
from pip_assets.model.wording import did_you_mean
from pip_assets.store.lease import user_name
from pip_assets.store.state import State
from pip_assets.surveys.decisions.pinned_files import last_acquisition
from pip_assets.surveys.project import DECISIONS_FILE, Project
from pip_assets.surveys.receipts import ACQUISITIONS, CLEANINGS, VALIDATIONS
from pip_assets.surveys.selection import resolve
from pip_assets.workspace.base import WorkspaceBase


class Deciding(WorkspaceBase):
    def decide(
        self,
        survey_id: str,
        decision: str,
        *,
        reason: str,
        until: date | str | None = None,
        author: str | None = None,
        public_note: str = "",
    ) -> Decision:
        """Write a row of decisions.csv: `use` this version, `admit` it though invalid, or `withhold` it.

        It replaces an earlier decision of the same kind. `until` is the first day on which it no longer
        holds. The reason and author stay inside the team; a release's public part shows only `public_note`.
        """
        from pip_assets.surveys.decisions.file import edit_decisions

        project = self.project()
        if (kind := decision.strip().lower()) not in KINDS:
            raise UsageError(f"A decision is one of {', '.join(KINDS)}.{did_you_mean(kind, KINDS)}")
        reason, author = own_words(reason, "--reason"), own_words(author or user_name(), "--author")
        ends, public_note = end_date(until, "--until", project.today), note_in(public_note)
        state = project.store.read()
        project.decisions(state)  # A new file must not hide the loss of the old one.
        new = new_decision(project, state, survey_id, kind, reason, author, ends)
        new = replace(new, public_note=public_note)
        edit_decisions(project.root / DECISIONS_FILE, new.replaces, new)
        return new

    def undo_decision(self, survey_id: str, decision: str | None = None) -> list[Decision]:
        """Take back every decision about a survey, or the one of this kind. Returns what was removed."""
        from pip_assets.surveys.decisions.file import edit_decisions

        name, kind = survey_id.strip().upper().removesuffix(".DTA"), (decision or "").strip().lower()

        def is_meant(each: Decision) -> bool:
            return name in (each.survey_id, *each.survey.possible_pip_ids()) and kind in ("", each.decision)

        if not (removed := edit_decisions(self.project().root / DECISIONS_FILE, is_meant, None)):
            what = f"`{kind}` decision" if kind else "decision"
            raise UsageError(f"There is no {what} about {survey_id}. `pip-assets decide --list` shows them.")
        return removed

    def decisions(self) -> list[Decision]:
        """The rows of decisions.csv. `status` says whether each is in force, or why not."""
        project = self.project()
        return [
            each for each in project.decisions(project.store.read()).all if each.decision != NOT_IN_RELEASE
        ]


def new_decision(
    project: Project, state: State, typed: str, kind: str, reason: str, author: str, until: date | None = None
) -> Decision:
    survey = survey_named(project, state, typed)
    return Decision(
        survey_id=survey.text.upper(),
        decision=kind,
        reason=reason,
        author=author,
        date=project.today,
        until=until,
        sha256=_invalid_file(state, survey) if kind == "admit" else "",
    )


def survey_named(project: Project, state: State, typed: str) -> SurveyId:
    """By its survey_id or, if it is built, by a pip_id. It may have left the source, or be new there."""
    name = typed.strip().upper().removesuffix(".DTA")
    for survey_id, receipt in CLEANINGS.of(state).items():
        if name in receipt.facts:
            return parse_survey_id(survey_id)
    if is_survey_id(name) and (held := last_acquisition(project.store, state, name)):
        return parse_survey_id(held.facts.entry.survey_id)
    known = {each.facts.entry.survey_id: each.facts.entry for each in ACQUISITIONS.of(state).values()}
    if name not in map(str.upper, known):
        known |= project.source.discover(known).entries
    found = resolve([name], "decide", list(map(parse_survey_id, known)), lambda survey: ())
    return parse_survey_id(min(found))


def _invalid_file(state: State, survey: SurveyId) -> str:
    validation = VALIDATIONS.of(state).get(survey.text)
    if validation is None:
        raise UsageError(f"{survey} has not been validated, so it cannot be admitted. Run `pip-assets run`.")
    if validation.facts.status != "invalid":
        raise UsageError(f"{survey} is valid, so it needs no admission.")
    return validation.facts.raw.content_hash[:20]
