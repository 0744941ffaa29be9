"""Dagster's real services as processes, and their GraphQL API."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests

import pip_assets
from pip_assets.defs.runless import CHECKS_JOB
from pip_assets_tests.defs.site import STAGES

LOCATION = "pip_assets.definitions"
PATIENCE_SECONDS = 240
# The daemon would wait 30 seconds between the steps of a backfill, and between a sensor's ticks.
_HURRY = """import sys
if "daemon" in " ".join(sys.orig_argv[:3]) and "run" in sys.orig_argv:
    from dagster._daemon import controller, sensor
    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = 2
    sensor.is_under_min_interval = lambda *_: False
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(1.5)
    return result


@contextmanager
def process(command, environment=None, **options):
    """Asked to end afterwards. If it or a child does not, they are killed and the test fails."""
    started = subprocess.Popen(list(map(str, command)), env={**os.environ, **(environment or {})}, **options)
    try:
        yield started
    finally:
        family = []
        with suppress(psutil.NoSuchProcess):
            family = psutil.Process(started.pid).children(recursive=True)
        started.terminate()
        with suppress(subprocess.TimeoutExpired):
            started.wait(90)
        stubborn = started.poll() is None
        started.kill()
        for child in psutil.wait_procs(family, 5)[1]:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        assert not stubborn, f"{command} did not end when asked."


def hurried(folder, *first):
    """An environment in which the daemon does not dawdle. Python looks in `first` before anywhere else."""
    (folder := folder / "hurry").mkdir()
    (folder / "sitecustomize.py").write_text(_HURRY, encoding="utf-8")
    return {"PYTHONPATH": os.pathsep.join(map(str, [*first, folder, Path(pip_assets.__file__).parents[1]]))}


@contextmanager
def served_ui(root, environment=None, *arguments, **options):
    port = free_port()
    command = [sys.executable, "-m", "pip_assets", "--workspace", root, "ui", "--port", port, *arguments]
    with process(command, environment, cwd=root, **options) as ui:
        api = Api(port)
        eventually(lambda: ui.poll() is not None or api.is_up(), "the webserver")
        assert ui.poll() is None
        yield api


class Api:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"

    def is_up(self):
        with suppress(requests.ConnectionError):
            return bool(self.ask("{ assetNodes { id } }"))
        return False

    def ask(self, query, **variables):
        """The value of the query's one field."""
        reply = self._send(query, variables)
        assert not reply.get("errors"), reply
        [value] = reply["data"].values()
        return value

    def _send(self, query, variables):
        body = {"query": query, "variables": variables}
        return requests.post(f"{self.url}/graphql", json=body, timeout=120).json()

    def _assets(self, fields, assets):
        query = f"""query($keys: [AssetKeyInput!]) {{
            assetNodes(assetKeys: $keys) {{ assetKey {{ path }} {fields} }} }}"""
        nodes = self.ask(query, keys=[{"path": [asset]} for asset in assets])
        return {node["assetKey"]["path"][0]: node for node in nodes}

    def stale(self):
        nodes = self._assets("partitionKeys staleStatusByPartition", STAGES)
        return {
            (asset, key)
            for asset, node in nodes.items()
            for key, status in zip(node["partitionKeys"], node["staleStatusByPartition"], strict=True)
            if status == "STALE"
        }

    def is_stale(self, asset):
        """Of an asset without partitions."""
        return self._assets("staleStatus", [asset])[asset]["staleStatus"] == "STALE"

    def _statuses(self, field, assets):
        nodes = self._assets(
            f"assetPartitionStatuses {{ ... on DefaultPartitionStatuses {{ {field} }} }}", assets
        )
        return {
            (asset, key) for asset, node in nodes.items() for key in node["assetPartitionStatuses"][field]
        }

    def red(self, assets=STAGES):
        return self._statuses("failedPartitions", assets)

    def green(self, asset):
        return {key for _, key in self._statuses("materializedPartitions", [asset])}

    def runs(self):
        """Newest first, and without those that only hold the results of checks."""
        runs = self.ask("{ runsOrError { ... on Runs { results { runId jobName status } } } }")["results"]
        return [run for run in runs if run["jobName"] != CHECKS_JOB]

    def is_idle(self):
        return all(run["status"] in ("SUCCESS", "FAILURE") for run in self.runs())

    def _sensor(self, name):
        query = "{ repositoriesOrError { ... on RepositoryConnection { nodes { name location { name } } } } }"
        [own] = self.ask(query)["nodes"]
        return {
            "repositoryLocationName": own["location"]["name"],
            "repositoryName": own["name"],
            "sensorName": name,
        }

    def stop_sensor(self, name):
        query = "query($s: SensorSelector!) { sensorOrError(sensorSelector: $s) { ... on Sensor { id } } }"
        mutation = "mutation($id: String!) { stopSensor(id: $id) { __typename } }"
        stopped = self.ask(mutation, id=self.ask(query, s=self._sensor(name))["id"])
        assert stopped == {"__typename": "StopSensorMutationResult"}

    def start_sensor(self, name):
        mutation = (
            "mutation($sensor: SensorSelector!) { startSensor(sensorSelector: $sensor) { __typename } }"
        )
        assert self.ask(mutation, sensor=self._sensor(name)) == {"__typename": "Sensor"}

    def last_tick(self, name):
        """Why it launched nothing, if it did not."""
        query = """query($sensor: SensorSelector!) { sensorOrError(sensorSelector: $sensor) {
            ... on Sensor { sensorState { ticks(limit: 1) { skipReason } } } } }"""
        ticks = self.ask(query, sensor=self._sensor(name))["sensorState"]["ticks"]
        return "".join(tick["skipReason"] or "" for tick in ticks)

    def reload(self):
        mutation = """mutation($name: String!) {
            reloadRepositoryLocation(repositoryLocationName: $name) { __typename } }"""
        assert self.ask(mutation, name=LOCATION) == {"__typename": "WorkspaceLocationEntry"}

    def backfill(self, assets, keys, **tags):
        mutation = """mutation($how: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $how) {
            ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message } } }"""
        how = {
            "assetSelection": [{"path": [asset]} for asset in assets],
            "partitionNames": list(keys),
            "tags": [{"key": key, "value": value} for key, value in tags.items()],
        }
        return self.ask(mutation, how=how)["backfillId"]

    def materialize_all(self):
        """What the button of that name sends, with every partition chosen."""
        mutation = """mutation($how: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $how) {
            ... on LaunchBackfillSuccess { backfillId } ... on PythonError { message } } }"""
        nodes = self.ask("{ assetNodes { assetKey { path } isMaterializable } }")
        assets = [node["assetKey"] for node in nodes if node["isMaterializable"]]
        return self.ask(mutation, how={"assetSelection": assets, "allPartitions": True})["backfillId"]

    def backfill_status(self, backfill_id):
        query = """query($id: String!) {
            partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } } }"""
        return self.ask(query, id=backfill_id)["status"]

    def backfill_outcome(self, backfill_id):
        eventually(lambda: self.backfill_status(backfill_id) != "REQUESTED", "the backfill")
        return self.backfill_status(backfill_id)

    def events(self, asset, key=None):
        """Its materializations and observations, newest first."""
        query = """query($key: AssetKeyInput!, $partitions: [String!]) { assetOrError(assetKey: $key) {
            ... on Asset { assetEventHistory(limit: 99, partitions: $partitions,
                eventTypeSelectors: [MATERIALIZATION, OBSERVATION]) { results { __typename
                    ... on MaterializationEvent { runId description }
                    ... on ObservationEvent { runId description } } } } } }"""
        found = self.ask(query, key={"path": [asset]}, partitions=key and [key])
        return found["assetEventHistory"]["results"] if found else []

    def materializing_runs(self, asset, key=None):
        return [
            each["runId"] for each in self.events(asset, key) if each["__typename"] == "MaterializationEvent"
        ]

    def says_a_run_failed(self, asset, key):
        """The rule by which a partition's page shows "Run … failed, and did not materialize this asset"."""
        query = """query($key: AssetKeyInput!, $partition: String!) { assetNodeOrError(assetKey: $key) {
            ... on AssetNode { latestRunForPartition(partition: $partition) { id status } } } }"""
        run = self.ask(query, key={"path": [asset]}, partition=key)["latestRunForPartition"]
        return bool(
            run and run["status"] == "FAILURE" and [run["id"]] != self.materializing_runs(asset, key)[:1]
        )

    def check(self, asset, name):
        """The status of a check that has no partitions, if it has one."""
        fields = """assetChecksOrError { ... on AssetChecks {
            checks { name executionForLatestMaterialization { status } } } }"""
        checks = self._assets(fields, [asset])[asset]["assetChecksOrError"]["checks"]
        [last] = (each["executionForLatestMaterialization"] for each in checks if each["name"] == name)
        return last and last["status"]
