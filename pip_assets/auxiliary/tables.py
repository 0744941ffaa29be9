"""All the auxiliary tables of a workspace, and each survey's own slice of them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from pip_assets.auxiliary.countries import CountryList, IncomeGroups
from pip_assets.auxiliary.files import find_tables
from pip_assets.auxiliary.grouped_means import read_grouped_means
from pip_assets.auxiliary.index import Index, Key, Value
from pip_assets.auxiliary.missing_countries import MissingCountries
from pip_assets.auxiliary.price_framework import PriceFramework
from pip_assets.auxiliary.prices import Conversion, CpiTable, PppTable
from pip_assets.auxiliary.series import SeriesTable
from pip_assets.auxiliary.slips import ByCountry, likely_slips
from pip_assets.auxiliary.summary import EVERY_COUNTRY, Summary, digests_of
from pip_assets.auxiliary.table import RowFault
from pip_assets.model.auxiliary import LEVELS, AuxiliaryValues, Country, DataLevel, Framework, Model
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.fingerprints import framework_in
from pip_assets.model.ids import SurveyId, SurveyKey
from pip_assets.model.nodes import Fingerprint

MISSING_FRAMEWORK, NO_PPP_TABLE = "missing_framework", "no_ppp_table"
Values = dict[str, Value]
AnyTable = PriceFramework | Index | SeriesTable | CountryList | IncomeGroups | MissingCountries
_AREAS = ("urban", "rural")


class Origin(Struct, frozen=True):
    """Where a value came from. Rows move when a table is sorted, so never fingerprint this."""

    measure: str  # A map of `AuxiliaryValues`, or "pfw" for the row behind the `Framework`.
    key: str  # The key in that map; the pip_id for "pfw".
    value: float | None
    file: str
    row: int  # As a spreadsheet shows it.
    column: str | None


class OwnRows(NamedTuple):
    """The framework and CPI rows that a dataset file gives, for use where the tables lack them."""

    file: str  # As messages name it.
    path: Path
    framework: Framework | None = None
    framework_line: int = 0
    cpi: Mapping[int, Value] = {}  # By base year.
    problem: str | None = None  # The error to raise, when the file has mistakes.
    imputed: bool = False  # It names its draws, which then count whatever the price framework says.


class AuxiliaryTables:
    """Reads every table at once, so later edits to the files are not seen. Raises `TableError`.

    Tables in the folder `overrides` replace those of the same name. `own_rows` is by survey_id.
    `are_optional` says whether tables may be absent, as in a workspace that has only datasets.
    """

    def __init__(
        self,
        folder: Path,
        overrides: Path | None = None,
        own_rows: Mapping[str, OwnRows] | None = None,
        are_optional: Callable[[], bool] = lambda: False,
        region_column: str = "pcn_region_code",
    ) -> None:
        self._own_rows = own_rows or {}
        self._whole_series: dict[tuple[str, str, str], dict[int, Value]] = {}
        paths, self._file_findings, self._absent = find_tables(folder, overrides, are_optional)
        self._pfw = PriceFramework(paths["pfw"])
        self._cpi = CpiTable(paths["cpi"])
        self._ppp = PppTable(paths["ppp"])
        self._series = {
            name: SeriesTable(paths[name], measure)
            for name, measure in (("pop", "pop"), ("spop", "pop"), ("gdp", "gdp"), ("pce", "pce"))
            if name in paths
        }
        self._gdm = read_grouped_means(paths["gdm"]) if "gdm" in paths else None
        self.country_list = (
            CountryList(paths["country_list"], region_column) if "country_list" in paths else None
        )
        has_groups = self.country_list and "income_groups" in paths
        self._income_groups = IncomeGroups(paths["income_groups"]) if has_groups else None
        has_models = self.country_list and "missing_countries" in paths
        self.missing_countries = MissingCountries(paths["missing_countries"]) if has_models else None

    def frameworks(self, survey: SurveyId) -> list[Framework]:
        """One for each pip_id, the main measure first. Empty if the price framework does not select it."""
        own = self._own(survey)
        if self._absent and own is None:
            raise SurveyError(f"{survey}: {next(iter(self._absent.values()))}", "missing_table")
        try:
            listed = self._pfw.frameworks(survey.key)
        except RowFault as fault:
            raise _survey_error(survey, fault) from None
        if listed or own is None:
            return [self.with_draws(survey, each) for each in listed]
        if own.framework is None:  # An empty list would skip the dataset, and retire what it had.
            raise SurveyError(
                f"{survey}: the price framework does not list this survey with inpovcal = 1. Add "
                f"`framework`, with welfare_type and survey_year, to {own.file}.",
                MISSING_FRAMEWORK,
            )
        return [self.with_draws(survey, own.framework)]

    def with_draws(self, survey: SurveyId, framework: Framework) -> Framework:
        own = self._own(survey)
        return replace(framework, imputed=True) if own and own.imputed else framework

    def values(
        self, survey: SurveyId, framework: Framework, stored: Fingerprint | None = None
    ) -> AuxiliaryValues:
        """The prices and population of one output. Raises `SurveyError` if a row that it needs is faulty.

        `stored` is the fingerprint of its last metadata, against which a cell that may be cut is checked.
        """
        cells, stand_in_year = self._values(survey, framework)
        if stored:
            self._require_uncut(survey, framework, cells, stored)
        maps = {name: {key: found[key].value for key in sorted(found)} for name, found in cells.items()}
        return AuxiliaryValues(**maps, cpi_stand_in_year=stand_in_year)

    def require_ppp_table(self, survey: SurveyId) -> None:
        if "ppp" in self._absent:
            raise SurveyError(
                f"{survey} has no PPP figures, as there is no ppp table. Lines in local currency need none: "
                "`pip-assets estimates --line-lcu X`.",
                NO_PPP_TABLE,
            )

    def origins(self, survey: SurveyId, framework: Framework) -> list[Origin]:
        """The file and row of the framework, then those of each of `values`."""
        origins = [
            Origin(measure, key, cell.value, str(cell.path), cell.row, cell.column)
            for measure, found in self._values(survey, framework)[0].items()
            for key, cell in sorted(found.items())
        ]
        if not self.frameworks(survey):
            return origins
        if row := self._pfw.row_number(survey.key):
            path = self._pfw.path
        else:
            path, row = self._own_rows[survey.text].path, self._own_rows[survey.text].framework_line
        return [Origin("pfw", survey.pip_id(framework.welfare_type), None, str(path), row, None), *origins]

    def selected_surveys(self) -> dict[SurveyKey, list[Framework] | str]:
        """The frameworks of every survey that PFW selects, or the message about its faulty row."""
        return self._pfw.selected_surveys()

    def unreadable_framework_rows(self) -> list[Finding]:
        """An error for each row of PFW that names no survey, as its country, year or acronym is faulty."""
        return self._pfw.unreadable_keys

    def unreadable_keys(self) -> list[Finding]:
        """An error for each row or column, of any table, whose country, year or level cannot be read."""
        tables = self._pfw, self._cpi, self._ppp, *self._series.values(), self._gdm
        return [finding for table in tables if table is not None for finding in table.unreadable_keys]

    def mistyped_countries(self, lined_up: Collection[str]) -> list[str]:
        """A message for each likely slip in a table for whose missing values others would stand in."""
        assert self.country_list is not None
        others = {
            "cpi": self._cpi,
            "gdm": self._gdm,
            "income_groups": self._income_groups,
            "missing_countries": self.missing_countries,
        }
        tables: dict[str, ByCountry] = {**self._series, **{n: t for n, t in others.items() if t is not None}}
        selected = cache(self.selected_surveys)

        def needs(table: str, country: str, key: Key) -> bool:
            if table not in ("cpi", "gdm"):
                return country in lined_up or table not in ("gdp", "pce")
            return any(
                key[:2] in ((survey.survey_acronym, row.survey_year), (row.survey_year, row.welfare_type))
                for survey, rows in selected().items()
                if survey.country_code == country and not isinstance(rows, str)
                for row in rows
            )

        return list(likely_slips(tables, self.country_list.groups, needs))

    def countries(self) -> dict[str, Country]:
        """The names and regions that the tables give, by code."""
        found = self._pfw.countries()
        if listed := self.country_list:
            for code, groups in listed.groups.items():
                known = found.get(code, Country(code, code))
                name = groups.get("country_name", known.name)
                found[code] = Country(code, name, listed.region_of(code) or known.region)
        return found

    def series(self, table: str, country: str, level: str) -> dict[int, Value]:
        """All years of gdp, pce or pop, the last with spop's cells. Raises `SurveyError` for a faulty row."""
        if (key := (table, country, level)) not in self._whole_series:
            names = [
                name for name in ((table, "spop") if table == "pop" else (table,)) if name in self._series
            ]
            try:
                cells = {
                    y: cell for name in names for y, cell in self._series[name].series(country, level).items()
                }
            except RowFault as fault:
                raise SurveyError(f"{country}: {fault} Then run again.", fault.finding.code) from None
            self._whole_series[key] = cells
        return self._whole_series[key]

    def has_values(self, series: str) -> bool:
        return series in self._series and bool(self._series[series].countries())

    def unlisted_populations(self, year: int) -> dict[str, float]:
        """The national populations that pop gives for codes outside country_list."""
        table, found = self._series["pop"], {}
        for code in sorted(
            table.countries().difference(self.country_list.groups if self.country_list else ())
        ):
            with suppress(RowFault):
                for cell in table.lookup(code, year, "national").values():
                    found[code] = cell.value
        return found

    @cached_property
    def last_year_of_accounts(self) -> int | None:
        years = (self._series[name].last_year() for name in ("gdp", "pce") if name in self._series)
        return max(filter(None, years), default=None)

    def income_groups(self, country: str) -> dict[int, str]:
        return self._income_groups.by_country.get(country, {}) if self._income_groups else {}

    def models(self, country: str) -> dict[int, Model]:
        """By year. Only an economy of country_list has any."""
        is_listed = self.country_list and country in self.country_list.groups
        return (
            self.missing_countries.by_country.get(country, {}) if is_listed and self.missing_countries else {}
        )

    def comparability_spells(self) -> dict[SurveyKey, str]:
        """PFW's `comparability` column, by survey. Blank and faulty rows are left out."""
        return self._pfw.spells()

    def currency_conversions(self) -> dict[str, list[Conversion]]:
        """The CPI table's `cur_adj` values other than 1, by country. Faulty rows are left out."""
        return self._cpi.conversions()

    @cached_property
    def findings(self) -> list[Finding]:
        """Every faulty or doubtful row, whether or not a survey needs it, by file and row."""
        return [*self._file_findings, *(finding for table in self._read() for finding in _findings(table))]

    def summaries(self, known: Mapping[str, Summary]) -> dict[str, Summary]:
        """By file name, after one of the folder itself. Those that are `known` are not made again."""
        found = {"": Summary({EVERY_COUNTRY: ", ".join(self._absent.values())}, self._file_findings)}
        for each in self._read():
            if (name := each.path.name) in known:
                found[name] = known[name]
                continue
            last_year = each.last_year() if isinstance(each, SeriesTable) else None  # It ends the line-up.
            warnings = [finding for finding in _findings(each) if finding.severity != "note"]
            found[name] = Summary(digests_of(each.table, last_year), warnings)
        return found

    def _read(self) -> list[AnyTable]:
        """Without the empty ones that stand in for absent tables."""
        required: dict[str, AnyTable] = {"pfw": self._pfw, "cpi": self._cpi, "ppp": self._ppp, **self._series}
        present = (table for name, table in required.items() if name not in self._absent)
        optional = self._gdm, self.country_list, self._income_groups, self.missing_countries
        return [table for table in (*present, *optional) if table is not None]

    def _values(self, survey: SurveyId, framework: Framework) -> tuple[dict[str, Values], float | None]:
        country, year = survey.country_code, framework.reporting_year
        populations = _needed(framework, framework.pop_data_level)
        try:
            cpi, stand_in_year = self._cpi_values(survey, framework)
            return {
                "cpi": cpi,
                "ppp": _by_level(
                    lambda level: self._ppp.lookup((country, level)),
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

    def _require_uncut(
        self, survey: SurveyId, framework: Framework, cells: dict[str, Values], stored: Fingerprint
    ) -> None:
        for measure, found in cells.items():
            for key, cell in found.items():
                if cell.may_be_cut:
                    require_uncut(survey, cell, stored.get(f"{measure}.{key}"))
        row = self._pfw.unclosed_row()
        if row and row == self._pfw.row_number(survey.key) and framework != framework_in(stored):
            raise _cut_off(survey, self._pfw.path, row, "the row differs from the last run's")

    def _cpi_values(self, survey: SurveyId, framework: Framework) -> tuple[Values, float | None]:
        names, own_year = (survey.country_code, survey.survey_acronym), framework.survey_year
        needed = _needed(framework, framework.cpi_data_level)
        stand_ins = {
            level: year for level in needed if (year := self._cpi.stand_in_year(*names, own_year, level))
        }
        found = _by_level(
            lambda level: self._cpi.lookup((*names, stand_ins.get(level, own_year), level)), needed
        )
        if (own := self._own(survey)) and own.cpi:
            levels = ("national",) if framework.cpi_data_level == "national" else _AREAS
            given = {f"{year}_{level}": value for year, value in own.cpi.items() for level in levels}
            # Another period's row only stands in while the survey has none of its own.
            return given if stand_ins else given | found, None
        return found, min(stand_ins.values(), default=None)

    def _own(self, survey: SurveyId) -> OwnRows | None:
        if (own := self._own_rows.get(survey.text)) and own.problem:
            raise SurveyError(own.problem, "bad_dataset_file")
        return own

    def _yearly(self, table: str, country: str, year: int, level: str) -> Values:
        return self._series[table].lookup(country, year, level) if table in self._series else {}

    def _means(self, survey: SurveyId, framework: Framework) -> Values:
        if self._gdm is None or not survey.is_grouped:
            return {}
        means, key = self._gdm, (survey.country_code, framework.survey_year, framework.welfare_type)
        data_level = "area" if framework.coverage in _AREAS else framework.pop_data_level
        found = _by_level(lambda level: means.lookup((*key, level)), _needed(framework, data_level))
        return {label.removeprefix("mean_"): cell for label, cell in found.items()}


def _findings(table: AnyTable) -> list[Finding]:
    return sorted(table.findings(), key=lambda finding: finding.line or 0)


def _needed(framework: Framework, data_level: DataLevel) -> Sequence[str]:
    if data_level == "national":
        return ("national",)
    return (framework.coverage,) if framework.coverage in _AREAS else _AREAS


def _by_level(read: Callable[[str], Values], needed: Sequence[str]) -> Values:
    found = {}
    for level in LEVELS:
        try:
            for label, cell in read(level).items():
                found[f"{label}_{level}"] = cell
        except RowFault:
            if level in needed:
                raise
    return found


def require_uncut(subject: SurveyId | str, cell: Value, old: object) -> None:
    """For a cell that may be cut off. `old` is the value that the last run had, if it had one."""
    if old is not None and old != cell.value:
        change = f"{cell.column} is {cell.value:.15g} where the last run had {old:.15g}"
        raise _cut_off(subject, cell.path, cell.row, change)


def _cut_off(survey: SurveyId | str, path: Path, row: int, change: str) -> SurveyError:
    return SurveyError(
        f"{survey}: {path.name}, row {row}: {change}, and the file stops there without a line end, so it "
        "may have been cut off. Copy it again or, if the row is right, press Enter after it and save. "
        "Then run again.",
        "table_cut_off",
    )


def _survey_error(survey: SurveyId, fault: RowFault) -> SurveyError:
    message = f"{survey}: {fault} Then run again; surveys that do not use this row were not affected."
    return SurveyError(message, fault.finding.code)
