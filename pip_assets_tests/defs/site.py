"""A small workspace with its Dagster instance, read through Dagster's own API."""

import dagster as dg
from dagster._core.definitions.data_version import CachingStaleStatusResolver
from dagster._core.loader import LoadingContextForTest

from pip_assets import Workspace
from pip_assets.definitions import defs
from pip_assets.defs.catch_up import catch_up
from pip_assets.defs.home import open_instance
from pip_assets.defs.resources import WorkspaceResource
from pip_assets.steps import STEPS, open_project
from pip_assets.surveys.current import CurrentReceipts
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

A = "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG"
B = "XAB_2016_LSMS_V01_M_V01_A_GMD_GPWG"
C = "XAC_2012_HIES_V01_M_V01_A_GMD_GROUP"
NOT_SELECTED = "XAD_2015_HBS_V01_M_V01_A_GMD_GPWG"
STAGES = ("acquired", "validated", "clean", "metadata", "deflated", "estimates")
LIST = "stale_surveys"
SURVEYS = dg.DynamicPartitionsDefinition(name="survey_id")
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def definitions():
    """With every asset, since they were loaded without a workspace."""
    return defs


def small_workspace(root):
    builder = WorkspaceBuilder(root)
    builder.set_config("workers", 0)
    builder.set_config("dagster_home", "home")
    builder.add_survey(A)
    builder.add_survey(B, two_measures=True, urban_rural=True)
    builder.add_survey(C)
    builder.add_survey(NOT_SELECTED, in_pfw=False)
    return builder


class Site:
    def __init__(self, builder, instance=None):
        self.builder = builder
        self.instance = instance or open_instance(self.project().dagster_home)
        self.resource = WorkspaceResource(path=str(builder.root))

    def project(self):
        return open_project(self.builder.root)

    def run(self, **options):
        """The command, and then a tick of watch_sensor."""
        result = Workspace(self.builder.root).run(**options)
        self.observe()
        return result

    def observe(self):
        """Returns how many events it reported."""
        return catch_up(self.instance, self.project()).events

    def execute(self, job, config=None, **options):
        return job.execute_in_process(
            {**_QUIET, **(config or {})},
            instance=self.instance,
            resources={"workspace": self.resource},
            raise_on_error=False,
            **options,
        )

    def materialize(self, assets, first=None, last=None, tags=None, config=None):
        tags = dict(tags or {})
        if last:
            tags |= {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
        job = definitions().resolve_implicit_global_asset_job_def()
        job = job.get_subset(asset_selection={dg.AssetKey(asset) for asset in assets})
        config = config and {"ops": {"surveys": {"config": config}}}
        return self.execute(job, config, partition_key=None if last else first, tags=tags)

    def launch(self, job, config=None, **options):
        return self.execute(definitions().resolve_job_def(job), config, **options)

    def run_check(self, asset, name, key):
        """Without its asset. The partition is a tag, since Dagster finds its kind from the chosen assets."""
        checks = {dg.AssetCheckKey(dg.AssetKey(asset), name)}
        job = definitions().resolve_implicit_global_asset_job_def()
        job = job.get_subset(asset_selection=set(), asset_check_selection=checks)
        return self.execute(job, tags={"dagster/partition": key} if key else {})

    def partitions(self, name="survey_id"):
        return self.instance.get_dynamic_partitions(name)

    def _with_status(self, asset, status):
        partitions = definitions().resolve_asset_graph().get(dg.AssetKey(asset)).partitions_def
        keys = self.partitions(partitions.name)
        statuses = self.instance.get_status_by_partition(dg.AssetKey(asset), keys, partitions) or {}
        return {key for key, each in statuses.items() if each and each.name == status}

    def red(self, asset):
        return self._with_status(asset, "FAILED")

    def green(self, asset):
        return self._with_status(asset, "MATERIALIZED")

    def all_red(self):
        return {(asset, key) for asset in STAGES for key in self.red(asset)}

    def stale(self, defs=None):
        """Each stale asset and partition; an unpartitioned asset has None."""
        graph = (defs or definitions()).resolve_asset_graph()
        resolver = CachingStaleStatusResolver(self.instance, graph, LoadingContextForTest(self.instance))
        return {
            (node.key.to_user_string(), key)
            for node in graph.asset_nodes
            if node.is_materializable and node.group_name != "release"
            for key in (self.partitions(node.partitions_def.name) if node.is_partitioned else [None])
            if resolver.get_status(node.key, key).value == "STALE"
        }

    def planned(self):
        """What `plan` lists, as assets and partitions."""
        assets = {step.name: step.asset or step.name for step in STEPS}
        nodes = Workspace(self.builder.root).plan().nodes
        return {(assets[node.stage], node.survey_id or _key(node.entity_id)) for node in nodes}

    def listed(self, table="stale"):
        """The rows of a table on the page of stale_surveys."""
        wanted = dg.AssetKey(LIST)
        records = [
            *self.instance.fetch_materializations(wanted, 1).records,
            *self.instance.fetch_observations(wanted, 1).records,
        ]
        last = max(records, key=lambda record: record.storage_id)
        event = last.asset_materialization or last.asset_observation
        return [dict(row.data) for row in event.metadata[table].records]

    def materializations(self, asset, key=None):
        """Newest first."""
        wanted = dg.AssetRecordsFilter(dg.AssetKey(asset), [key] if key else None)
        return [r.asset_materialization for r in self.instance.fetch_materializations(wanted, 100).records]

    def metadata(self, asset, key=None):
        return {name: value.value for name, value in self.materializations(asset, key)[0].metadata.items()}

    def observed(self, asset, key=None):
        wanted = dg.AssetRecordsFilter(dg.AssetKey(asset), [key] if key else None)
        return self.instance.fetch_observations(wanted, 1).records[0].asset_observation.description

    def check(self, asset, name, key=None):
        """Its latest evaluation."""
        check = dg.AssetCheckKey(dg.AssetKey(asset), name)
        history = self.instance.event_log_storage.get_asset_check_execution_history(check, 100)
        return next((record.evaluation for record in history if record.partition == key), None)

    def versions(self):
        return versions_in(self.builder.root)


def _key(entity):
    return None if entity == "world" else entity


def versions_in(root):
    """The version_id of each current receipt up to deflation, by stage and entity."""
    current = CurrentReceipts(STEPS, open_project(root).store.read())
    stages = ("acquire", "validate", "clean", "metadata", "deflate")
    return {(s, key): receipt.version_id for s in stages for key, receipt in current.of(s).items()}


def rebuilt(before, after):
    """The stage and country of each new receipt."""
    return {(stage, key[:3]) for (stage, key), _ in after.items() - before.items()}


def failure_of(result):
    return next(e.step_failure_data.user_failure_data.description for e in result.get_step_failure_events())
