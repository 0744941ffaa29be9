"""Two columns that no stage uses: the price framework's comparability, and the CPI table's cur_adj."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pip_assets.auxiliary.files import find_tables
from pip_assets.auxiliary.header import Layout
from pip_assets.auxiliary.table import RowFault, Table
from pip_assets.model.ids import SurveyKey

_NAMES = {"code": ["country_code"], "survname": ["survey_acronym"]}
_PFW = Layout(
    required=("code", "surveyid_year", "survname"),
    optional=("comparability",),
    aliases={**_NAMES, "comparability": ["survey_comparability"]},
)
_CPI = Layout(
    required=("code", "survname", "ref_year"),
    optional=("cur_adj",),
    aliases={**_NAMES, "ref_year": ["survey_year"]},
    numeric=("ref_year", "cur_adj"),
)


class Conversion(NamedTuple):
    """A change of currency that the CPI of one survey year includes."""

    year: float
    factor: float  # Above 1, whichever way it goes.


class Background(NamedTuple):
    spells: dict[SurveyKey, str] = {}
    conversions: dict[str, list[Conversion]] = {}  # By country.


def read_background(folder: Path) -> Background:
    """Raises `TableError`. A faulty row is left out; `config check` reports it."""
    paths, _ = find_tables(folder, None)
    pfw, cpi = Table(paths["pfw"], _PFW), Table(paths["cpi"], _CPI)
    spells, conversions = {}, defaultdict(list)
    for row in pfw.rows if "comparability" in pfw.columns else ():
        with suppress(RowFault):
            if not row.misfit and (spell := pfw.text(row, "comparability")):
                spells[SurveyKey(pfw.country(row), pfw.year(row, "surveyid_year"), pfw.acronym(row))] = spell
    for row in cpi.rows if "cur_adj" in cpi.columns else ():
        with suppress(RowFault):
            if not row.misfit and (rate := cpi.number(row, cpi.columns["cur_adj"])) and 0 < rate != 1:
                year = cpi.survey_year(row, "ref_year")
                conversions[cpi.country(row)].append(Conversion(year, max(rate, 1 / rate)))
    return Background(spells, dict(conversions))
