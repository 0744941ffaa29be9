"""The prices, population and framework values that an output used."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import WELFARE_MODULES, SurveyId, SurveyKey, parse_survey_id
from pip_assets.stages.deflators import (
    Deflators,
    base_year_of,
    level_of,
    select_deflators,
    version_gaps,
)

# A survey and a welfare type. One module is preferred for each, and a diff matches outputs by it.
Slot = tuple[SurveyKey, str]


class Provenance(Struct, frozen=True, kw_only=True):
    """The file, code versions, prices, population and framework values that an output was built from.

    It is the same for the same inputs in any workspace. Releases keep it, so it is a stored format:
    add fields with defaults, and rename none.
    """

    survey_id: str
    raw_sha256: str = ""  # Of the delivered file.
    clean_hash: str = ""  # The content hashes of the two tables.
    deflated_hash: str = ""
    columns: tuple[str, ...]  # Of the clean table.
    areas: tuple[str, ...]
    framework: Framework
    values: AuxiliaryValues
    code: dict[str, str] = {}  # The versions of clean, recode_spec, reader and deflate.

    @property
    def survey(self) -> SurveyId:
        return parse_survey_id(self.survey_id)

    @property
    def is_deflated(self) -> bool:
        """False for one that has only a clean table, and so figures in local currency alone."""
        return bool(self.values.ppp)

    @property
    def pip_id(self) -> str:
        return self.survey.pip_id(self.framework.welfare_type)

    @property
    def slot(self) -> Slot:
        return self.survey.key, self.framework.welfare_type

    @property
    def levels(self) -> tuple[str, ...]:
        """The reporting levels that it has figures for."""
        areas = self.areas if self.framework.pop_data_level == "area" else ()
        return areas if len(areas) == 1 else ("national", *areas)

    @property
    def has_households(self) -> bool:
        return self.survey.module not in ("GROUP", "BIN")

    @property
    def is_imputed(self) -> bool:
        return self.framework.imputed and "imputation_id" in self.columns

    @property
    def deflators(self) -> Deflators:
        return select_deflators(self.framework, self.values, self.areas)

    @property
    def populations(self) -> dict[str, float]:
        """The population at each reporting level."""
        return {level_of(key): people for key, people in self.values.pop.items()}

    def usable_versions(self) -> list[str]:
        """The PPP versions that the output can be deflated with, newest first."""
        return [version for version, lacks in version_gaps(self.deflators, self.areas).items() if not lacks]

    def lacks(self, ppp_year: int) -> str | None:
        """Why it has no figures in a PPP year, if it has none."""
        try:
            self.ppp_version(ppp_year)
        except SurveyError as error:
            return str(error)
        return None

    def ppp_version(self, year: int) -> str:
        """The newest usable version of a PPP year, such as ppp_2017_01_02. Raises `SurveyError`."""
        if usable := [version for version in self.usable_versions() if base_year_of(version) == str(year)]:
            return usable[0]
        gaps = version_gaps(self.deflators, self.areas)
        gaps = {version: lacks for version, lacks in gaps.items() if base_year_of(version) == str(year)}
        has_ppp = any(base_year_of(key) == str(year) for key in self.values.ppp)
        cause = next(iter(gaps.values()), f"no CPI for base year {year}" if has_ppp else f"no {year} PPP")
        raise SurveyError(
            f"{self.pip_id} has no figures in {year} PPPs, as it has {cause}. "
            "Add the value and run again, or ask for another PPP year.",
            "missing_ppp_year",
        )


def preferred(outputs: Iterable[Provenance]) -> Mapping[Slot, Provenance]:
    """For each survey and welfare type, the first output in the order GPWG, HIST, BIN, GROUP, ALL."""
    last_first = sorted(outputs, key=lambda output: -WELFARE_MODULES.index(output.survey.module))
    return {output.slot: output for output in last_first}
