"""Times the real executor on one workspace, after a tiny one has loaded the libraries."""

import json
import sys
import time
from pathlib import Path

from pip_assets.runs.run import run
from pip_assets.steps import open_project
from pip_assets.surveys.request import Request

_AS_FAR_AS_R = ("acquire", "validate", "clean", "metadata", "deflate")

if __name__ == "__main__":
    for root in sys.argv[1:]:
        cpu, wall = time.process_time(), time.perf_counter()
        # Without worker processes, this process's clock sees all of the work, in every thread.
        result = run(open_project(Path(root)), Request(_AS_FAR_AS_R, workers=0))
        cost = {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}
        if result.outcome != "success":
            raise SystemExit(f"{root}: {result.failures}")
    print(json.dumps(cost))
