"""A small world whose figures can be worked out by hand."""

import numpy as np

from pip_assets.demo.layouts import write_csv
from pip_assets_tests.support.pipeline import Pipeline
from pip_assets_tests.support.workspace_builder import survey_table

YEARS = range(2010, 2017)


def survey_id(country, year, acronym="HBS", version=1):
    return f"{country}_{year}_{acronym}_V0{version}_M_V01_A_GMD_GPWG"


def even_records(name, top, rows=100):
    """One-person households of equal weight, whose dollars a day are spread evenly from 0 to `top`.

    So the share below a line z is z / top, to the nearest row, and the mean is top / 2.
    """
    table = survey_table(name, rows=rows)
    dollars = (np.arange(rows) + 0.5) / rows * top
    households = [f"h{row}" for row in range(rows)]
    return table.assign(welfare=dollars * 365, weight=10_000.0, hhid=households, hsize=np.int8(1))


class WorldBuilder(Pipeline):
    """Every CPI and PPP is 1, populations are constant, and GDP grows by `growth` a year from 1,000."""

    def __init__(self, root, method="pip-2022"):
        super().__init__(root)
        self.regions, self.income_groups = {}, {}
        self.set_config("lineup", {"method": method, "years": f"{YEARS[0]}-{YEARS[-1]}"})
        self.set_config("lineup.gdp_only_regions", [])
        self.set_config("estimates.lines", [2.0])

    def add_economy(self, code, region, population, growth=0.0, income_group="LIC"):
        for year in YEARS:
            self.tables.pop[code, year, "national"] = population
            self.tables.gdp[code, year, "national"] = 1000 * (1 + growth) ** (year - YEARS[0])
        self.regions[code], self.income_groups[code] = region, income_group
        self._write_tables("pop", "gdp")
        self.write_countries()

    def add_even_survey(self, country, year, top, *, acronym="HBS", version=1, rows=100, **options):
        """Returns its survey_id."""
        name, pce = survey_id(country, year, acronym, version), dict(self.tables.pce)
        self.add_survey(name, even_records(name, top, rows), **options)
        self.tables.pce = pce
        self._write_tables("pce")
        self.set_cpi(name, 1.0)
        self.set_ppp(country, 1.0)
        return name

    def write_models(self, models, folder=None):
        """`models` has an intercept and a slope for each country and year."""
        header = ["code", "year", "t1_comp1", "t1_qf", "t2_comp1", "t2_qf"]
        rows = [[*key, *pair, "", ""] for key, pair in models.items()]
        write_csv((folder or self.root / "auxiliary") / "missing_countries.csv", [header, *rows])

    def write_countries(self, folder=None):
        folder = folder or self.root / "auxiliary"
        countries = [[code, f"Land of {code}", region, code < "XAC"] for code, region in self.regions.items()]
        write_csv(
            folder / "country_list.csv",
            [["country_code", "country_name", "pcn_region_code", "early"], *countries],
        )
        groups = [[code, year, group] for code, group in self.income_groups.items() for year in YEARS]
        write_csv(
            folder / "income_groups.csv", [["country_code", "reporting_year", "income_group_code"], *groups]
        )


def small_world(root, method="pip-2022"):
    """No growth. At $2, XAA is 50% poor in 2010 and 25% in 2016, XAB 20% and XAD 10%. XAC has no survey."""
    world = WorldBuilder(root, method)
    world.add_economy("XAA", "NTH", 1_000_000)
    world.add_economy("XAB", "NTH", 3_000_000)
    world.add_economy("XAC", "NTH", 1_000_000)
    world.add_economy("XAD", "STH", 2_000_000)
    world.add_even_survey("XAA", 2010, 4)
    world.add_even_survey("XAA", 2016, 8)
    world.add_even_survey("XAB", 2014, 10)
    world.add_even_survey("XAD", 2011, 20)
    return world
