"""How time and memory grow with the rows of a survey, and with the number of surveys."""

import json
import shutil
import sys
from pathlib import Path
from statistics import mean

import pandas as pd

from benchmarks import surveys
from benchmarks.bench import Bench, built, command_line, empty, first_run, pip_assets, require, work_alone
from benchmarks.figures import heading, line, memory, ratios, times
from benchmarks.measuring import Cost, measure
from benchmarks.per_survey import tiny_workspace

_COPIES = 10


def ten_times_the_rows(bench: Bench) -> None:
    heading("Ten times the rows")
    costs: dict[int, list[Cost]] = {1_000_000: [], 10_000_000: []}
    for rows in costs:
        surveys.workspace(bench.scratch / f"rows-{rows}", 1, rows)
    for _ in range(bench.repeats):
        for rows, turns in costs.items():
            turns.append(work_alone(bench.scratch / f"rows-{rows}", tiny_workspace(bench)))
    for rows, turns in costs.items():
        times(f"{rows:,} rows", turns)
    ratios("The larger over the smaller", *reversed(costs.values()))
    larger = bench.scratch / f"rows-{max(costs)}"
    memory("A worker's peak on the larger", [first_run(larger, "--workers", 1).worker_peak])


def ten_times_the_surveys(bench: Bench) -> None:
    heading("Ten times the surveys; the first runs are taken once")
    roots = bench.corpus(), _multiplied(bench.corpus(), bench.scratch / "corpus-times-ten")
    first = [_first_run(root) for root in roots]
    require(built(first[1])["deflate"] == _COPIES * built(first[0])["deflate"], "a copy was not built")
    ratios("First run: the larger over the smaller", first[1:], first[:1])
    small, large = zip(
        *([pip_assets(root, "run") for root in roots] for _ in range(bench.repeats)), strict=True
    )
    times("Unchanged run of the larger", large)
    ratios("Unchanged: the larger over the smaller", large, small)
    memory("The coordinator's peak when unchanged", [cost.peak for cost in large])


def _first_run(root: Path) -> Cost:
    empty(root)
    log = root / "checkpoints.json"
    cost = measure(sys.executable, "-m", "benchmarks.timed_checkpoints", log, *command_line(root, "run")[3:])
    times(f"First run of {built(cost)['acquire']:,}", [cost])
    memory("  The coordinator's peak", [cost.peak])
    memory("  A worker's peak", [cost.worker_peak])
    seconds = json.loads(log.read_text(encoding="utf-8"))
    tenth = len(seconds) // 10
    early, late = (1000 * mean(part) for part in (seconds[:tenth], seconds[-tenth:]))
    line(
        f"  CPU for each of {len(seconds):,} checkpoints",
        f"{early:.1f} ms in the first tenth, {late:.1f} in the last",
    )
    return cost


def _multiplied(corpus: Path, root: Path) -> Path:
    """Each survey under ten acronyms, with its own rows in the framework and the CPI table."""
    shutil.copytree(corpus / "auxiliary", root / "auxiliary")
    shutil.copy(corpus / "pip-assets.yml", root)
    (root / "surveys").mkdir()
    for path in (corpus / "surveys").iterdir():
        country, year, acronym, rest = path.name.split("_", 3)
        for copy in range(_COPIES):
            shutil.copy2(path, root / "surveys" / f"{country}_{year}_{acronym}-{copy}_{rest}")
    for path in (root / "auxiliary" / name for name in ("pfw.csv", "cpi.csv")):
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        copies = (table.assign(survname=table.survname + f"-{copy}") for copy in range(_COPIES))
        pd.concat(copies).to_csv(path, index=False)
    return root
