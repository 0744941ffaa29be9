"""All the auxiliary tables of a workspace, and each survey's own slice of them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from pip_assets.auxiliary.files import find_tables
from pip_assets.auxiliary.grouped_means import GroupedMeans
from pip_assets.auxiliary.index import Source
from pip_assets.auxiliary.price_framework import PriceFramework
from pip_assets.auxiliary.prices import CpiTable, PppTable
from pip_assets.auxiliary.series import SeriesTable
from pip_assets.auxiliary.table import RowFault
from pip_assets.model.auxiliary import LEVELS, AuxiliaryValues, DataLevel, Framework
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId

Sources = dict[str, Source]
_AREAS = ("urban", "rural")


class Origin(Struct, frozen=True):
    """Where a value came from. Rows move when a table is sorted, so never fingerprint this."""

    measure: str  # A map of `AuxiliaryValues`, or "pfw" for the row behind the `Framework`.
    key: str  # The key in that map; the pip_id for "pfw".
    value: float | None
    file: str
    row: int  # As a spreadsheet shows it.
    column: str | None


class AuxiliaryTables:
    """Reads every table at once, so later edits to the files are not seen. Raises `TableError`."""

    def __init__(self, folder: Path, overrides: Path | None = None) -> None:
        paths, self._file_findings = find_tables(folder, overrides)
        self._pfw = PriceFramework(paths["pfw"])
        self._cpi = CpiTable(paths["cpi"])
        self._ppp = PppTable(paths["ppp"])
        self._series = {
            name: SeriesTable(paths[name], measure)
            for name, measure in (("pop", "pop"), ("spop", "pop"), ("gdp", "gdp"), ("pce", "pce"))
            if name in paths
        }
        self._gdm = GroupedMeans(paths["gdm"]) if "gdm" in paths else None

    def frameworks(self, survey: SurveyId) -> list[Framework]:
        """One for each pip_id, the main measure first. Empty if the price framework does not select it."""
        try:
            return self._pfw.frameworks(survey.key)
        except RowFault as fault:
            raise _survey_error(survey, fault) from None

    def values(self, survey: SurveyId, framework: Framework) -> AuxiliaryValues:
        """Raises `SurveyError` for a faulty row that the output needs; other faulty rows count as absent."""
        sources, stand_in_year = self._sources(survey, framework)
        maps = {name: {key: found[key].value for key in sorted(found)} for name, found in sources.items()}
        return AuxiliaryValues(**maps, cpi_stand_in_year=stand_in_year)

    def origins(self, survey: SurveyId, framework: Framework) -> list[Origin]:
        """The price framework's row, then the cell of each of `values`."""
        origins = [
            Origin(measure, key, source.value, str(source.path), source.row, source.column)
            for measure, found in self._sources(survey, framework)[0].items()
            for key, source in sorted(found.items())
        ]
        if self.frameworks(survey) and (row := self._pfw.row_number(survey.key)):
            pip_id = survey.pip_id(framework.welfare_type)
            origins.insert(0, Origin("pfw", pip_id, None, str(self._pfw.path), row, None))
        return origins

    @cached_property
    def findings(self) -> list[Finding]:
        """Faulty rows (errors) and oddities, whether or not a survey needs them, by file and row."""
        findings = list(self._file_findings)
        for table in (self._pfw, self._cpi, self._ppp, *self._series.values(), self._gdm):
            if table is not None:
                findings += sorted(table.findings(), key=lambda finding: finding.line or 0)
        return findings

    def _sources(self, survey: SurveyId, framework: Framework) -> tuple[dict[str, Sources], float | None]:
        country, year = survey.country_code, framework.reporting_year
        populations = _needed(framework, framework.pop_data_level)
        try:
            cpi, stand_in_year = self._cpi_sources(survey, framework)
            return {
                "cpi": cpi,
                "ppp": _by_level(
                    lambda level: self._ppp.sources(country, level),
                    _needed(framework, framework.ppp_data_level),
                ),
                "pop": _by_level(
                    lambda level: (
                        self._yearly("spop", country, year, level)
                        or self._yearly("pop", country, year, level)
                    ),
                    # Estimates pool two areas into a national row, with the national population.
                    LEVELS if populations == _AREAS else populations,
                ),
                # These two are only carried in the metadata, so a fault in them stops nothing.
                "gdp": _by_level(lambda level: self._yearly("gdp", country, year, level), ()),
                "pce": _by_level(lambda level: self._yearly("pce", country, year, level), ()),
                "gdm": self._means(survey, framework),
            }, stand_in_year
        except RowFault as fault:
            raise _survey_error(survey, fault) from None

    def _cpi_sources(self, survey: SurveyId, framework: Framework) -> tuple[Sources, float | None]:
        names, own_year = (survey.country_code, survey.survey_acronym), framework.survey_year
        needed = _needed(framework, framework.cpi_data_level)
        stand_ins = {
            level: year for level in needed if (year := self._cpi.stand_in_year(*names, own_year, level))
        }
        found = _by_level(
            lambda level: self._cpi.sources(*names, stand_ins.get(level, own_year), level), needed
        )
        return found, min(stand_ins.values(), default=None)

    def _yearly(self, table: str, country: str, year: int, level: str) -> Sources:
        return self._series[table].sources(country, year, level) if table in self._series else {}

    def _means(self, survey: SurveyId, framework: Framework) -> Sources:
        if self._gdm is None or not survey.is_grouped:
            return {}
        means, key = self._gdm, (survey.country_code, framework.survey_year, framework.welfare_type)
        data_level = "area" if framework.coverage in _AREAS else framework.pop_data_level
        found = _by_level(lambda level: means.sources(*key, level), _needed(framework, data_level))
        return {label.removeprefix("mean_"): source for label, source in found.items()}


def _needed(framework: Framework, data_level: DataLevel) -> Sequence[str]:
    if data_level == "national":
        return ("national",)
    return (framework.coverage,) if framework.coverage in _AREAS else _AREAS


def _by_level(read: Callable[[str], Sources], needed: Sequence[str]) -> Sources:
    found = {}
    for level in LEVELS:
        try:
            for label, source in read(level).items():
                found[f"{label}_{level}"] = source
        except RowFault:
            if level in needed:
                raise
    return found


def _survey_error(survey: SurveyId, fault: RowFault) -> SurveyError:
    message = f"{survey}: {fault} Then run again; surveys that do not use this row were not affected."
    return SurveyError(message, fault.finding.code)
