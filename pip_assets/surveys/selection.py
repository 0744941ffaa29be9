"""Resolves a request's names against the surveys that exist."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pip_assets.model.errors import UsageError
from pip_assets.model.ids import SurveyId, parse_survey_id
from pip_assets.model.regions import chosen_countries
from pip_assets.model.wording import did_you_mean
from pip_assets.store.state import State
from pip_assets.surveys.request import Request


@dataclass(frozen=True)
class Family:
    """The versions of one survey, oldest first. They compete for the same pip_ids, so they run together."""

    members: list[SurveyId]
    selected: list[SurveyId]
    forced: set[str]
    may_bootstrap: bool

    @property
    def name(self) -> str:
        key, module = self.members[0].family
        return "_".join(map(str, (*key, module)))

    @property
    def pip_ids(self) -> list[str]:
        return self.members[0].possible_pip_ids()

    def lacks_provenance(self, state: State) -> bool:
        """Whether the store holds outputs of it that the manifest has no record of."""
        return bool(state.unaccounted) and any(pip_id in state.unaccounted for pip_id in self.pip_ids)


def select(
    survey_ids: Iterable[str],
    request: Request,
    pip_ids_of: Callable[[SurveyId], Iterable[str]],
    regions: Callable[[], Mapping[str, str]] = dict,
    without_surveys: Iterable[str] = (),
) -> list[Family]:
    surveys = sorted(map(parse_survey_id, survey_ids), key=lambda s: (s.family, s.version, s.text))
    wanted = {survey.text for survey in surveys}
    if request.surveys is not None:
        wanted = resolve(request.surveys, "--surveys", surveys, pip_ids_of)
    if request.countries is not None:
        known = {*(survey.country_code for survey in surveys), *without_surveys}
        codes = chosen_countries(request.countries, known, regions, "no survey is from {}")
        wanted &= {survey.text for survey in surveys if survey.country_code in codes}
        if request.surveys and request.countries and not wanted:
            raise UsageError("No survey is in both --surveys and --countries. Leave one of them out.")
    forced = (
        wanted if request.force else resolve(request.force_surveys, "--force-surveys", surveys, pip_ids_of)
    )
    wanted = wanted | forced
    canaries = resolve(request.bootstrap_entities or (), "--bootstrap-entities", surveys, pip_ids_of)
    bootstraps_all = request.bootstrap and request.bootstrap_entities is None

    grouped: defaultdict[object, list[SurveyId]] = defaultdict(list)
    for survey in surveys:
        grouped[survey.family].append(survey)
    return [
        Family(
            members,
            selected,
            forced & {s.text for s in members},
            bootstraps_all or any(s.text in canaries for s in members),
        )
        for members in grouped.values()
        if (selected := [survey for survey in members if survey.text in wanted])
    ]


def resolve(
    selectors: Sequence[str],
    option: str,
    surveys: Sequence[SurveyId],
    pip_ids_of: Callable[[SurveyId], Iterable[str]],
) -> set[str]:
    """The survey_ids meant by survey_ids, file names or pip_ids, in any letter case."""
    if not selectors:
        return set()
    by_name: defaultdict[str, list[SurveyId]] = defaultdict(list)
    for survey in surveys:
        for name in (survey.text.upper(), *survey.possible_pip_ids()):
            by_name[name].append(survey)
    found = set()
    for selector in selectors:
        name = selector.upper().removesuffix(".DTA")
        matches = [s.text for s in by_name.get(name, ()) if name == s.text.upper() or name in pip_ids_of(s)]
        if not matches:
            near = [s for s in surveys if s.country_code == name[:3]] or surveys
            known = [name for survey in near for name in (survey.text, *pip_ids_of(survey))]
            raise UsageError(
                f"{option}: there is no survey_id or pip_id {selector}.{did_you_mean(name, known)}",
                "unknown_selector",
            )
        found.update(matches)
    return found
