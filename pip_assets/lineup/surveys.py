"""Which of a country's surveys take part, and which of them stand for a reference year."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.lineup.methods import Method
from pip_assets.model.ids import WELFARE_MODULES

Surveys = list[SurveyMean]


def consumption_only_in_its_year(surveys: Surveys) -> Surveys:
    """A year with both welfare types keeps only consumption."""
    years = {each.survey_year for each in surveys if each.welfare_type == "consumption"}
    return [each for each in surveys if each.welfare_type == "consumption" or each.survey_year not in years]


RULES: dict[str, Callable[[Surveys], Surveys]] = {
    "consumption_only_in_its_year": consumption_only_in_its_year
}


def taking_part(surveys: Iterable[SurveyMean], method: Method) -> dict[str, Surveys]:
    """By level, in the order of their years. A survey of one area counts only where none is national."""
    outputs = defaultdict[str, Surveys](list)
    for each in surveys:
        outputs[each.pip_id].append(each)
    # The name without its module is the survey and its welfare type.
    preferred = {
        pip_id.rpartition("_")[0]: outputs[pip_id] for pip_id in sorted(outputs, key=_rank, reverse=True)
    }
    national = [levels for levels in preferred.values() if len(levels) > 1 or levels[0].level == "national"]
    by_level = defaultdict[str, dict[tuple[float, str], SurveyMean]](dict)
    for levels in sorted(national or preferred.values(), key=lambda levels: _rank(levels[0].pip_id)):
        for each in levels:
            by_level[each.level].setdefault((each.survey_year, each.welfare_type), each)
    found = {level: [own[key] for key in sorted(own)] for level, own in sorted(by_level.items())}
    for name in method.survey_rules:
        found = {level: RULES[name](own) for level, own in found.items()}
    return found


def choose(surveys: Sequence[SurveyMean], year: int) -> list[tuple[SurveyMean, float]]:
    """One or two of `surveys`, which are in the order of their years, each with its weight."""
    nearest = nearest_to(surveys, year)
    for welfare_type in ("consumption", "income") if nearest.survey_year != year else ():
        before = [each for each in surveys if each.welfare_type == welfare_type and each.survey_year < year]
        after = [each for each in surveys if each.welfare_type == welfare_type and each.survey_year > year]
        if before and after:
            start, end = before[-1].survey_year, after[0].survey_year
            return [(before[-1], (end - year) / (end - start)), (after[0], (year - start) / (end - start))]
    return [(nearest, 1.0)]


def nearest_to(surveys: Sequence[SurveyMean], year: int) -> SurveyMean:
    """Consumption wins a tie."""
    return min(surveys, key=lambda each: (distance(each.survey_year, year), each.welfare_type))


def distance(survey_year: float, year: int) -> float:
    # Survey years have two decimals. Rounding keeps a tie a tie.
    return round(abs(survey_year - year), 6)


def covers(survey_year: float, year: int, method: Method) -> bool:
    is_before_break = method.coverage_break is not None and survey_year < method.coverage_break <= year
    divide = method.coverage_divide
    is_divided = divide is not None and (survey_year < divide) != (year < divide)
    return distance(survey_year, year) <= method.coverage_window and not (is_before_break or is_divided)


def _rank(pip_id: str) -> tuple[int, str]:
    return WELFARE_MODULES.index(pip_id.rpartition("_")[2]), pip_id
