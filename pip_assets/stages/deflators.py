"""Picks the auxiliary values that deflation uses. Only these can make it stale."""

import math
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from pip_assets.model.auxiliary import AuxiliaryValues, DataLevel, Framework
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import SurveyId

RUN_AGAIN = "then run again; other surveys were not affected."


class Deflators(Struct, frozen=True):
    """The CPI, PPP, population and grouped means for one output, keyed as in `AuxiliaryValues`.

    A PPP version may lack a level that the survey needs; `usable_versions` checks that.
    """

    cpi: dict[str, float]
    ppp: dict[str, float]
    pop: dict[str, float]
    gdm: dict[str, float]
    cpi_data_level: DataLevel
    ppp_data_level: DataLevel
    pop_data_level: DataLevel
    imputed: bool


def level_of(key: str) -> str:
    return key.rpartition("_")[2]


def base_year_of(key: str) -> str:
    """The base year in a CPI or PPP key."""
    return key.removeprefix("ppp_")[:4]


def levels_needed(data_level: DataLevel, areas: Sequence[str]) -> Sequence[str]:
    return areas if data_level == "area" else ("national",)


def select_deflators(framework: Framework, values: AuxiliaryValues, areas: tuple[str, ...]) -> Deflators:
    def at(table: dict[str, float], data_level: DataLevel) -> dict[str, float]:
        levels = levels_needed(data_level, areas)
        return {key: value for key, value in table.items() if level_of(key) in levels}

    cpi = at(values.cpi, framework.cpi_data_level)
    ppp = at(values.ppp, framework.ppp_data_level)
    if shared_years := set(map(base_year_of, cpi)) & set(map(base_year_of, ppp)):
        # Without a shared base year nothing is dropped, so that the error can name what is missing.
        cpi = {key: value for key, value in cpi.items() if base_year_of(key) in shared_years}
        ppp = {key: value for key, value in ppp.items() if base_year_of(key) in shared_years}
    return Deflators(
        cpi=cpi,
        ppp=ppp,
        pop=at(values.pop, "area") if framework.pop_data_level == "area" else {},
        gdm={level: mean for level, mean in values.gdm.items() if level in areas},
        cpi_data_level=framework.cpi_data_level,
        ppp_data_level=framework.ppp_data_level,
        pop_data_level=framework.pop_data_level,
        imputed=framework.imputed,
    )


def only_version_of(deflators: Deflators, areas: Sequence[str], ppp_year: int) -> Deflators:
    """The prices of the PPP year's newest usable version. If it has none, of the newest that there is."""
    usable = [version for version, lacks in version_gaps(deflators, areas).items() if not lacks]
    if not usable:
        return deflators
    version = next((each for each in usable if base_year_of(each) == str(ppp_year)), usable[0])
    return replace(
        deflators,
        cpi={
            key: value for key, value in deflators.cpi.items() if base_year_of(key) == base_year_of(version)
        },
        ppp={key: value for key, value in deflators.ppp.items() if key.rpartition("_")[0] == version},
    )


def populations(deflators: Deflators) -> dict[str, float]:
    """The population of each area."""
    return {level_of(key): people for key, people in deflators.pop.items()}


def version_gaps(deflators: Deflators, areas: Sequence[str]) -> dict[str, str]:
    """What each PPP version lacks, newest version first. The text is empty for a usable version."""
    gaps = {}
    for version in sorted({key.rpartition("_")[0] for key in deflators.ppp}, reverse=True):
        year = base_year_of(version)
        ppp = _lacking(deflators.ppp, f"{version}_", levels_needed(deflators.ppp_data_level, areas))
        cpi = _lacking(deflators.cpi, f"{year}_", levels_needed(deflators.cpi_data_level, areas))
        lacks = [f"no {levels} {what}" for levels, what in ((ppp, "PPP"), (cpi, f"CPI for {year}")) if levels]
        gaps[version] = " and ".join(lacks)
    return gaps


def usable_versions(
    deflators: Deflators, areas: Sequence[str], survey: SurveyId, survey_year: float
) -> list[str]:
    """The PPP versions that cover every area, newest first. Raises if the survey cannot be deflated."""
    if not areas and by_area(deflators):
        raise SurveyError(
            f"{survey}: the price framework asks for urban and rural values, but no row has an area. "
            f"Add an urban column or correct the price framework, {RUN_AGAIN}",
            "missing_area",
        )
    gaps = version_gaps(deflators, areas)
    usable = [version for version, lacks in gaps.items() if not lacks]
    if not usable:
        raise _no_usable_version(deflators, areas, survey, survey_year, gaps)
    if deflators.pop_data_level == "area" and (lacking := _lacking(populations(deflators), "", areas)):
        raise SurveyError(
            f"{survey}: the population table has no {lacking} value for {survey.country_code} in the "
            f"survey's reporting year. Add it to pop.xlsx or spop.csv, {RUN_AGAIN}",
            "missing_pop",
        )
    if survey.is_grouped and len(areas) > 1 and deflators.pop_data_level != "area":
        raise SurveyError(
            f"{survey}: the file has an urban and a rural curve, which only their populations can combine. "
            f"Set pop_domain to 2 in the price framework, {RUN_AGAIN}",
            "missing_pop",
        )
    return usable


def by_area(deflators: Deflators) -> bool:
    return "area" in (deflators.cpi_data_level, deflators.ppp_data_level, deflators.pop_data_level)


def _lacking(table: dict[str, float], prefix: str, levels: Sequence[str]) -> str:
    return " or ".join(level for level in levels if not 0 < table.get(prefix + level, 0) < math.inf)


def _no_usable_version(
    deflators: Deflators, areas: Sequence[str], survey: SurveyId, survey_year: float, gaps: dict[str, str]
) -> SurveyError:
    cpi_row = f"{survey.country_code}, {survey.survey_acronym}, {survey_year:g}"
    for measure, values, data_level, row in (
        ("cpi", deflators.cpi, deflators.cpi_data_level, cpi_row),
        ("ppp", deflators.ppp, deflators.ppp_data_level, survey.country_code),
    ):
        held = set(map(level_of, values))
        if absent := [level for level in levels_needed(data_level, areas) if level not in held]:
            which = f"{' or '.join(absent)} row" if data_level == "area" else "row"
            message = f"{survey}: {measure}.csv has no {which} for {row}. Add the row, {RUN_AGAIN}"
            return SurveyError(message, f"missing_{measure}")
    ppp_levels = levels_needed(deflators.ppp_data_level, areas)
    ppp_is_whole = any(not _lacking(deflators.ppp, f"{version}_", ppp_levels) for version in gaps)
    measure, row = ("cpi", cpi_row) if ppp_is_whole else ("ppp", survey.country_code)
    reasons = "; ".join(f"{version} has {lacks}" for version, lacks in gaps.items())
    message = f"{survey}: no PPP version is usable ({reasons}). Complete {measure}.csv for {row}, {RUN_AGAIN}"
    return SurveyError(message, f"missing_{measure}")
