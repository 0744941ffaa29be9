"""Reads a release's public files, and lays its surveys and line-up out as PIP does."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from pip_assets.analysis.world.world import World
from pip_assets.api.columns import NAMES
from pip_assets.formats.parquet import from_parquet
from pip_assets.lineup.results import LinedUp
from pip_assets.release.frozen.manifest import PUBLIC, Manifest, read_checked
from pip_assets.release.frozen.world import WORLD, KeptWorld

ROW = ["country_code", "reporting_year", "reporting_level"]
_OUTPUT = ["pip_id", "reporting_level"]


class PublicFiles(NamedTuple):
    """All that the API reads of a release. The paths are fixed here, so no manifest can lead elsewhere."""

    folder: Path
    manifest: Manifest

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        return from_parquet(read_checked(self.folder, self.manifest, f"{PUBLIC}/{name}.parquet"), columns)

    def frame(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        return self.table(name, columns).to_pandas()

    def world(self) -> KeptWorld | None:
        """Not through `read_world`, which prefers the exact figures beside the records."""
        if WORLD not in self.manifest.files:
            return None
        return msgspec.json.decode(read_checked(self.folder, self.manifest, WORLD), type=KeptWorld)


def survey_rows(files: PublicFiles, values: pd.DataFrame) -> pd.DataFrame:
    """A row for each preferred output, level and stored line in dollars. `values` is auxiliary_values."""
    rows = files.frame("estimates").rename(columns=NAMES)
    rows = rows[rows.preferred & ~rows.withheld & rows.line_rule.isna() & (rows.line_unit == "ppp_per_day")]
    of_outputs = ["pip_id", "surveyid_year", "survey_acronym", "coverage", "distribution_type"]
    levels = ["cpi_data_level", "ppp_data_level"]
    rows = rows.merge(files.frame("surveys", [*of_outputs, *levels]), on="pip_id")
    is_national, kinds = rows.reporting_level == "national", rows.distribution_type
    known = values.set_index(["measure", "pip_id", "series", "level"]).value

    def value(measure: str, series: pd.Series, level: pd.Series | str) -> pd.Series:
        keys = pd.DataFrame({"measure": measure, "id": rows.pip_id, "series": series, "level": level})
        return pd.Series(known.reindex(pd.MultiIndex.from_frame(keys)).to_numpy(), rows.index)

    def price(measure: str, series: pd.Series) -> pd.Series:
        """A national row has none if prices go by area."""
        by_area = rows[f"{measure}_data_level"] == "area"
        return value(measure, series, rows.reporting_level.where(by_area, "national")).mask(
            by_area & is_national
        )

    year, base = rows.reporting_year.astype(str), rows.ppp_version.str[4:8]
    people = [value("pop", year, area) for area in ("urban", "rural")]
    pooled_cpi = (value("cpi", base, "urban") * people[0] + value("cpi", base, "rural") * people[1]) / sum(
        people
    )
    return rows.assign(
        survey_coverage=rows.coverage,
        survey_comparability=pd.to_numeric(rows.survey_comparability, errors="coerce"),
        comparable_spell=_spells(rows),
        cpi=price("cpi", base).fillna(pooled_cpi),
        ppp=price("ppp", rows.ppp_version),
        reporting_gdp=value("gdp", year, rows.reporting_level).fillna(value("gdp", year, "national")),
        reporting_pce=value("pce", year, rows.reporting_level).fillna(value("pce", year, "national")),
        is_interpolated=False,
        distribution_type=kinds.mask(
            kinds == "aggregate", is_national.map({True: "synthetic", False: "group"})
        ),
        estimation_type="survey",
    )


def lineup_rows(
    files: PublicFiles, surveys: pd.DataFrame, parts: dict[tuple[str, int, str], list[LinedUp]]
) -> pd.DataFrame:
    """A row for each country, year, level and stored line. `surveys` is from `survey_rows`."""
    rows = files.frame("lineup").rename(columns=NAMES)
    outputs = surveys.drop_duplicates(_OUTPUT).set_index(_OUTPUT)
    kinds, prices = outputs.distribution_type.to_dict(), outputs.ppp.to_dict()

    def described(levels: list[LinedUp]) -> tuple[str | None, float]:
        if levels[0].model:
            return "CMD distribution", np.nan
        keys = [(each.pip_id, row.level) for row in levels for each in row.surveys]
        own = {kinds.get(key) for key in keys}
        kind = "mixed" if len(own) > 1 else own.pop()
        if len(levels) > 1:
            return "synthetic" if kind == "group" else kind, np.nan
        return kind, prices.get(keys[0], np.nan)

    found = [described(parts[key]) for key in zip(*(rows[name] for name in ROW), strict=True)]
    return rows.assign(
        distribution_type=np.array([kind for kind, _ in found], object),
        ppp=[ppp for _, ppp in found],
        is_interpolated=~rows.estimation_type.isin(["survey", "modelled"]),
    )


def national_accounts(world: World, rows: pd.DataFrame, measure: str) -> pd.Series:
    """The value of gdp or pce in each row's year."""

    def value(code: str, year: int, level: str) -> float | None:
        known = getattr(world.countries[code].inputs, measure) if code in world.countries else {}
        return (known.get(level) or known.get("national", {})).get(year)

    return pd.Series(list(map(value, *(rows[name] for name in ROW))), rows.index, float)


def _spells(rows: pd.DataFrame) -> pd.Series:
    """PIP's spells run over both welfare types, and are written as a span if they have several rows."""
    years = rows.groupby(
        ["country_code", "survey_comparability", "poverty_line"], dropna=False
    ).reporting_year
    first, last = (years.transform(end).astype(str) for end in ("min", "max"))
    spells = first.where(years.transform("size") == 1, first + " - " + last)
    return spells.where(rows.survey_comparability.notna(), rows.comparable_spell)
