"""The coefficients of the modelled distributions, for country-years without a survey."""

from pathlib import Path

from pip_assets.auxiliary.header import Layout
from pip_assets.auxiliary.index import Key
from pip_assets.auxiliary.rows import Row
from pip_assets.auxiliary.table import RowFault, Table
from pip_assets.model.auxiliary import Model
from pip_assets.model.errors import TableError
from pip_assets.model.findings import Finding

_TIERS = (("t1_comp1", "t1_qf"), ("t2_comp1", "t2_qf"))
_COEFFICIENTS = tuple(name for tier in _TIERS for name in tier)
_LAYOUT = Layout(
    required=("code", "year", *_COEFFICIENTS),
    aliases={"code": ["country_code"], "year": ["reporting_year"]},
    numeric=_COEFFICIENTS,
)
_INTERCEPTS = -5, 8  # Medians from under a cent to about $3,000 a day.


class MissingCountries:
    """Any faulty row raises `TableError`, since the region's rate would silently stand in for it."""

    def __init__(self, path: Path) -> None:
        table = self.table = Table(path, _LAYOUT)
        self.path = path
        self.by_country: dict[str, dict[int, Model]] = {}
        self.rows: dict[tuple[str, int], int] = {}
        try:
            for row in table.rows:
                if row.misfit:
                    raise table.fault(row, row.misfit)
                code, year = table.country(row), table.year(row, "year")
                if model := self._model(row):
                    first = self.rows.setdefault((code, year), row.number)
                    if self.by_country.setdefault(code, {}).setdefault(year, model) != model:
                        text = f"{code} {year} is also in row {first}, with other values. Remove one."
                        raise table.fault(row, text)
        except RowFault as fault:
            raise TableError(str(fault)) from None

    def findings(self) -> list[Finding]:
        return self.table.findings

    def countries(self) -> set[str]:
        return set(self.by_country)

    def filled(self, country: str) -> set[Key]:
        return {(year,) for year in self.by_country.get(country, ())}

    def _model(self, row: Row) -> Model | None:
        """From the first pair whose comp1 is filled."""
        table = self.table
        for tier, names in enumerate(_TIERS, 1):
            of_intercept, of_slope = (table.columns[name] for name in names)
            if (intercept := table.number(row, of_intercept)) is None:
                continue
            if not _INTERCEPTS[0] < intercept < _INTERCEPTS[1]:
                raise table.cell_fault(row, of_intercept, "is not the logarithm of a median in dollars a day")
            # The slope is also the distribution's Gini.
            if (slope := table.number(row, of_slope)) is None or not 0 < slope < 1:
                raise table.cell_fault(row, of_slope, "is not between 0 and 1")
            return Model(intercept, slope, tier)
        return None
