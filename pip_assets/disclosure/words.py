"""Takes the team's own words out of what is published: reasons, names and questions to providers.

Any message may quote them, so the public gets no message, only fixed words and what was written for it.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from pip_assets.model.decisions import Decision
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.release_check import GateFinding, ReleaseCheck, Withheld

LEFT_OUT = "It is left out of this release."


def public_check(check: ReleaseCheck) -> ReleaseCheck:
    """It says what was left out, decided, found and waived, and not why or by whom."""
    decisions = public_decisions(check.decisions)
    withheld = [_withheld(each, decisions) for each in check.withheld]
    by_survey = {"_".join(each.survey_id.split("_")[:3]).upper(): each.message for each in withheld}
    return replace(
        check,
        findings=[_finding(each) for each in check.findings if each.code != "unknown_survey"],
        withheld=withheld,
        expected=[
            replace(e, message=by_survey.get(e.name.upper(), LEFT_OUT) if e.status != "built" else "")
            for e in check.expected
        ],
        controls=[replace(each, concerns=dict.fromkeys(each.concerns, "")) for each in check.controls],
        unused_waivers=[],
        decisions=decisions,
    )


def public_decisions(decisions: Iterable[Decision]) -> list[Decision]:
    """Those in force. Their dates go too, since the end of an embargo is the team's to announce."""
    in_force = (each for each in decisions if each.status == "in force")
    return [replace(each, reason="", author="", date=None, until=None) for each in in_force]


def _withheld(survey: Withheld, decisions: list[Decision]) -> Withheld:
    family = parse_survey_id(survey.survey_id).family
    notes = (d.public_note for d in decisions if d.decision == "withhold" and d.survey.family == family)
    text = "It is left out of this release as invalid." if survey.reason == "invalid" else LEFT_OUT
    return replace(survey, message=" ".join([text, *filter(None, notes)]))


def _finding(finding: GateFinding) -> GateFinding:
    waiver = finding.waiver and replace(
        finding.waiver, evidence="", reason="", who="", given=None, expires=None
    )
    return replace(
        finding,
        message=waiver.public_note if waiver else "",
        evidence="",
        waiver=waiver,
        remedies=(),
        lapsed=None,
    )
