"""What an event costs on Dagster's own SQLite storage and on our subclass of it.

Run `python -m benchmarks.dagster_events`.
"""

import tempfile
import time
from pathlib import Path

import dagster as dg

from pip_assets.defs import history
from pip_assets.defs.home import open_instance

_KEYS = [f"survey{number}" for number in range(300)]
_METADATA = {f"label{number}": "some twenty letters" for number in range(10)}
_TAGS = history.provenance_tags("data", "code", dict.fromkeys(("clean", "deflate_inputs")))


def _milliseconds_an_event(instance: dg.DagsterInstance) -> float:
    start = time.process_time()
    for key in _KEYS:
        instance.report_runless_asset_event(dg.AssetMaterialization("deflated", "", _METADATA, key, _TAGS))
    return (time.process_time() - start) / len(_KEYS) * 1000


def main(folder: Path) -> None:
    with dg.DagsterInstance.local_temp(str(folder), {"telemetry": {"enabled": False}}) as instance:
        default = _milliseconds_an_event(instance)
    with open_instance(folder / "ours") as instance:
        ours = _milliseconds_an_event(instance)
    print(f"CPU for an event: {default:.1f} ms by default, {ours:.1f} ms on ours; {default / ours:.1f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
