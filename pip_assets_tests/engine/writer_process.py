"""A writer in a process of its own, which tells of each receipt once it is committed."""

import json
import subprocess
import sys
from pathlib import Path

from pip_assets.engine.execution.checkpoints import Observer
from pip_assets.runs.run import run
from pip_assets.steps import open_project
from pip_assets.surveys.request import Request
from pip_assets_tests.support.receipts import receipts_of


def receipts_in(records):
    """Of a `State` or of `Changes`: the version_id of each receipt, by table and key."""
    tables = ("acquire", "validate", "clean", "metadata", "deflate")
    return {f"{t}:{key}": r.version_id for t in tables for key, r in receipts_of(t, records).items() if r}


class WriterProcess:
    def __init__(self, root, **popen):
        self.process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(root)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            cwd=Path(__file__).parents[2],
            **popen,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def start(self, **options):
        self.committed, self.failures = {}, None
        print(json.dumps({"workers": 0, **options}), file=self.process.stdin, flush=True)

    def hear(self):
        """Waits for the next commit. False once the run or the process has ended."""
        line = self.process.stdout.readline() if self.failures is None else ""
        if not line.endswith("\n"):
            return False
        vars(self).update(json.loads(line))
        return self.failures is None

    def finish(self):
        """The error types and messages of the run; None if it did not end."""
        while self.hear():
            pass
        return self.failures


class _Teller(Observer):
    def committed(self, state):
        print(json.dumps({"committed": receipts_in(state)}), flush=True)


if __name__ == "__main__":
    for options in sys.stdin:
        result = run(open_project(Path(sys.argv[1])), Request(**json.loads(options)), _Teller())
        print(json.dumps({"failures": {f.error_type: f.condition_msg for f in result.failures}}), flush=True)
