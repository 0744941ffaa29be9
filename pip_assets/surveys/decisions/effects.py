"""What a set of decisions means for the surveys in a store."""

from collections.abc import Iterable, Iterator
from datetime import date

from msgspec.structs import replace

from pip_assets.model.decisions import NOT_IN_RELEASE, Decision
from pip_assets.model.ids import SurveyId, parse_survey_id
from pip_assets.model.release_check import Withheld
from pip_assets.store.receipts import Changes
from pip_assets.store.state import State
from pip_assets.surveys.receipts import ACQUISITIONS, CLEANINGS, VALIDATIONS, Acquisition

NEVER_CLEANED = ("module", "module_not_downloaded", "superseded", "not_selected")
_EARLIER_FILE = "an earlier file"


class Decisions:
    """`all` has every row with its status. The other attributes and methods count those in force."""

    def __init__(self, decisions: Iterable[Decision]) -> None:
        self.all = list(decisions)
        # One about a survey that has yet to arrive must hold when it does.
        self._in_force = {
            each.key: each for each in self.all if each.status in ("in force", "unknown survey")
        }
        self._pins = {each.survey.family: each for each in self._in_force.values() if each.decision == "use"}
        self._holds: dict[object, list[Decision]] = {}
        for each in (each for each in self._in_force.values() if each.decision == "withhold"):
            self._holds.setdefault(each.survey.family, []).append(each)

    @classmethod
    def judged(cls, rows: Iterable[Decision], state: State, today: date) -> "Decisions":
        """Rows of the file, as they stand against a store on a day."""
        rows, held = list(rows), dict[str, Acquisition]()
        for each in ACQUISITIONS.of(state).values() if rows else ():
            held[each.facts.entry.survey_id.upper()] = each
        return cls(_judged(row, state, held, today) for row in rows)

    @property
    def pins(self) -> list[Decision]:
        return list(self._pins.values())

    def pin(self, survey: SurveyId) -> Decision | None:
        """The `use` of any version of this survey."""
        return self._pins.get(survey.family) if self._pins else None

    def admission(self, survey_id: str, sha256: str) -> Decision | None:
        found = self._in_force.get(f"admit:{survey_id.upper()}")
        return found if found and sha256.startswith(found.sha256) else None

    def hold(self, survey: SurveyId) -> Decision | None:
        """The `withhold` of this version, or of an earlier one unless this one has been pinned."""
        is_pinned = (pin := self.pin(survey)) and pin.survey.version == survey.version
        for each in self._holds.get(survey.family, ()):
            if each.survey.version == survey.version or (
                each.survey.version < survey.version and not is_pinned
            ):
                return each
        return self._in_force.get(f"{NOT_IN_RELEASE}:{survey.text.upper()}")

    def about(self, survey: SurveyId) -> list[Decision]:
        """Those that bear on one version."""
        found = self.pin(survey), self._in_force.get(f"admit:{survey.text.upper()}"), self.hold(survey)
        return [each for each in found if each]

    def withheld(self, state: State) -> dict[str, Withheld]:
        """The surveys that releases and totals leave out, by survey_id."""
        return {each.survey_id: each for each in self._withheld(state)}

    def changes(self, state: State) -> Changes | None:
        """What brings the manifest's record of the decisions in line with these."""
        now = {each.key: each for each in self.all}
        keys = (
            key for key in now.keys() | state.decisions.keys() if now.get(key) != state.decisions.get(key)
        )
        return Changes(decisions={key: now.get(key) for key in sorted(keys)}) or None

    def _withheld(self, state: State) -> Iterator[Withheld]:
        known = {*VALIDATIONS.of(state), *CLEANINGS.of(state)}
        if self._in_force:
            known.update(each.facts.entry.survey_id for each in ACQUISITIONS.of(state).values())
            known.update(d.survey_id for d in self._in_force.values() if d.decision == NOT_IN_RELEASE)
        for survey_id in sorted(known):
            validation, skip = VALIDATIONS.of(state).get(survey_id), state.skips.get(survey_id)
            hold = self.hold(parse_survey_id(survey_id)) if self._in_force else None
            if hold and hold.decision == NOT_IN_RELEASE:
                reason, message = NOT_IN_RELEASE, f"It is withheld, as {hold.reason}."
            elif skip and skip.reason in NEVER_CLEANED:
                continue
            elif hold:
                named = (
                    "" if hold.survey_id == survey_id.upper() else f" as a later version of {hold.survey_id},"
                )
                reason, message = "decision", f"It is withheld{named} {hold.signed}."
            elif validation and validation.facts.status == "invalid":
                if self.admission(survey_id, validation.facts.raw.content_hash):
                    continue
                reason, message = (
                    "invalid",
                    f"It is withheld as invalid. `pip-assets findings {survey_id}` says why.",
                )
            else:
                continue
            outputs = CLEANINGS.of(state)[survey_id].facts if survey_id in CLEANINGS.of(state) else ()
            yield Withheld(survey_id, tuple(sorted(outputs)), reason, message)


def _judged(row: Decision, state: State, held: dict[str, Acquisition], today: date) -> Decision:
    if row.until and row.until <= today:
        return replace(row, status="expired")
    acquisition = held.get(row.survey_id.upper())
    if row.decision == "admit":
        row = replace(row, sha256=row.sha256 or _file_meant(row, state, acquisition))
        if acquisition and acquisition.files and not acquisition.content_hash.startswith(row.sha256):
            return replace(row, status="lapsed")
    return row if acquisition or row.decision == NOT_IN_RELEASE else replace(row, status="unknown survey")


def _file_meant(row: Decision, state: State, acquisition: Acquisition | None) -> str:
    """For an admission typed by hand: the file that the store held when it first saw the row."""
    recorded = state.decisions.get(row.key)
    if recorded and recorded.sha256 and (recorded.author, recorded.date) == (row.author, row.date):
        return recorded.sha256
    if not (acquisition and acquisition.files):
        return ""
    was_replaced = any(reason.reason != "new_entity" and reason.old for reason in acquisition.reasons)
    is_newer = row.date and acquisition.created_at.astimezone().date() > row.date
    return _EARLIER_FILE if was_replaced and is_newer else acquisition.content_hash
