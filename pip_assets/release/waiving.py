"""Writes waivers for the findings that block a release now."""

from collections.abc import Callable
from datetime import date
from fnmatch import fnmatchcase

from pip_assets.ingest.registry import editing_registries
from pip_assets.model.errors import UsageError
from pip_assets.model.release_check import GATES, GateFinding
from pip_assets.model.signing import end_date, note_in, own_words
from pip_assets.model.wording import did_you_mean
from pip_assets.release.gates.waivers import add_waivers
from pip_assets.release.review import review_release
from pip_assets.surveys.project import Project
from pip_assets.surveys.request import Names, names


def waive(
    project: Project,
    gate: str,
    reason: str,
    who: str,
    subjects: Names,
    code: str | None,
    expires: date | str | None,
    public_note: str,
    confirm: Callable[[list[GateFinding]], bool] | None,
) -> list[GateFinding]:
    """Each finding gets a row of its own, so that a later finding of the same gate still blocks."""
    if (gate := gate.strip().lower()) not in GATES:
        raise UsageError(f"There is no gate {gate}.{did_you_mean(gate, GATES)} They are {', '.join(GATES)}.")
    signed = {
        "reason": own_words(reason, "--reason"),
        "who": own_words(who, "--who"),
        "given": str(project.today),
        "expires": str(end_date(expires, "--expires", project.today) or ""),
        "public_note": note_in(public_note),
    }
    blocking = [finding for finding in review_release(project).check.blocking if finding.gate == gate]
    chosen = [finding for finding in blocking if code is None or finding.code == code.strip().lower()]
    if (patterns := names(subjects, "--subjects")) is not None:
        for pattern in patterns:
            if not any(_matches(finding, pattern) for finding in chosen):
                hint = did_you_mean(pattern, [f.subject for f in chosen]) or " `release check` lists them."
                raise UsageError(f"No blocking finding of the gate {gate} is about {pattern}.{hint}")
        chosen = [finding for finding in chosen if any(_matches(finding, each) for each in patterns)]
    if blocking and not chosen:
        codes = ", ".join(sorted({finding.code for finding in blocking}))
        raise UsageError(f"No blocking finding of the gate {gate} has the code {code}. They have {codes}.")
    waivable = [finding for finding in chosen if finding.waivable]
    if chosen and not waivable:
        raise UsageError(f"This cannot be waived: {chosen[0].message}")
    if waivable and confirm and not confirm(waivable):
        return []
    if waivable:
        with editing_registries(project.root):
            path = project.path(project.settings.releases.waivers)
            add_waivers(path, waivable, signed)
    return waivable


def _matches(finding: GateFinding, pattern: str) -> bool:
    """A subject may be two words, such as a dataset and its question."""
    subject = finding.subject.upper()
    return any(fnmatchcase(name, pattern.upper()) for name in (subject, *subject.split()))
