"""Why a country-year is in the notes. It is said in fixed words and public notes, never in the team's own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pip_assets.analysis.diff.changes import Cause
from pip_assets.analysis.diff.pairs import Pair
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.disclosure.words import LEFT_OUT, public_decisions
from pip_assets.estimates.provenance import Provenance
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.report.paths import without_folders
from pip_assets.surveys.decisions.effects import NEVER_CLEANED
from pip_assets.surveys.project import Project

_TABLES: dict[Cause, str] = {"cpi": "CPI", "ppp": "PPP", "population": "population"}
_NEW: dict[Cause, str] = {
    "survey": "A new survey.",
    "framework": "The price framework now selects it.",
    "decision": "It was left out before.",
    **{cause: f"It now has the {table} that it lacked." for cause, table in _TABLES.items()},
}
_DROPPED: dict[Cause, str] = {
    "survey": "The release no longer has its data.",
    "framework": "The price framework no longer selects it.",
    "decision": LEFT_OUT,
    **{cause: f"It has no usable {table} now." for cause, table in _TABLES.items()},
}
_REVISED: dict[Cause, str] = {
    "survey": "Revised survey data.",
    "framework": "Revised price framework.",
    "decision": "Another version was chosen.",
    "method": "Another floor on welfare.",
    "code": "Revised rules of calculation.",
    **{cause: f"Revised {table}." for cause, table in _TABLES.items()},
}


def reason_of(pair: Pair, causes: Sequence[Cause], old: Snapshot, new: Snapshot) -> str:
    before, after = pair
    if before and after:
        return " ".join(_differences(before, after, causes)) or "A figure came or went."
    output, other = (after, old) if after else (before, new)
    assert output
    if (held := other.withheld.get(output.pip_id)) and held.reason == "invalid":
        return "It was left out before as invalid." if after else "It is left out of this release as invalid."
    if causes[0] == "survey" and has_failed(other, output.pip_id):
        return "Its data could not be processed before." if after else "Its data could not be processed."
    return (_NEW if after else _DROPPED)[causes[0]]


def has_failed(snapshot: Snapshot, pip_id: str) -> bool:
    """Whether the survey is there, and no output could be built from it."""
    code = snapshot.absence_codes.get(pip_id)
    return code is not None and code not in NEVER_CLEANED and pip_id not in snapshot.withheld


def _differences(before: Provenance, after: Provenance, causes: Sequence[Cause]) -> Iterator[str]:
    was, now = before.survey, after.survey
    if before.slot != after.slot:
        names = [f"{each.survey_acronym} {each.surveyid_year}" for each in (was, now)]
        yield f"{names[0]} is now {names[1]}."
    yield from (_REVISED[cause] for cause in causes)
    if was.version != now.version:
        versions = [f"{each.vermast}_M_{each.veralt}_A".upper() for each in (was, now)]
        yield f"Version {versions[1]} replaces {versions[0]}."
    if was.module != now.module:
        yield f"Module {now.module} replaces {was.module}."
    if before.levels != after.levels:
        yield f"Its levels are now {', '.join(after.levels)}."


class PublicNotes:
    """What was given as `--public-note` to a decision, or to a waiver that a frozen release used."""

    def __init__(self, project: Project, snapshot: Snapshot) -> None:
        self._relative = without_folders(project)
        self._of_family = defaultdict[object, list[str]](list)
        self._of_output = defaultdict[str, list[str]](list)
        for decision in public_decisions(snapshot.decisions.all):
            self._of_family[decision.survey.family].append(decision.public_note)
        if isinstance(snapshot, ReleaseSnapshot) and "waivers" in snapshot.manifest.tables:
            for waiver in snapshot.table("waivers").to_pylist():
                if waiver["gate"] == "continuity":
                    self._of_output[waiver["subject"]].append(waiver.get("public_note") or "")

    def on(self, pair: Pair, causes: Sequence[Cause]) -> list[str]:
        notes = list[str]()
        for output in filter(None, pair):
            notes += self._of_family[output.survey.family] if "decision" in causes else ()
            notes += self._of_output[output.pip_id]
        return [self._relative(note) for note in dict.fromkeys(notes) if note]
