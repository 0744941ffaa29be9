"""Writes what lets pip-assets answer a release's line-up at any line, explain it and compare it."""

import msgspec
from msgspec.structs import replace

from pip_assets.analysis.world.world import World
from pip_assets.release.drafts import DraftFolder
from pip_assets.release.frozen.world import SMALL_SURVEYS, WORLD, KeptWorld, distributions_path, with_surveys
from pip_assets.release.gates.candidate import Candidate
from pip_assets.report.paths import without_folders
from pip_assets.steps.lineup import Lineup
from pip_assets.store.receipts import StepReceipt


def write_world(draft: DraftFolder, candidate: Candidate, world: World) -> None:
    project, snapshot, least = candidate.project, candidate.snapshot, world.terms.min_households
    public, small = {}, {}
    for code, country in world.countries.items():
        surveys = country.inputs.surveys
        few = {each.pip_id for each in surveys if (each.households or least) < least}
        public[code] = with_surveys(country, [each for each in surveys if each.pip_id not in few])
        if few:
            small[code] = surveys
        receipt = snapshot.receipts.of(Lineup.name)[code]
        if isinstance(receipt, StepReceipt) and receipt.artifact:
            # A small survey's distribution is its records, so it is as confidential as they are.
            cleaned = (project.store.path(snapshot.stored[each.pip_id].clean.artifact) for each in surveys)
            originals = list({path for each in cleaned for path in project.originals(each)})
            data = snapshot.artifacts.read(receipt.artifact)
            draft.write(distributions_path(code), data, originals=originals)
    relative = without_folders(project)
    findings = [replace(each, message=relative(each.message)) for each in world.findings]
    kept = KeptWorld(totals=world.stored, countries=public, findings=findings)
    draft.write(WORLD, msgspec.json.encode(kept))
    if small:
        originals = project.originals(draft.root / distributions_path(min(small)))
        draft.write(SMALL_SURVEYS, msgspec.json.encode(small), originals=originals)
