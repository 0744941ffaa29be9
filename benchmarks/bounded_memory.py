"""The peak of each command that reads records, on a survey that is larger than `memory_gb`."""

import shutil

from benchmarks import surveys
from benchmarks.bench import Bench, pip_assets
from benchmarks.figures import heading, line

_ROWS = 10_000_000


def bounded_memory(bench: Bench) -> None:
    heading(f"Peaks on a survey of {_ROWS:,} rows, with memory_gb: 1")
    surveys.workspace(root := bench.scratch / "bounded", 1, _ROWS)
    pip_id, out = "XAA_2018_HBS_CON_GPWG", root / "exported"
    commands = {
        "run": ("run", "--workers", 1),
        "estimates at a new line": ("estimates", "--line", 4.2),
        "estimates --by": ("estimates", "--line", 4.2, "--by", "subnatid1"),
        "estimates --se": ("estimates", "--line", 4.2, "--se"),
        "export to Stata": ("export", pip_id, "--out", f"{out}.dta"),
        "export to Parquet": ("export", pip_id, "--out", f"{out}.parquet"),
        "export to CSV": ("export", pip_id, "--out", f"{out}.csv"),
        "release freeze": ("release", "freeze", "--stata"),
        "release test": ("release", "test"),
    }
    with surveys.settings(root, memory_gb=1):
        for label, arguments in commands.items():
            cost = pip_assets(root, *arguments)
            worker = f" and a worker {cost.worker_peak / 1e6:,.0f} MB" if label == "run" else ""
            line(label, f"{cost.peak / 1e6:,.0f} MB{worker}, in {cost.wall:.0f} s")
    shutil.rmtree(root)
