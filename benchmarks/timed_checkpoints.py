"""The `pip-assets` command, with the CPU time of each checkpoint written to the file named first."""

import json
import sys
import time
from pathlib import Path

from pip_assets.cli.main import main
from pip_assets.store.receipts import Changes
from pip_assets.store.writer import Writer

_commit = Writer.commit
_seconds: list[float] = []


def _timed_commit(writer: Writer, changes: Changes) -> None:
    start = time.thread_time()
    _commit(writer, changes)
    _seconds.append(time.thread_time() - start)


if __name__ == "__main__":
    Writer.commit = _timed_commit
    try:
        main(sys.argv[2:])
    finally:
        Path(sys.argv[1]).write_text(json.dumps(_seconds), encoding="utf-8")
