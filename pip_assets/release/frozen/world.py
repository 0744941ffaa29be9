"""A frozen release's line-up and totals. These are a stored format: add fields with defaults."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pip_assets.analysis.world.world import World
from pip_assets.estimates.survey_mean import SurveyMean
from pip_assets.lineup.results import CountryLineup, WorldTotals
from pip_assets.model.errors import DamagedArtifactError
from pip_assets.model.findings import Finding
from pip_assets.release.frozen.manifest import MICRODATA, PUBLIC, Manifest, ReleaseError, read_checked

if TYPE_CHECKING:
    import pyarrow as pa

    from pip_assets.lineup.poverty import Distributions

WORLD = f"{PUBLIC}/world.json"
_CONFIDENTIAL = f"{MICRODATA}/_lineup"
SMALL_SURVEYS = f"{_CONFIDENTIAL}/small_surveys.json"

SmallSurveys = dict[str, list[SurveyMean]]  # In format 2, every survey of each country that has a small one.


class KeptWorld(Struct, frozen=True, kw_only=True):
    """The content of world.json. The public one follows the disclosure policy."""

    totals: WorldTotals
    countries: dict[str, CountryLineup]
    findings: list[Finding] = []


class BinnedWorld(World):
    """Answers a new line from the public bins, which `read_bins` gives, in place of the distributions."""

    def __init__(self, world: World, read_bins: "Callable[[], pa.Table]") -> None:
        super().__init__(world.stored, world.countries, world.read, world.code, world.findings)
        self._read_bins = read_bins

    def distributions(self, code: str) -> "Distributions":
        return self._binned

    @cached_property
    def _binned(self) -> "Distributions":
        from pip_assets.disclosure.bins import Binned, bins_in

        message = "The release has no microdata folder, so this line is measured on its public bins."
        self.findings.append(Finding("warning", "from_public_bins", message))
        return {key: Binned(bins) for key, bins in bins_in(self._read_bins()).items()}


def distributions_path(country: str) -> str:
    """It is Parquet, under an ending that a search for the records, `**/*.parquet`, does not match."""
    return f"{_CONFIDENTIAL}/{country}.pq"


def _with_surveys(country: CountryLineup, surveys: list[SurveyMean]) -> CountryLineup:
    return replace(country, inputs=replace(country.inputs, surveys=surveys))


def read_world(folder: Path, manifest: Manifest) -> World | None:
    """Raises `ReleaseError`."""
    if WORLD not in manifest.files:
        return None
    kept = msgspec.json.decode(
        read_checked(folder, manifest, manifest.fullest(folder, WORLD)), type=KeptWorld
    )

    def read(country: str) -> "pa.Table":
        from pip_assets.formats.parquet import from_parquet

        try:
            return from_parquet(read_checked(folder, manifest, distributions_path(country)))
        except ReleaseError as error:
            raise DamagedArtifactError(str(error)) from None

    if SMALL_SURVEYS in manifest.files and (folder / MICRODATA).exists():
        small = msgspec.json.decode(read_checked(folder, manifest, SMALL_SURVEYS), type=SmallSurveys)
        kept.countries.update({code: _with_surveys(kept.countries[code], own) for code, own in small.items()})
    return World(kept.totals, kept.countries, read, manifest.code["lineup"], kept.findings)
