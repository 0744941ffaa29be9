"""A scenario for every economy to 2030, beside the world at a new line."""

import json
import sys

from benchmarks.bench import Bench, pip_assets, require
from benchmarks.figures import heading, line, ratios, times
from benchmarks.measuring import measure

_SCENARIO = ("scenario", "--from", 2024, "--to", 2030, "--growth", "2%", "--gini-change", "-1%")


def scenario(bench: Bench) -> None:
    heading("A scenario to 2030, on the release of March 2026")
    if (root := bench.world_2026) is None:
        measure(sys.executable, bench.tools / "make_world_2026.py", root := bench.scratch / "world-2026")
    pip_assets(root, "run")
    new_line, ahead = [], []
    for _ in range(bench.repeats):
        new_line.append(pip_assets(root, "totals", "--line", 3.5))
        ahead.append(pip_assets(root, *_SCENARIO))
    found = json.loads(ahead[-1].output)
    economies = {row["country_code"] for row in found["lineup"] if row["reporting_year"] == 2030}
    require(len(economies) == 218, f"the scenario has {len(economies)} economies")
    line("Poor in 2030", f"{found['decomposition'][0]['new'] / 1e6:.2f} million")
    times("Totals at a new line", new_line)
    times("Scenario", ahead)
    ratios("Scenario over new line", ahead, new_line)
