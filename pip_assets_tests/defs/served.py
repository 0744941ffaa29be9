"""Dagster's real services as processes, and their GraphQL API."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil
import requests

from pip_assets_tests.defs.site import PARTITIONED

LOCATION = "pip_assets.definitions"
PATIENCE_SECONDS = 240
_REPOSITORY = {"repositoryLocationName": LOCATION, "repositoryName": "__repository__"}
_EVENT = """{ partition runId timestamp metadataEntries {
    label ... on TextMetadataEntry { text } ... on TableMetadataEntry { table { records } } } }"""
_NODES = f"""{{ assetNodes {{
    assetKey {{ path }} isMaterializable isPartitioned partitionKeys staleStatus
    assetPartitionStatuses {{ ... on DefaultPartitionStatuses {{ failedPartitions }} }}
    assetMaterializations(limit: 1) {_EVENT} }} }}"""
_BY_PARTITION = f"""query($key: AssetKeyInput!) {{ assetNodeOrError(assetKey: $key) {{
    ... on AssetNode {{ staleStatusByPartition latestMaterializationByPartition {_EVENT} }} }} }}"""
_RUNS = """query($keys: [AssetKeyInput!]!) {
    assetsLatestInfo(assetKeys: $keys) { assetKey { path } latestRun { id status endTime } } }"""
_CHECKS = """{ assetNodes { assetKey { path } assetChecksOrError { ... on AssetChecks { checks {
    name last: executionForLatestMaterialization { status }
    partitionStatuses { ... on AssetCheckDefaultPartitionStatuses { succeededPartitions failedPartitions } }
} } } } }"""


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

    def last_tick(self, name):
        """Why it launched nothing, if it did not."""
        query = """query($sensor: SensorSelector!) { sensorOrError(sensorSelector: $sensor) {
            ... on Sensor { sensorState { ticks(limit: 1) { skipReason } } } } }"""
        ticks = self.ask(query, sensor={**_REPOSITORY, "sensorName": name})["sensorState"]["ticks"]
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

    def partitions(self):
        """By asset and partition, which is None for an asset without any."""
        nodes = {node["assetKey"]["path"][0]: node for node in self.ask(_NODES) if node["isMaterializable"]}
        keys = [node["assetKey"] for node in nodes.values() if not node["isPartitioned"]]
        last_runs = {each["assetKey"]["path"][0]: each["latestRun"] for each in self.ask(_RUNS, keys=keys)}
        shown = {}
        for asset, node in nodes.items():
            if node["isPartitioned"]:
                red = node["assetPartitionStatuses"]["failedPartitions"]
                statuses = self.ask(_BY_PARTITION, key=node["assetKey"])
                events = {e["partition"]: e for e in statuses["latestMaterializationByPartition"] if e}
                for key, status in zip(
                    node["partitionKeys"], statuses["staleStatusByPartition"], strict=True
                ):
                    shown[asset, key] = _shown(key in red, status, events.get(key))
            else:  # The UI's own rule: the last run that planned it failed, and did not materialize it.
                run, [event] = last_runs[asset], node["assetMaterializations"] or [None]
                is_red = run and run["status"] == "FAILURE" and not (event and event["runId"] == run["id"])
                is_red = is_red and not (event and float(event["timestamp"]) > run["endTime"] * 1000)
                shown[asset, None] = _shown(is_red, node["staleStatus"], event)
        return shown

    def checks(self):
        """Whether each passed, by asset, name and partition. Without those that show no result."""
        results = {}
        for node in self.ask(_CHECKS):
            for check in node["assetChecksOrError"]["checks"]:
                place, last = (node["assetKey"]["path"][0], check["name"]), check["last"]
                if statuses := check["partitionStatuses"]:
                    for field, passed in (("succeededPartitions", True), ("failedPartitions", False)):
                        results |= {(*place, key): passed for key in statuses[field]}
                elif last and last["status"] in ("SUCCEEDED", "FAILED"):
                    results[*place, None] = last["status"] == "SUCCEEDED"
        return results


class Shown(NamedTuple):
    colour: str  # red, missing, unsynced or green.
    metadata: dict  # The text of its last materialization, and its tables as lists of rows.


def _shown(is_red, status, event):
    metadata = {}
    for entry in event["metadataEntries"] if event else ():
        if "table" in entry:
            metadata[entry["label"]] = list(map(json.loads, entry["table"]["records"]))
        elif "text" in entry:
            metadata[entry["label"]] = entry["text"]
    colour = {"MISSING": "missing", "STALE": "unsynced", "FRESH": "green"}[status]
    return Shown("red" if is_red else colour, metadata)
