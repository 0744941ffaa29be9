"""The commands that blockers offer. Each is offered only where it would settle the blocker."""

from collections.abc import Iterator

from pip_assets.estimates.provenance import Provenance
from pip_assets.model.ids import SurveyId, is_survey_id, parse_survey_id
from pip_assets.release.gates.candidate import Candidate
from pip_assets.surveys.receipts import VALIDATIONS

# Failures that every version of a survey would meet, since their cause is in an auxiliary table.
_OF_TABLES = (
    *("missing_cpi", "missing_ppp", "missing_pop", "missing_gdm", "missing_framework", "bad_auxiliary_row"),
    *("no_unq_pfw", "no_wlf_tp", "report_lvl"),
)
# Parts of the names of the columns that figures are made of. The area chooses a record's prices.
_OF_FIGURES = ("welfare", "weight", "urban")
_RUN_OPTIONS = {"unknown_provenance": "--bootstrap", "too_many_retirements": "--allow-retirements"}
# A revision moves a price or a population by less than this factor. A larger move may be the fault.
_REVISION = 1.25


def running(candidate: Candidate) -> list[str]:
    """With the options that it would otherwise stop and ask for."""
    options = (_RUN_OPTIONS[each.code] for each in candidate.plan.warnings if each.code in _RUN_OPTIONS)
    return [" ".join(["pip-assets run", *options])]


def building(candidate: Candidate, entity_id: str) -> list[str]:
    """A run, if it would build this survey or output and is not known to fail on it."""
    return running(candidate) if entity_id in candidate.buildable else []


def deciding(survey: SurveyId | str | None, decision: str, *options: str) -> list[str]:
    """A decision takes effect in the totals, and a pin anywhere, only with a run."""
    words = f"pip-assets decide {survey} {decision}", *options, '--reason "..." --run'
    return [" ".join(words)] if survey else []


def pinning(candidate: Candidate, survey: SurveyId) -> list[str]:
    """The store keeps every delivery, so a version can be pinned after its file has left the source."""
    return deciding(survey, "use") if _is_sound(candidate, survey) else []


def admitting(candidate: Candidate, survey_id: str) -> list[str]:
    """A wrong figure is worse than a missing one, so only where every error is in another column."""
    validation = VALIDATIONS.of(candidate.state).get(survey_id)
    if validation is None or survey_id in candidate.failure_types:
        return []
    columns = (each.key for each in validation.findings if each.severity == "error")
    distorts = any(not name or any(part in name.lower() for part in _OF_FIGURES) for name in columns)
    return [] if distorts else deciding(survey_id, "admit")


def for_bad_file(candidate: Candidate, survey: SurveyId) -> list[str]:
    """The released version, or else the latest earlier one that is not known to be bad."""
    earlier = (each for each in candidate.earlier_versions(survey) if _is_sound(candidate, each))
    return deciding(next(earlier, None), "use")


def for_failure(candidate: Candidate, survey_id: str) -> list[str]:
    if not is_survey_id(survey_id):
        return []
    is_file = not fails_on_tables(candidate, survey_id)
    back = for_bad_file(candidate, parse_survey_id(survey_id)) if is_file else []
    return [*back, *deciding(survey_id, "withhold")]


def fails_on_tables(candidate: Candidate, survey_id: str) -> bool:
    return any(cause in _OF_TABLES for cause in candidate.failure_types.get(survey_id, ()))


def for_wrong_output(candidate: Candidate, output: Provenance) -> list[str]:
    """Going back helps only if the file is what changed since the release."""
    released = candidate.released.get(output.pip_id)
    is_file = released and released.survey != output.survey and has_like_tables(released, output)
    back = pinning(candidate, released.survey) if released and is_file else []
    return [*back, *deciding(output.survey, "withhold")]


def has_like_tables(before: Provenance, after: Provenance) -> bool:
    """Whether two outputs have one row of the price framework, and about the same prices and people."""
    old, new = dict(_table_values(before)), dict(_table_values(after))
    pairs = ((old[key], new[key]) for key in old.keys() & new.keys())
    return before.framework == after.framework and all(max(pair) <= _REVISION * min(pair) for pair in pairs)


def _table_values(output: Provenance) -> Iterator[tuple[tuple[str, str], float]]:
    for table in ("cpi", "ppp", "pop", "gdm"):
        yield from (((table, key), value) for key, value in getattr(output.values, table).items())


def _is_sound(candidate: Candidate, survey: SurveyId) -> bool:
    """Whether a pin could bring this version into the release."""
    validation = VALIDATIONS.of(candidate.state).get(survey.text)
    if survey.text in candidate.failure_types:
        return False
    if validation and validation.facts.status == "invalid":
        return bool(candidate.decisions.admission(survey.text, validation.facts.raw.content_hash))
    return True
