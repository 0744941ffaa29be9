"""Turns the store's receipts and today's inputs into the events that Dagster does not have yet.

The generators here read back what they have yielded, so store each event before asking for the next.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import dagster as dg

from pip_assets.defs import graph, history
from pip_assets.defs.checks import PLAUSIBLE, Checks, checks_of
from pip_assets.defs.graph import AssetPartition, PartitionKey, StepAsset
from pip_assets.defs.history import AssetEvent, Recorded
from pip_assets.defs.internals.instance import failed_attempt, report_attempt
from pip_assets.defs.metadata import inputs_metadata, result_metadata
from pip_assets.defs.outlook import Outlook
from pip_assets.defs.results import Built, Inputs, Results
from pip_assets.model.nodes import digest
from pip_assets.model.outcomes import Problem
from pip_assets.surveys.current import country_of


@dataclass
class Reporter:
    """Outside a run, only `instance` is given."""

    instance: dg.DagsterInstance
    # The partitions that the current run was asked to materialize. They get an event only once it has
    # `confirmed` them, by building them or finding them current, and then even if Dagster has their receipt.
    asked: Collection[AssetPartition] = ()
    confirmed: set[AssetPartition] = field(default_factory=set)
    causes: Mapping[AssetPartition, Problem] = field(default_factory=dict)  # Of those that it did not build.
    materialized: set[AssetPartition] = field(default_factory=set)  # So far.
    unchecked: set[AssetPartition] = field(default_factory=set)  # Their checks are yet to be evaluated.
    checks_all: bool = False  # After an interruption, which may have lost the results of any checks.
    # Those that had no earlier event. The key None stands for any partition of the asset.
    _first_events: set[AssetPartition] = field(default_factory=set)

    def materializations(
        self, results: Results, asset: StepAsset, keys: Sequence[PartitionKey], outlook: Outlook | None = None
    ) -> Iterator[AssetEvent]:
        """One for each new receipt, after an observation of the inputs that it was built from."""
        built = {key: each for key in keys if (each := results.built(asset).get(key))}
        last = history.materializations(self.instance, asset.name, built)
        red = self._red(asset, last) if outlook else set()
        mended = {key for key in red if outlook and outlook.is_current(asset, key)}
        due = {key: each for key, each in built.items() if self._is_due(each, last.get(key), key in mended)}
        used = {key: each.inputs for key, each in due.items()}
        yield from self._observe(asset, used, "As they were when it was built.")
        parents = {asset.inputs_name: history.observations(self.instance, asset.inputs_name, due)}
        parents |= {name: history.materializations(self.instance, name, due) for name in asset.parents}
        for key, each in due.items():
            place = asset.name, key
            if key and place not in self.asked and failed_attempt(self.instance, asset.name, key):
                report_attempt(self.instance, asset.name, key)
            is_known = history.has_metadata(last.get(key), "version_id", each.version_id)
            events = {name: latest.get(key) for name, latest in parents.items()}
            yield dg.AssetMaterialization(
                asset.name,
                f"{'Found current' if is_known else 'Built'} for {' and '.join(each.receipts)}.",
                result_metadata(each, results),
                key,
                history.provenance_tags(each.data_version, each.code_version, events),
            )
            self.materialized.add(place)
            self.unchecked.add(place)
            if key not in last:
                self._first_events |= {place, (asset.name, None)}

    def observations(
        self, outlook: Outlook, asset: StepAsset, keys: Sequence[PartitionKey]
    ) -> Iterator[AssetEvent]:
        """Of inputs that have changed, and of why a partition failed or was skipped."""
        today = {key: inputs for key in keys if (inputs := outlook.inputs(asset, key))}
        yield from self._observe(asset, today, "As they are now.")
        problems = {**outlook.skips, **outlook.results.failures, **self.causes}
        troubled = {key: problems[asset.name, key] for key in keys if (asset.name, key) in problems}
        told = history.observations(self.instance, asset.name, troubled)
        built = history.materializations(self.instance, asset.name, troubled)
        for key, problem in troubled.items():
            is_told = history.has_metadata(told.get(key), "message", problem.message)
            is_told = is_told and (key not in built or told[key].storage_id > built[key].storage_id)
            if not is_told or (asset.name, key) in self.causes:
                metadata = {"not_built": problem.error_type, "message": problem.message}
                yield dg.AssetObservation(asset.name, problem.message, metadata, key)

    def evaluations(
        self, results: Results, checks: Checks, asset: StepAsset, keys: Sequence[PartitionKey]
    ) -> Iterator[AssetEvent]:
        """Of the checks of what has just been materialized."""
        due = [key for key in keys if self.checks_all or (asset.name, key) in self.unchecked]
        if due and PLAUSIBLE in checks_of(asset):  # New estimates also bear on the country's other surveys.
            countries = {country_of(str(key)) for key in due}
            due = [key for key in results.built(asset) if country_of(str(key)) in countries]
        due = [key for key in due if checks_of(asset) and key in results.built(asset)]
        for key, event in history.materializations(self.instance, asset.name, due).items():
            if history.has_metadata(event, "version_id", (built := results.built(asset)[key]).version_id):
                yield from (check.evaluation(asset.name, key, event) for check in checks.of(built))

    def _is_due(self, built: Built, last: Recorded | None, is_mended: bool) -> bool:
        place = built.asset.name, built.key
        if place in self.asked:
            return place in self.confirmed and place not in self.materialized
        if is_mended or not history.has_metadata(last, "version_id", built.version_id):
            return True
        return place not in self.materialized and self.has_lost_parent(built.asset.parents, built.key)

    def has_lost_parent(self, parents: Collection[str], key: PartitionKey) -> bool:
        """Whether a parent has only now got its first event, as after a wipe.

        A child's event points to its parents' events, so it must then be reported again.
        """
        return any((parent, key) in self._first_events for parent in parents)

    def _red(self, asset: StepAsset, last: history.Latest) -> set[PartitionKey]:
        """Those of these partitions that Dagster shows as failed."""
        if (partitions := graph.PARTITIONS.get(asset.scope)) is None:
            return {key for key, event in last.items() if is_red(self.instance, asset.name, event)}
        keys = list(map(str, last))
        statuses = self.instance.get_status_by_partition(dg.AssetKey(asset.name), keys, partitions) or {}
        return {key for key, status in statuses.items() if status is dg.AssetPartitionStatus.FAILED}

    def _observe(
        self, asset: StepAsset, inputs: Mapping[PartitionKey, Inputs], description: str
    ) -> Iterator[dg.AssetObservation]:
        last = history.observations(self.instance, asset.inputs_name, inputs)
        for key, values in inputs.items():
            if key not in last or last[key].data_version != digest(values):
                tags = history.version_tags(digest(values))
                yield dg.AssetObservation(asset.inputs_name, description, inputs_metadata(values), key, tags)


def is_red(instance: dg.DagsterInstance, asset: str, last: Recorded) -> bool:
    """Dagster's rule for an asset without partitions: its last run failed, and nothing has come since."""
    run = failed_attempt(instance, asset, None)
    return bool(run and run.dagster_run.run_id != last.run_id and last.timestamp <= (run.end_time or 0))
