"""The failed and unfinished surveys that the line-up and the totals wait for."""

from collections.abc import Collection
from contextlib import suppress

from pip_assets.engine.step import WORLD
from pip_assets.model.errors import SurveyError, TableError
from pip_assets.model.ids import WELFARE_MODULES, parse_survey_id
from pip_assets.model.nodes import node_key
from pip_assets.model.wording import some_of
from pip_assets.store.state import State
from pip_assets.surveys.current import CurrentReceipts, country_of
from pip_assets.surveys.decisions.effects import NEVER_CLEANED, Decisions
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import CLEANINGS


def awaited_surveys(project: Project, state: State, decisions: Decisions, country: str = "") -> list[str]:
    """Those that failed or lost their prices, and would take part once mended."""
    names = (failure.survey_id for failure in state.survey_failures().values())
    failed = {name for name in names if name.upper().startswith(country)}
    failed |= _without_estimates(project, state, country)
    return _taking_part(project, state, decisions, failed)


def unestimated_surveys(
    project: Project, state: State, decisions: Decisions, current: CurrentReceipts, country: str = ""
) -> list[str]:
    """Those that a run of some stages has left without current estimates."""
    year, estimates = project.settings.ppp_year, current.within(country or WORLD, "estimates")

    def is_behind(pip_id: str) -> bool:
        if receipt := estimates.get(pip_id):
            return receipt.fingerprint["setting.ppp_year"] != year
        stored = current.outputs_in([country_of(pip_id)]).get(pip_id)
        return not (stored and (output := stored.provenance()) and output.lacks(year))

    cleanings, own = CLEANINGS.of(state), current.on_record(CLEANINGS.stage, country)
    behind = [name for name in own if any(map(is_behind, cleanings[name].facts))]
    return _taking_part(project, state, decisions, behind)


def _taking_part(project: Project, state: State, decisions: Decisions, surveys: Collection[str]) -> list[str]:
    if not surveys:
        return []
    withheld = decisions.withheld(state)
    built = {survey.family: survey for survey in map(parse_survey_id, CLEANINGS.of(state))}

    def would_take_part(survey_id: str) -> bool:
        survey, skip = parse_survey_id(survey_id), state.skips.get(survey_id)
        if survey_id in withheld or decisions.hold(survey) or (skip and skip.reason in NEVER_CLEANED):
            return False
        # A file that could not be fetched has not come as far as being skipped.
        pin, other = decisions.pin(survey), built.get(survey.family, survey)
        is_superseded = pin.survey.version != survey.version if pin else other.version > survey.version
        if is_superseded or survey.module not in WELFARE_MODULES:
            return False
        with suppress(SurveyError, TableError):
            return bool(project.auxiliary.frameworks(survey))
        return True

    return sorted(filter(would_take_part, surveys))


def _without_estimates(project: Project, state: State, country: str) -> set[str]:
    """Of those lined up in this PPP year. A blank CPI or PPP skips their estimates, and fails nothing."""
    lineups = project.step("lineup").receipts.of(state)
    lost = {
        part.removeprefix("estimates.")
        for receipt in ([lineups.get(country)] if country else lineups.values())
        if receipt and receipt.fingerprint.get("setting.ppp_year") == project.settings.ppp_year
        for part in receipt.fingerprint
        if part.startswith("estimates.") and node_key(*part.split(".", 1)) not in state.receipts
    }
    return (
        {name for name, each in CLEANINGS.of(state).items() if not lost.isdisjoint(each.facts)}
        if lost
        else set()
    )


def why_waiting(surveys: list[str]) -> str:
    return (
        f"They wait for {some_of(surveys, 3)}, which failed or lost a CPI or PPP. Mend that, or leave it "
        "out with `pip-assets decide ID withhold`. Then run again."
    )
