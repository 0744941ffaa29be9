"""What the planner sees today: each partition's inputs, what is out of date, and what is not to be built."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property

from pip_assets.defs import graph
from pip_assets.defs.graph import AssetPartition, PartitionKey, StepAsset
from pip_assets.defs.results import Inputs, Results
from pip_assets.defs.retries import worth_trying
from pip_assets.engine.node import Node
from pip_assets.engine.step import Key
from pip_assets.model.catalog import Catalog
from pip_assets.model.errors import PipAssetsError
from pip_assets.model.nodes import Fingerprint
from pip_assets.model.outcomes import Problem
from pip_assets.runs.plan import PlannedNode, as_planned, planned_scopes, retirements
from pip_assets.runs.preflight import discover
from pip_assets.surveys.planner import Planner
from pip_assets.surveys.request import Request

PROBLEM = "problem"  # Stands in a partition's observed inputs when it cannot be built from them.
REMOVED = Problem("removed", "It is no longer in the catalog.")
_NEVER_BUILT = ("module", "module_not_downloaded", "superseded", "not_selected")


class Outlook:
    """A source folder is read each time. A server is not asked: pass its `catalog` if you have it."""

    def __init__(self, results: Results, catalog: Catalog | None = None) -> None:
        project, state = results.project, results.state
        self.results, self.catalog = results, catalog
        self.held = results.held
        # What a run would do and has not failed at before, by survey_id, country or "world".
        self.work: dict[str, list[PlannedNode]] = {}
        self.retiring: dict[str, str] = {}  # The reason, by survey_id.
        self.skips: dict[AssetPartition, Problem] = {}
        self.error = ""  # Why nothing could be planned, such as a table that cannot be read.
        # Only of partitions that are not current. None where an earlier step has to be built first.
        self.changed_inputs: dict[AssetPartition, Inputs | None] = {}
        if catalog is None and project.settings.source.type == "folder":
            with suppress(PipAssetsError):  # A run, or a tick of catalog_sensor, says what is wrong.
                self.catalog = discover(project, Request(), state)
        self.listed = set(self.catalog.entries) if self.catalog else self.held
        try:
            _ = project.auxiliary
            self._plan()
        except PipAssetsError as error:
            self.error = str(error)

    def is_current(self, asset: StepAsset, key: PartitionKey) -> bool:
        return self._can_tell(asset) and (asset.name, key) not in self.changed_inputs

    def inputs(self, asset: StepAsset, key: PartitionKey) -> Inputs | None:
        """None if they cannot be told now."""
        if not self._can_tell(asset):
            return None
        if (asset.name, key) in self.changed_inputs:
            return self.changed_inputs[asset.name, key]
        built = self.results.built(asset).get(key)
        return built.inputs if built else None

    @cached_property
    def removed(self) -> set[str]:
        """The surveys that were built once, and have left the source."""
        return {each.survey_id for each in self.results.state.retired.values()} - self.listed

    @cached_property
    def left_out(self) -> dict[str, Problem]:
        """The files that will never have a clean table, such as superseded ones, and why."""
        recorded = {name: Problem(s.reason, s.message) for name, s in self.results.state.skips.items()}
        planned = {str(key): why for (_, key), why in self.skips.items()}
        skips = {name: why for name, why in recorded.items() if name not in self.work} | planned
        return {name: why for name, why in skips.items() if why.error_type in _NEVER_BUILT}

    def partitions(self, scope: Key) -> set[str]:
        """The surveys or countries that are built, or are to be."""
        if scope is Key.SURVEY:
            built = {output.survey.text for output in self.results.current.outputs.values()}
            return built | ((self.listed | self.held) - self.left_out.keys())
        assets = graph.assets_of(scope)
        pending = (place for place in self.changed_inputs if place not in self.skips)
        return {
            *(str(key) for asset in assets for key in self.results.built(asset)),
            *(str(key) for name, key in pending if name in [asset.name for asset in assets]),
        }

    def _can_tell(self, asset: StepAsset) -> bool:
        return not self.error and (asset.inputs_name != graph.SOURCE_FILE or self.catalog is not None)

    def _plan(self) -> None:
        results, planned = self.results, list[PlannedNode]()
        planner = Planner(results.project, Request(), results.state, self.catalog)
        for scope in planned_scopes(planner):
            self.retiring |= {each.survey_id: each.reason for each in retirements(scope)}
            partitions = defaultdict[AssetPartition, list[Node]](list)
            for node in (node for nodes in scope.nodes.values() for node in nodes):
                partitions[graph.asset_partition(node.step.name, node.survey_id, node.entity_id)].append(node)
                planned += [as_planned(scope, node)] if node.end in ("planned", "failed") else []
            for place, nodes in partitions.items():
                self._note(place, nodes)
        for survey_id in self.held - self.listed:
            self.changed_inputs[graph.ASSETS[0].name, survey_id] = {survey_id: {PROBLEM: REMOVED.message}}
        self.work = worth_trying(planned, results.state, results.project.steps)

    def _note(self, place: AssetPartition, nodes: list[Node]) -> None:
        nodes = [node for node in nodes if node.end != "skipped"] or nodes
        if nodes[0].end == "skipped":
            self.skips[place] = Problem(nodes[0].code, nodes[0].message)
        if any(node.end != "cached" for node in nodes):
            self.changed_inputs[place] = _inputs_of(nodes)


def _inputs_of(nodes: list[Node]) -> Inputs | None:
    inputs: Inputs = {}
    for node in nodes:
        asset = graph.BY_STEP[node.step.name]
        if node.end == "skipped" or (node.end == "blocked" and asset.scope is not Key.SURVEY):
            inputs[node.entity_id] = {PROBLEM: node.message}
        elif node.fingerprint:
            inputs[node.entity_id] = asset.inputs_in(node.fingerprint) | _beyond_the_fingerprint(asset, node)
        else:
            return None
    return inputs


def _beyond_the_fingerprint(asset: StepAsset, node: Node) -> Fingerprint:
    if asset.scope is not Key.SURVEY:  # So that no figure looks fresh while its surveys are out of date.
        is_waiting = any(
            r.reason == "upstream_output_changed" and r.old is r.new is None for r in node.reasons
        )
        return {PROBLEM: "What it reads is out of date."} if is_waiting else {}
    if (
        asset.inputs_name == graph.SOURCE_FILE
        and node.receipt
        and node.receipt.fingerprint == node.fingerprint
    ):
        # A server may list a new size or time under the same checksum.
        return {r.input: r.new for r in node.reasons if r.new is not None}
    return {}
