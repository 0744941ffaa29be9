"""One release's public part, held in memory in the form that requests need."""

from collections import defaultdict

import pandas as pd

from pip_assets.analysis.world.tables import group_names
from pip_assets.analysis.world.world import World
from pip_assets.api.parameters import MOST_LINES, Parameters, Refusal
from pip_assets.api.rows import Rows
from pip_assets.api.tables import ROW, PublicFiles, lineup_rows, national_accounts, survey_rows
from pip_assets.disclosure.bins import Binned, bins_in
from pip_assets.estimates.query import INTERNATIONAL_LINES
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.lineup.methods import Method
from pip_assets.lineup.poverty import Distributions
from pip_assets.lineup.results import Chosen, LinedUp
from pip_assets.release.frozen.world import KeptWorld

ALL, MOST_RECENT = "ALL", "MRV"


class _PublicWorld(World):
    """It measures a new line on the bins that the survey rows use too."""

    def __init__(self, kept: KeptWorld, files: PublicFiles, binned: Distributions) -> None:
        super().__init__(kept.totals, kept.countries, files.table, files.manifest.code["lineup"])
        self._binned = binned

    def distributions(self, code: str) -> Distributions:
        return self._binned


class Release:
    """Raises `ReleaseError` if a file is damaged. It reads nothing once it is made."""

    def __init__(self, files: PublicFiles) -> None:
        self.manifest = manifest = files.manifest
        bins = bins_in(files.table("distributions")) if "distributions" in manifest.tables else {}
        self._binned = {key: Binned(own) for key, own in bins.items()}
        self.world = _PublicWorld(kept, files, self._binned) if (kept := files.world()) else None
        self.values = files.frame("auxiliary_values")
        surveys = survey_rows(files, self.values)
        self.countries = self._country_list(surveys)
        # The bins have the line-up's first floor, even if the estimates were made without it.
        floor = max(manifest.query.floor, self.world.terms.method.first_floor if self.world else 0)
        floor_alone = Method(name="survey", accounts="", floor=floor)
        key = ["pip_id", "reporting_level"]
        self.surveys = Rows(self._placed(surveys), key, self._survey_levels, self._binned, floor_alone)
        self._lineup = self._lined_up(files, surveys, self.world) if self.world else None
        self.years = sorted({*self.surveys.years.tolist(), *(self.world.terms.years if self.world else ())})
        self.groupings = _groupings(self.countries)
        # Where two groupings share a code, it stands for the group of the first.
        self.members: dict[str, list[str]] = {}
        for column in self.groupings.values():
            for group, codes in self.countries.groupby(column).country_code:
                self.members.setdefault(str(group), codes.tolist())
        self.codes = sorted({*self.countries.country_code, *self.surveys.codes.tolist()})

    @property
    def lineup(self) -> Rows:
        self.require_world()
        assert self._lineup
        return self._lineup

    def require_world(self) -> World:
        if self.world is None:
            raise Refusal(
                "version",
                f"Release {self.manifest.name} has survey years only, and no line-up or totals. Ask `pip` "
                "without fill_gaps, or freeze a release from a workspace that has a country_list.",
            )
        return self.world

    @property
    def default_line(self) -> float:
        return INTERNATIONAL_LINES.get(self.manifest.ppp_year) or self.manifest.query.lines[0].amount

    @property
    def valid_countries(self) -> list[str]:
        return [ALL, WORLD_CODE, *self.codes, *self.members]

    @property
    def valid_years(self) -> list[str]:
        return [ALL, MOST_RECENT, *map(str, self.years)]

    def lines(self, asked: Parameters) -> list[float]:
        """Rounded as PIP does, unless that would miss a published line."""
        stored = {*self.surveys.stored, *(self.world.terms.lines if self.world else ())}
        lines = asked.numbers("povline", MOST_LINES) or [self.default_line]
        return sorted({line if line in stored else round(line, 3) for line in lines})

    def _country_list(self, surveys: pd.DataFrame) -> pd.DataFrame:
        """`region` and `region_code` are those of the release's totals, whichever column they came from."""
        if self.world:
            names = group_names(self.world)
            listed = [
                e.groups
                | {"country_code": e.code, "region_code": e.region or None, "region": names.get(e.region)}
                for e in self.world.economies.values()
            ]
            found = pd.DataFrame(listed)
        else:
            found = surveys[["country_code", "country_name", "region_code"]].drop_duplicates("country_code")
        first = ["country_code", "country_name", "africa_split", "africa_split_code", "pcn_region"]
        columns = dict.fromkeys([*first, "pcn_region_code", "region", "region_code", *found.columns])
        found = (
            found.reindex(columns=list(columns)).astype(object).assign(world="World", world_code=WORLD_CODE)
        )
        return found.sort_values("country_code")

    def _placed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With the region and the national accounts that the line-up has, where it has them."""
        known, codes = self.countries.set_index("country_code"), rows.country_code
        rows = rows.assign(region_name=codes.map(known.region))
        if self.world:
            rows["region_code"] = codes.map(known.region_code).combine_first(rows.region_code)
            for measure in ("gdp", "pce"):
                name, values = f"reporting_{measure}", national_accounts(self.world, rows, measure)
                rows[name] = values.fillna(rows[name]) if name in rows else values
        return rows

    def _survey_levels(self, rows: pd.DataFrame) -> list[list[LinedUp]]:
        """A survey in its own year is a lined-up row that is scaled by 1."""
        keys = list(zip(rows.pip_id, rows.reporting_level, strict=True))
        people = dict(zip(keys, rows.reporting_pop, strict=True))

        def levels(pip_id: str, level: str) -> list[LinedUp]:
            own = [level] if (pip_id, level) in self._binned or level != "national" else ["urban", "rural"]
            if any((pip_id, each) not in self._binned for each in own):
                return []
            return [
                LinedUp(
                    level=each,
                    year=0,
                    welfare_type="",
                    estimation_type="survey",
                    surveys=(Chosen(pip_id, 0, 1, 1, 1),),
                    mean_ppp=1,
                    population=people[pip_id, each] if len(own) > 1 else None,
                )
                for each in own
            ]

        is_shown = rows.headcount.notna()  # It is blank for too few households.
        return [levels(*key) if shown else [] for key, shown in zip(keys, is_shown, strict=True)]

    def _lined_up(self, files: PublicFiles, surveys: pd.DataFrame, world: World) -> Rows:
        own, pooled = {}, defaultdict[tuple[str, int, str], list[LinedUp]](list)
        for code, country in world.countries.items():
            for row in country.rows:
                own[code, row.year, row.level] = [row]
                pooled[code, row.year, "national"].append(row)
        levels = pooled | own

        def levels_of(rows: pd.DataFrame) -> list[list[LinedUp]]:
            return [levels[key] for key in zip(*(rows[name] for name in ROW), strict=True)]

        stored = self._placed(lineup_rows(files, surveys, levels))
        return Rows(stored, ROW, levels_of, self._binned, world.terms.method)


def _groupings(countries: pd.DataFrame) -> dict[str, str]:
    """The column of codes for each grouping of the country list, the regions first."""
    filled = [name for name in countries.columns if countries[name].notna().any()]
    return {
        name.removesuffix("_code"): name
        for name in ["region_code", *filled]
        if name.removesuffix("_code") not in ("country", "world")
        and not name.endswith("_name")
        and f"{name}_code" not in filled
    }
