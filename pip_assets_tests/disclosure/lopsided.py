"""Small, lopsided surveys, each in a country of its own, and a workspace that holds many of them."""

from itertools import product
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from pip_assets.demo.layouts import TABLES
from pip_assets_tests.support.world_builder import YEARS, WorldBuilder

LINES = (2.15, 2.3, 3.65)
FLOOR = 0.25
ENOUGH = 10
RARE_LABEL = "Lonelyvale"
YEAR = 2013
_AREA_PRICES = {"urban": 1130.0, "rural": 870.0}


def _households(rng, dollars, area=None, region=None):
    """A man and a woman in each. `dollars` is welfare in PPP dollars a day."""
    count = len(dollars)
    households = pd.DataFrame(
        {
            "hhid": np.arange(count),
            "dollars": dollars,
            "weight": rng.uniform(500, 1500, count),
            "area": np.resize(["urban", "rural"], count) if area is None else area,
            "subnatid1": np.resize(["North", "North", "South", "South"], count) if region is None else region,
            "draw": 1,
        }
    )
    return households.merge(pd.DataFrame({"gender": ["male", "female"]}), how="cross")


def _usual(rng, count=120):
    return rng.lognormal(1.2, 0.7, count)


def _above(rng, count=60):
    return 4 + _usual(rng, count)


def _below(rng, count):
    return rng.uniform(0.5, 2, count)


def _richest_first(rng):
    """So that it is nobody's median, and far from any line."""
    return np.sort(_usual(rng, 70))[np.r_[69, rng.permutation(69)]]


def _first(count, label, others, of):
    return [label] * count + list(np.resize(others, of - count))


def _times(records, column, factor):
    """Changes the first household."""
    return records.assign(**{column: records[column] * np.where(records.hhid == 0, factor, 1)})


def _level_of(count):
    return lambda rng: _households(rng, _richest_first(rng), area=_first(count, "rural", ["urban"], 70))


def _imputed(rng, dollars):
    """The first household has one value in every draw."""
    records = _households(rng, dollars)
    noises = (np.r_[1, rng.uniform(0.95, 1.05, len(dollars) - 1)][records.hhid] for _ in range(3))
    return pd.concat(records.assign(draw=n, dollars=records.dollars * e) for n, e in enumerate(noises, 1))


def _small_cells(rng):
    """Areas cross regions. Each cell has its own size and level of welfare, and weights are uneven."""
    cells = list(product(_AREA_PRICES, ["North", "South", "East", "West"][: rng.integers(2, 5)]))
    sizes = rng.choice([0, 1, 1, 2, 9, 10, 11, 25, 40], len(cells))
    sizes[[0, -1]] += 1  # So that both areas exist.
    sizes[rng.integers(len(cells))] += 30
    dollars = np.repeat(rng.lognormal(1, 0.6, len(cells)), sizes) * rng.lognormal(0, 0.5, sizes.sum())
    records = _households(rng, dollars, *np.repeat(cells, sizes, axis=0).T)
    return records.assign(
        weight=records.weight * rng.lognormal(0, rng.uniform(0, 1), len(dollars))[records.hhid]
    )


def _ordinary(rng):
    return _households(rng, _usual(rng))


# The household that stands out is the first. Surveys of very few are so rich that no other number
# comes near a value of theirs, however it is rounded.
KINDS = {
    "one poor": lambda rng: _households(rng, np.r_[_below(rng, 1), _above(rng, 499)]),
    "one not poor": lambda rng: _households(rng, np.r_[_above(rng, 1), _below(rng, 60)]),
    "one between lines": lambda rng: _households(
        rng, np.r_[rng.uniform(*LINES[:2]), _below(rng, 50), _above(rng)]
    ),
    "level of one": _level_of(1),
    "level of ten": _level_of(ENOUGH),
    "group of one": lambda rng: _households(
        rng, _richest_first(rng), region=_first(1, RARE_LABEL, ["North", "South"], 70)
    ),
    "poor group": lambda rng: _households(
        rng, np.r_[_below(rng, 15) / 2, _above(rng)], region=_first(15, "North", ["South"], 75)
    ),
    "one household": lambda rng: _households(rng, 1e10 * _above(rng, 1)),
    "three households": lambda rng: _households(rng, rng.uniform(4e10, 8e10, 3)).assign(weight=1000.0),
    "ten households": lambda rng: _households(rng, _above(rng, ENOUGH)).assign(weight=1000.0),
    "most of the weight": lambda rng: _times(_households(rng, _usual(rng, 40)), "weight", 1e6),
    "most of the welfare": lambda rng: _times(_households(rng, _usual(rng, 40)), "dollars", 1e6),
    "zeros": lambda rng: _households(rng, np.r_[_below(rng, 1), np.zeros(24), _above(rng)]),
    "on the floor": lambda rng: _households(
        rng, np.r_[_below(rng, 1), rng.uniform(0.05, FLOOR, 34), _above(rng)]
    ),
    "ties": lambda rng: _households(rng, np.r_[_above(rng, 1), np.repeat(_usual(rng, 4), 24)]),
    "one man alone": lambda rng: _ordinary(rng).query("hhid > 0 or gender == 'male'"),
    "small cells": _small_cells,
    "imputed": lambda rng: _imputed(rng, np.r_[_below(rng, 1), _above(rng)]),
    **dict.fromkeys(("area prices", "two modules", "two years", "one dropped", "one revised"), _ordinary),
}
VERY_FEW = ("one household", "three households")
SINGLED_OUT = ("one poor", "one not poor", "level of one", "group of one", "zeros", "on the floor", "imputed")
_BY_AREA = ("level of one", "level of ten", "area prices", "small cells")


class Survey(NamedTuple):
    kind: str
    seed: int
    survey_id: str
    records: pd.DataFrame  # With `price`, the local currency that a dollar buys.

    @property
    def country(self):
        return self.survey_id[:3]

    @property
    def pip_id(self):
        parts = self.survey_id.split("_")
        return "_".join([*parts[:3], "CON", parts[-1]])

    def delivered(self):
        records = self.records
        table = pd.DataFrame(
            {
                "countrycode": self.country,
                "year": np.int16(self.survey_id[4:8]),
                "hhid": "h" + records.hhid.astype(str),
                "pid": np.where(records.gender == "male", "1", "2"),
                "welfare": records.dollars * records.price * 365,
                "weight": records.weight,
                "urban": (records.area == "urban").astype("int8"),
                "subnatid1": records.subnatid1,
                "hsize": records.groupby(["draw", "hhid"]).hhid.transform("size").astype("int8"),
                "age": np.int8(40),
                "male": (records.gender == "male").astype("int8"),
            }
        )
        return table.assign(sim=records.draw) if self.kind == "imputed" else table


def surveys_of(kind, seed, country):
    """Those of the first release, and those of the second."""
    rng = np.random.default_rng([seed, *kind.encode()])

    def survey(records, year=YEAR, module="GPWG"):
        price = records.area.map(_AREA_PRICES) if kind in _BY_AREA else 1000.0
        name = f"{country}_{year}_HBS_V01_M_V01_A_GMD_{module}"
        return Survey(kind, seed, name, records.assign(price=price).reset_index(drop=True))

    # Only the module ALL keeps the columns that describe persons.
    whole = survey(records := KINDS[kind](rng), module="ALL" if kind == "one man alone" else "GPWG")
    rest = records[records.hhid > 0]
    match kind:
        case "two modules":
            return ([whole, survey(rest, module="ALL")],) * 2
        case "two years":
            return ([whole, survey(_ordinary(rng), YEAR + 2)],) * 2
        case "one dropped":
            return [whole], [survey(rest)]
        case "one revised":
            return [survey(_times(records, "dollars", 0))], [whole]
    return [whole], [whole]


class LopsidedWorld(WorldBuilder):
    """`before` and `after` are the surveys of two releases. It starts with the first ones."""

    def __init__(self, root, seeds, kinds=KINDS, floor=False):
        self._is_ready = False
        super().__init__(root, "pip-2024")
        self.set_config("estimates", {"lines": list(LINES), "floor": floor})
        self.set_config("lineup.floor", FLOOR)
        self.set_config("lineup.method", "pip-2025" if floor else "pip-2022")  # That one floors first.
        self.set_config("workers", 0)
        self.before, self.after = [], []
        codes = map("".join, product("XQ", ascii_uppercase, ascii_uppercase))
        for (seed, kind), code in zip(product(seeds, kinds), codes, strict=False):
            before, after = surveys_of(kind, seed, code)
            self.before += before
            self.after += after
            self._add_country(before, growth=np.random.default_rng(seed).uniform(0.02, 0.05))
        self.tables.pce.clear()
        self._is_ready = True
        self._write_tables(*TABLES)

    def revise(self):
        for old, new in zip(self.before, self.after, strict=True):
            if old is not new:
                self.replace_survey(new.survey_id, new.delivered())

    def _add_country(self, surveys, growth):
        code, by_area = surveys[0].country, surveys[0].kind in _BY_AREA
        people = surveys[0].records.query("draw == 1").groupby("area").weight.sum()
        self.add_economy(code, "NTH", people.sum(), growth)
        for area, year in product(_AREA_PRICES if by_area else (), YEARS):
            self.tables.pop[code, year, area] = people[area]
            self.tables.gdp[code, year, area] = self.tables.gdp[code, year, "national"]
        for survey in surveys:
            self.add_survey(survey.survey_id, survey.delivered(), urban_rural=by_area)
            self.set_pfw(survey.survey_id, use_imputed=int(survey.kind == "imputed"))
            for level, price in (_AREA_PRICES if by_area else {"national": 1000.0}).items():
                self.set_cpi(survey.survey_id, 1.0, level=level)
                self.set_ppp(code, price, level=level)

    def _write_tables(self, *tables):
        if self._is_ready:
            super()._write_tables(*tables)
