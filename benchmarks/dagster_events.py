"""What an event costs through Dagster's API and as rows. Run `python -m benchmarks.dagster_events`."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import dagster as dg

from pip_assets.defs.events import MATERIALIZATION, Event, version_tags
from pip_assets.defs.internals.database import our_sqlite
from pip_assets.defs.internals.event_log import EventLog
from pip_assets.defs.internals.instance import open_instance
from pip_assets.defs.running import dagster_event

_KEYS = [f"survey{number}" for number in range(500)]
_METADATA = {f"label{number}": "some twenty letters" for number in range(10)}
_TAGS = version_tags("data", "code", dict.fromkeys(("clean", "metadata", "auxiliary"), ("version", 7)))
_EVENTS = [Event(MATERIALIZATION, "deflated", key, "Built.", _METADATA, _TAGS) for key in _KEYS]
_IMPORT = "import time; at = time.process_time(); import dagster; print(time.process_time() - at)"


@dg.op(out={})
def yielding() -> Iterator[object]:
    yield from map(dagster_event, _EVENTS)


@dg.job
def job() -> None:
    yielding()


def _per_event(what: str, work: Callable[[], object]) -> None:
    start = time.process_time()
    work()
    print(f"{what}: {(time.process_time() - start) / len(_KEYS) * 1000:.2f} ms of CPU an event")


def main(folder: Path) -> None:
    print(
        f"Importing Dagster: {float(subprocess.check_output([sys.executable, '-c', _IMPORT])):.2f} s of CPU"
    )
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    with dg.DagsterInstance.local_temp(str(folder), {"telemetry": {"enabled": False}}) as default:
        _per_event("Yielded, default storage", lambda: job.execute_in_process(quiet, default))
    with open_instance(folder / "ours") as ours:
        database, asset = our_sqlite(folder / "ours"), dg.AssetKey("deflated")
        assert database is not None
        _per_event("Yielded", lambda: job.execute_in_process(quiet, ours))
        _per_event("Reported", lambda: [ours.report_runless_asset_event(dagster_event(e)) for e in _EVENTS])
        _per_event("Written as rows", lambda: EventLog(database).append(_EVENTS))

        def read_by_api() -> object:
            ids = ours.get_latest_storage_id_by_partition(asset, dg.DagsterEventType.ASSET_MATERIALIZATION)
            return ours.fetch_materializations(
                dg.AssetRecordsFilter(asset, storage_ids=[*ids.values()]), len(ids)
            )

        _per_event("Read through the API", read_by_api)
        _per_event("Read as rows", lambda: EventLog(database).latest("deflated", MATERIALIZATION, _KEYS))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
