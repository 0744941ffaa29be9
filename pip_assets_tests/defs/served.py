"""Dagster's real services as processes, and their GraphQL API."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import requests

from pip_assets_tests.defs.site import PARTITIONED

LOCATION = "pip_assets.definitions"
PATIENCE_SECONDS = 240
_REPOSITORY = {"repositoryLocationName": LOCATION, "repositoryName": "__repository__"}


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


@contextmanager
def served_ui(root, environment=None):
    port = free_port()
    command = [sys.executable, "-m", "pip_assets", "--workspace", root, "ui", "--port", port]
    with process(command, environment, cwd=root) as ui:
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
        reply = requests.post(
            f"{self.url}/graphql", json={"query": query, "variables": variables}, timeout=120
        )
        assert "errors" not in reply.json(), reply.text
        [value] = reply.json()["data"].values()
        return value

    def _assets(self, fields, assets):
        query = f"""query($keys: [AssetKeyInput!]) {{
            assetNodes(assetKeys: $keys) {{ assetKey {{ path }} {fields} }} }}"""
        nodes = self.ask(query, keys=[{"path": [asset]} for asset in assets])
        return {node["assetKey"]["path"][0]: node for node in nodes}

    def stale(self):
        nodes = self._assets("partitionKeys staleStatusByPartition", PARTITIONED)
        return {
            (asset, key)
            for asset, node in nodes.items()
            for key, status in zip(node["partitionKeys"], node["staleStatusByPartition"], strict=True)
            if status == "STALE"
        }

    def _statuses(self, field, assets):
        nodes = self._assets(
            f"assetPartitionStatuses {{ ... on DefaultPartitionStatuses {{ {field} }} }}", assets
        )
        return {
            (asset, key) for asset, node in nodes.items() for key in node["assetPartitionStatuses"][field]
        }

    def red(self):
        return self._statuses("failedPartitions", PARTITIONED)

    def green(self, asset):
        return {key for _, key in self._statuses("materializedPartitions", [asset])}

    def runs(self):
        """Newest first."""
        return self.ask("{ runsOrError { ... on Runs { results { runId jobName status } } } }")["results"]

    def is_idle(self):
        return all(run["status"] in ("SUCCESS", "FAILURE") for run in self.runs())

    def start_sensor(self, name):
        mutation = (
            "mutation($sensor: SensorSelector!) { startSensor(sensorSelector: $sensor) { __typename } }"
        )
        assert self.ask(mutation, sensor={**_REPOSITORY, "sensorName": name}) == {"__typename": "Sensor"}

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

    def backfill_outcome(self, backfill_id):
        query = """query($id: String!) {
            partitionBackfillOrError(backfillId: $id) { ... on PartitionBackfill { status } } }"""

        def ended():
            status = self.ask(query, id=backfill_id)["status"]
            return status != "REQUESTED" and status

        return eventually(ended, "the backfill")
