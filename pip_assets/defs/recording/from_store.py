"""What each partition should show: its results are the manifest's, and its staleness is the planner's."""

from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from pip_assets.defs.graph import Asset
from pip_assets.defs.recording.metadata import in_words
from pip_assets.defs.recording.partition import Partition, failed, skipped
from pip_assets.defs.recording.table_rows import table_rows
from pip_assets.defs.retries import worth_trying
from pip_assets.engine.step import WORLD, Key, Step
from pip_assets.model.catalog import Catalog
from pip_assets.model.errors import ConfigError
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.nodes import digest
from pip_assets.model.wording import some_of
from pip_assets.runs.plan import PlannedNode, as_planned, planned_scopes, retirements
from pip_assets.store.artifacts import Listing
from pip_assets.store.receipts import Artifact, Receipt, Skip
from pip_assets.store.state import State
from pip_assets.surveys.planner import Planner
from pip_assets.surveys.project import Project
from pip_assets.surveys.receipts import CLEANINGS, held_in
from pip_assets.surveys.request import Request
from pip_assets.surveys.tables import SurveyTables

GONE = Skip("removed", "It is no longer in the catalog.")
NOT_ACQUIRED = "unavailable"  # The planner skips a file whose download failed. Dagster shows the failure.
_SUPERSEDED = Skip("superseded", "There is a later version.")


class _JustChecked(Listing):
    """After a run of everything, listing the store again would find no damage and be slow on a share."""

    def damage(self, artifact: Artifact) -> None:
        return None


class FromStore:
    def __init__(
        self,
        project: Project,
        state: State,
        catalog: Catalog | None,
        countries: Collection[str] | None,
        after_whole_run: bool = False,
    ) -> None:
        """Plans these countries, or all. Without a catalog, only the files that the store holds."""
        self.project, self.state, self.tables = project, state, SurveyTables(project, state)
        self.held = held_in(state, project.settings.inventory)
        wanted = None if countries is None else tuple({key[:3].upper() for key in self.held} & {*countries})
        self.planner = Planner(project, Request(countries=wanted), state, catalog)
        self.in_source = set(catalog.entries if catalog else self.held)
        self.listed = {*self.held, *self.in_source}
        if after_whole_run:
            self.planner.listing = _JustChecked(project.store.artifacts)
        self.withheld = self.planner.context.decisions.withheld(state)
        self._superseded = {t.survey_id for t in state.retired.values() if t.reason == "superseded"}
        # These three are by stage and partition.
        self._failures = {
            (key.partition(":")[0], failure.survey_id or key.partition(":")[2]): failure
            for key, failure in state.failures.items()
        }
        self._reasons = defaultdict[tuple[str, str], list[str]](list)
        self._skips: dict[tuple[str, str], Skip] = {}
        self._blocked: dict[tuple[str, str], str] = {}
        # What a run would do and has not failed at before, by survey_id, country or "world".
        self.work: dict[str, list[PlannedNode]] = {}
        self.retiring: dict[str, str] = {}  # Why, by survey_id.
        self.table_error = ""
        try:
            _ = project.auxiliary
            self._plan()
        except ConfigError as error:  # The manifest can be shown all the same.
            self.table_error = str(error)

    def _plan(self) -> None:
        planned = []
        for scope in planned_scopes(self.planner):
            retiring = {each.survey_id: each.reason for each in retirements(scope)}
            self.retiring |= retiring
            for node in (node for nodes in scope.nodes.values() for node in nodes if node.end != "cached"):
                place = node.step.name, node.survey_id or node.entity_id
                if node.end in ("planned", "failed"):
                    planned.append(as_planned(scope, node))
                if node.end == "blocked":
                    self._blocked[place] = node.message
                if node.end != "skipped":  # One that is blocked has no reasons, only a message.
                    self._reasons[place] += in_words(node.reasons) or [node.message]
                elif node.survey_id not in retiring and node.code != NOT_ACQUIRED:
                    self._skips[place] = Skip(node.code, node.message)
            for survey_id, reason in retiring.items():
                for step in (step for step in scope.steps if not step.intake):
                    self._reasons[step.name, survey_id].append(f"output_removed: {reason}")
        self.work = worth_trying(planned, self.state, self.planner.context.ancestors)

    def stale(self, asset: Asset, key: str | None) -> str | None:
        if self.table_error:
            return None
        reasons = self._reasons.get((asset.step.name, key or WORLD), ()) if asset.step else ()
        return some_of(dict.fromkeys(reasons), 10, "; ")

    def left_unestimated(self) -> dict[str, Skip]:
        """The surveys that are clean and that a later step skips, as for want of a PPP table."""
        skips = reversed(self._skips.items())  # The first step to skip one says why.
        return {name: skip for (_, name), skip in skips if name in CLEANINGS.of(self.state)}

    def partition(self, asset: Asset, key: str | None, shown: Partition | None) -> Partition | None:
        """None if there is nothing to show, as for a step that has not been attempted."""
        if asset.step is None:
            return table_rows(asset, key, self.tables) if key and not self.table_error else None
        found, stale = self._on_record(asset, asset.step, key), self.stale(asset, key)
        if found is None and shown and shown.metadata.get("status") != "unfinished":
            is_gone = key not in self.held if asset.scope is Key.SURVEY else stale == ""
            if shown.status == "skipped":
                found = replace(shown, code_version=asset.code_version(self.project.code))
            elif is_gone:
                found = self.skipped(asset, key, GONE)
            elif shown.status == "built":  # Its receipt went with its input, so it is stale.
                found = shown
        return found and replace(found, stale=stale)

    def skipped(self, asset: Asset, key: str | None, skip: Skip) -> Partition:
        return skipped(asset, key, skip, asset.code_version(self.project.code))

    def _on_record(self, asset: Asset, step: Step, key: str | None) -> Partition | None:
        name = key or WORLD
        if step not in self.project.steps:
            return self.skipped(asset, key, Skip("disabled", str(step.why_disabled(self.project))))
        if asset.scope is Key.SURVEY and key not in self.held:
            return None
        receipts, earlier = self._receipts(step, name), self.planner.context.ancestors[step.name]
        if skip := self._skip(step, name, receipts):
            return self.skipped(asset, key, skip)
        if failure := self._failures.get((step.name, name)):
            return failed(asset, key, failure.error_type, failure.message)
        for stage in earlier:
            if failure := self._failures.get((stage, name)):
                return failed(
                    asset, key, "upstream_failed", f"Blocked, because {stage} failed. {failure.message}"
                )
        # The failure that stops the world is kept under a country's name.
        if asset.scope is Key.NOTHING and (countries := [c for s, c in self._failures if s in step.reads]):
            waits = f"It waits for {some_of(sorted(countries))}, whose last attempt failed."
            return failed(asset, key, "upstream_failed", self._blocked.get((step.name, name), waits))
        if not receipts:
            return None
        hashes = sorted(receipt.output_hash(entity) for entity, receipt in receipts.items())
        code = asset.code_version(self.project.code, *(receipt.fingerprint for receipt in receipts.values()))
        version = hashes[0] if len(hashes) == 1 else digest(hashes)
        description, metadata = f"Built for {' and '.join(receipts)}.", {}
        if step.name == "estimates" and (decided := self._decided(name)):
            description, metadata = (
                f"{description} {decided}",
                {"decision": decided, "withheld": name in self.withheld},
            )
        return Partition(asset, key, "built", description, metadata, version, code, receipts)

    def _decided(self, survey_id: str) -> str:
        """Why a survey is withheld, or else how it is pinned or admitted."""
        if withheld := self.withheld.get(survey_id):
            return withheld.message
        return " ".join(map(str, self.planner.context.decisions.about(parse_survey_id(survey_id))))

    def _skip(self, step: Step, name: str, receipts: Collection[str]) -> Skip | None:
        """The manifest keeps the skips of whole surveys. The planner knows those of single steps."""
        if step.intake:
            return None
        if name not in CLEANINGS.of(self.state):
            skip = self.state.skips.get(name) or self._skips.get(("clean", name))
            if skip or name in self._superseded:
                return skip or _SUPERSEDED
        is_partly_built = len(receipts) == 1 < len(self._entities(step, name))
        return None if is_partly_built else self._skips.get((step.name, name))

    def _entities(self, step: Step, name: str) -> Collection[str]:
        if step.keyed_by is not Key.PIP_ID:
            return [name]
        return CLEANINGS.of(self.state)[name].facts if name in CLEANINGS.of(self.state) else ()

    def _receipts(self, step: Step, name: str) -> dict[str, Receipt]:
        table, found = (
            self.held if step.name == "acquire" else step.receipts.of(self.state),
            dict[str, Receipt](),
        )
        for entity in self._entities(step, name):
            receipt = table.get(entity)
            if receipt and (receipt.files or step.name != "acquire"):
                found |= dict.fromkeys(receipt.files if step.name == "clean" else [entity], receipt)
        return found
