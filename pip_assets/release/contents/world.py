"""A release's line-up and totals: exact for its internal part, and as the public may have them."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from pip_assets.analysis.parallel import in_parallel
from pip_assets.analysis.world.world import World
from pip_assets.disclosure.binning import Binning, bins_of_curve
from pip_assets.disclosure.bins import Bins
from pip_assets.disclosure.lineup import PublicLineup, public_lineup
from pip_assets.estimates.exposure import Households
from pip_assets.lineup.distributions import Key
from pip_assets.lineup.totals import totals
from pip_assets.release.drafts import DraftFolder
from pip_assets.release.frozen.world import KeptWorld, distributions_path
from pip_assets.release.gates.candidate import Candidate
from pip_assets.report.paths import Relative
from pip_assets.steps.lineup import Lineup
from pip_assets.store.receipts import Receipt


class WorldWithBins(NamedTuple):
    world: World
    bins: dict[Key, Bins]  # Of the distributions that some reference year uses.

    def encoded(self, relative: Relative) -> bytes:
        """As world.json."""
        findings = [replace(each, message=relative(each.message)) for each in self.world.findings]
        kept = KeptWorld(totals=self.world.stored, countries=self.world.countries, findings=findings)
        return msgspec.json.encode(kept)


def exact_and_public(
    candidate: Candidate, world: World, of_records: Mapping[Key, Binning]
) -> tuple[WorldWithBins, WorldWithBins]:
    # Totals that are stale may use a level that has no estimates any more. It counts as exposed.
    households = defaultdict[Key, Households](lambda: Households(1, 1, 1))
    for row in candidate.estimates.rows:
        if row.exposure:
            households[row.pip_id, row.reporting_level] = row.exposure.everyone

    def of_country(code: str) -> tuple[dict[Key, Bins], PublicLineup]:
        country = world.countries[code]
        used = sorted({(each.pip_id, row.level) for row in country.rows for each in row.surveys})
        needs_own = any(each.households is None for each in country.inputs.surveys)
        own = world.distributions(code) if needs_own else {}
        both = {key: of_records.get(key) or Binning(*[bins_of_curve(own[key])] * 3) for key in used}
        public = public_lineup(country, world.terms, households, both, own)
        return {key: bins.exact for key, bins in both.items()}, public

    codes = sorted(world.countries)
    found = dict(zip(codes, in_parallel(of_country, codes), strict=True))
    countries = {code: public.country for code, (_, public) in found.items()}
    rows = totals(world.stored.economies, {code: each.rows for code, each in countries.items()}, world.terms)
    public = World(replace(world.stored, rows=rows), countries, world.read, world.code, world.findings)
    return (
        WorldWithBins(world, {key: bins for exact, _ in found.values() for key, bins in exact.items()}),
        WorldWithBins(public, {key: bins for _, own in found.values() for key, bins in own.bins.items()}),
    )


def write_distributions(draft: DraftFolder, candidate: Candidate, world: World) -> None:
    """With these, pip-assets answers the line-up at any line."""
    project, snapshot = candidate.project, candidate.snapshot
    for code, country in world.countries.items():
        receipt = snapshot.receipts.of(Lineup.name)[code]
        if isinstance(receipt, Receipt) and (artifact := receipt.file()):  # Without a survey it has none.
            # A small survey's distribution is its records, so it is as confidential as they are.
            surveys = country.inputs.surveys
            cleaned = (project.store.path(snapshot.stored[each.pip_id].clean_file) for each in surveys)
            originals = list({path for each in cleaned for path in project.originals(each)})
            data = snapshot.artifacts.read(artifact)
            draft.write(distributions_path(code), data, originals=originals)
