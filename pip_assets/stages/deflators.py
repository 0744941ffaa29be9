"""Picks the auxiliary values that deflation uses. Only these can make it stale."""

from msgspec import Struct

from pip_assets.model.auxiliary import AuxiliaryValues, DataLevel, Framework


class Deflators(Struct, frozen=True):
    """Keyed as in `AuxiliaryValues`. A PPP version may still lack a level; deflation decides."""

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


def select_deflators(framework: Framework, values: AuxiliaryValues, areas: tuple[str, ...]) -> Deflators:
    def at(table: dict[str, float], data_level: DataLevel) -> dict[str, float]:
        levels = areas if data_level == "area" else ("national",)
        return {key: value for key, value in table.items() if level_of(key) in levels}

    cpi = at(values.cpi, framework.cpi_data_level)
    ppp = at(values.ppp, framework.ppp_data_level)
    if shared_years := set(map(base_year_of, cpi)) & set(map(base_year_of, ppp)):
        # Without a shared year both stay whole, so that the failure can say which side is missing.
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
