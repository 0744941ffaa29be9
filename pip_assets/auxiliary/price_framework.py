"""The price framework (PFW): which surveys are used, with what welfare measures and at what levels."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pip_assets.auxiliary.header import Layout
from pip_assets.auxiliary.index import Index, Key, describe
from pip_assets.auxiliary.rows import Row
from pip_assets.auxiliary.table import RowFault, Table
from pip_assets.model.auxiliary import LEVELS, MEASURES, Country, DataLevel, Framework
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyKey, WelfareType

# No column is optional: a default would change results without a word.
_LAYOUT = Layout(
    required=(
        *("code", "surveyid_year", "survname", "inpovcal", "ref_year", "rep_year", "survey_coverage"),
        *("datatype", "oth_welfare1_type", "oth_welfare1_var", "use_imputed"),
        *("cpi_domain_var", "ppp_domain_var"),
        *(f"{measure}_domain" for measure in MEASURES),
    ),
    aliases={
        "code": ["country_code"],
        "survname": ["survey_acronym"],
        "ref_year": ["survey_year"],
        "rep_year": ["reporting_year"],
        "datatype": ["welfare_type"],
    },
    numeric=("ref_year",),
)
_WELFARE_TYPES: dict[str, WelfareType] = {
    "c": "consumption",
    "i": "income",
    "consumption": "consumption",
    "income": "income",
}
_DOMAINS: dict[str, DataLevel] = {"1": "national", "2": "area", "national": "national", "urban/rural": "area"}
_COVERAGES = {spelling: name for name in (*LEVELS, "partial") for spelling in (name[0], name)}
_FLAGS = {"1": True, "0": False, "true": True, "false": False, "yes": True, "no": False, "": False}
# In published tables a survey's three years are at most one apart.
_USUAL_YEAR_GAP = 2


class PriceFramework:
    def __init__(self, path: Path) -> None:
        table = self.table = Table(path, _LAYOUT)
        self.path = path
        self._index = Index(
            table, [table.country, lambda row: table.year(row, "surveyid_year"), table.acronym], {}
        )
        self._read: dict[Key, tuple[list[Row], list[Framework]]] = {}

    def frameworks(self, key: Key) -> list[Framework]:
        """One for each welfare measure, the main one first. Empty unless inpovcal selects the survey."""
        return list(self._selected(key)[1])

    def unclosed_row(self) -> int | None:
        """The last row, if the file may have been cut off within a cell that is read."""
        cell = self.table.unclosed_cell()
        return cell[0] if cell and cell[1] in self.table.columns.values() else None

    def row_number(self, key: Key) -> int | None:
        return next((row.number for row in self._selected(key)[0]), None)

    def selected_surveys(self) -> dict[SurveyKey, list[Framework] | str]:
        selected: dict[SurveyKey, list[Framework] | str] = {}
        for key in map(SurveyKey._make, self._index.rows):
            try:
                selected[key] = self.frameworks(key)
            except RowFault as fault:
                selected[key] = fault.finding.message
        return {key: frameworks for key, frameworks in selected.items() if frameworks}

    @property
    def unreadable_keys(self) -> list[Finding]:
        return self._index.unreadable_keys

    def countries(self) -> dict[str, Country]:
        """By code, from the columns `ctryname` and `region`."""
        found: dict[str, dict[str, str]] = {}
        for column, alias in (("ctryname", "country_name"), ("region", "region_code")):
            table = self.table.with_column(column, alias)
            for row in (row for row in table.rows if column in table.columns and not row.misfit):
                with suppress(RowFault):
                    if text := table.text(row, column):
                        found.setdefault(table.country(row), {})[column] = text
        return {
            code: Country(code, f.get("ctryname", code), f.get("region", "")) for code, f in found.items()
        }

    def spells(self) -> dict[SurveyKey, str]:
        table = self.table.with_column("comparability", "survey_comparability")
        return {
            SurveyKey._make(key): spell
            for key, rows in self._index.rows.items()
            for row in rows
            if "comparability" in table.columns
            and not row.misfit
            and (spell := table.text(row, "comparability"))
        }

    def findings(self) -> Iterator[Finding]:
        yield from self._index.key_findings()
        for key in self._index.rows:
            try:
                yield from self._warnings(key)
            except RowFault as fault:
                yield fault.finding

    def _selected(self, key: Key) -> tuple[list[Row], list[Framework]]:
        if key not in self._read:
            rows = [row for row in self._index.find(key) if self._is_selected(row)]
            frameworks = self._outputs(rows[0]) if rows else []
            for row in rows[1:]:
                if (others := self._outputs(row)) != frameworks:
                    raise self._contradiction(key, rows[0], row, frameworks[0], others[0])
            self._read[key] = rows, frameworks
        return self._read[key]

    def _is_selected(self, row: Row) -> bool:
        if row.misfit:
            raise self.table.fault(row, row.misfit)
        return self.table.choice(row, "inpovcal", _FLAGS)

    def _outputs(self, row: Row) -> list[Framework]:
        table = self.table
        main = Framework(
            welfare_type=table.choice(row, "datatype", _WELFARE_TYPES, "no_wlf_tp"),
            survey_year=table.survey_year(row, "ref_year"),
            reporting_year=table.year(row, "rep_year"),
            coverage=table.choice(row, "survey_coverage", _COVERAGES),
            imputed=table.choice(row, "use_imputed", _FLAGS),
            cpi_data_level=self._price_level(row, "cpi"),
            ppp_data_level=self._price_level(row, "ppp"),
            pop_data_level=table.choice(row, "pop_domain", _DOMAINS, "report_lvl"),
            gdp_data_level=table.choice(row, "gdp_domain", _DOMAINS, "report_lvl"),
            pce_data_level=table.choice(row, "pce_domain", _DOMAINS, "report_lvl"),
        )
        if not table.text(row, "oth_welfare1_type"):
            return [main]
        welfare_type = table.choice(row, "oth_welfare1_type", _WELFARE_TYPES, "no_wlf_tp")
        column = table.text(row, "oth_welfare1_var")
        if welfare_type == main.welfare_type:
            cause = f"is the same as datatype; a survey has one {welfare_type} output"
            raise table.cell_fault(row, table.columns["oth_welfare1_type"], cause, "alt_welf_issue")
        if not column.isidentifier() or column.lower() == main.welfare_column:
            cause = f"does not name another column that holds {welfare_type}"
            raise table.cell_fault(row, table.columns["oth_welfare1_var"], cause, "alt_welf_issue")
        return [main, replace(main, welfare_type=welfare_type, welfare_column=column)]

    def _price_level(self, row: Row, measure: str) -> DataLevel:
        table, variable = self.table, f"{measure}_domain_var"
        level = table.choice(row, f"{measure}_domain", _DOMAINS, "report_lvl")
        if level == "area" and table.text(row, variable).lower() != "urban":
            cause = f"must be urban when {measure}_domain is 2"
            raise table.cell_fault(row, table.columns[variable], cause, "cpi_ppp_var")
        return level

    def _contradiction(self, key: Key, first: Row, row: Row, one: Framework, other: Framework) -> RowFault:
        table, also = self.table, f"{describe(key)} is also in row {first.number}"
        if one.welfare_type != other.welfare_type:
            text = (
                f"{also}, with another datatype. Keep one row, and give its second welfare measure in "
                "oth_welfare1_type and oth_welfare1_var."
            )
            return table.fault(row, text, "datatype", "alt_welf_issue")
        differing = [
            name for name in table.columns if table.text(first, name).lower() != table.text(row, name).lower()
        ]
        text = f"{also}, with a different {', '.join(differing) or 'oth_welfare1_var'}. Remove the wrong row."
        return table.fault(row, text, code="no_unq_pfw")

    def _warnings(self, key: Key) -> Iterator[Finding]:
        table = self.table
        rows, frameworks = self._selected(key)
        if len(rows) > 1:
            yield self._index.repeat(key, rows)
        if not rows:
            for row in self._index.rows[key]:
                if not table.text(row, "inpovcal"):
                    text = f"inpovcal is blank, so {describe(key)} is not used. Set it to 1 or 0."
                    yield table.finding("warning", "pfw_selection_blank", row.number, text, "inpovcal")
            return
        row, main = rows[0], frameworks[0]
        years = (main.survey_year, main.reporting_year, table.year(row, "surveyid_year"))
        if max(years) - min(years) > _USUAL_YEAR_GAP:
            text = (
                f"{describe(key)} has ref_year {main.survey_year:g} and rep_year {main.reporting_year}, "
                "which choose its CPI and population. Check them."
            )
            yield table.finding("warning", "pfw_years_apart", row.number, text)
        if len(frameworks) == 1 and table.text(row, "oth_welfare1_var"):
            text = "oth_welfare1_var is filled but oth_welfare1_type is not, so there is no second output."
            yield table.finding("warning", "pfw_second_welfare_unused", row.number, text, "oth_welfare1_type")
