"""Times the real executor on one workspace, after a tiny one has loaded the libraries."""

import json
import sys
import time
from pathlib import Path

from pip_assets.engine.project import Project
from pip_assets.engine.request import Request
from pip_assets.engine.run import run

if __name__ == "__main__":
    for root in sys.argv[1:]:
        cpu, wall = time.process_time(), time.perf_counter()
        # Without worker processes, this process's clock sees all of the work, in every thread.
        result = run(Project.open(Path(root)), Request(workers=0))
        cost = {"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}
        if result.outcome != "success":
            raise SystemExit(f"{root}: {result.failures}")
    print(json.dumps(cost))
