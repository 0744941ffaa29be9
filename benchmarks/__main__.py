"""Generates the inputs, runs each peer and pip-assets in turn, and prints the ratios."""

import argparse
import compileall
import os
import platform
import tempfile
from functools import partial
from pathlib import Path

import psutil

import pip_assets
from benchmarks import (
    bounded_memory,
    link,
    parquet_encoder,
    per_survey,
    rebuilding,
    replicates,
    scaling,
    scenario,
    serving,
    standard_errors,
    world,
)
from benchmarks.bench import Bench

CASES = {
    "survey": per_survey.narrow_survey,
    "wide": per_survey.wide_survey,
    "eight": partial(per_survey.whole_command, count=8),
    "twenty-four": partial(per_survey.whole_command, count=24),
    "encoder": parquet_encoder.parquet_encoder,
    "link": link.link,
    "memory": bounded_memory.bounded_memory,
    "corpus": rebuilding.corpus,
    "world": world.world,
    "scenario": scenario.scenario,
    "serve": serving.serving,
    "errors": standard_errors.standard_errors,
    "replicates": replicates.replicates,
    "rows": scaling.ten_times_the_rows,
    "surveys": scaling.ten_times_the_surveys,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; by default all")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tools", type=Path, default=Path("../shared/tools"), help="the peers' scripts")
    parser.add_argument("--rscript", default="Rscript", help="an R with haven, data.table and survey")
    parser.add_argument("--targets-rscript", default="Rscript", help="an R with targets")
    parser.add_argument("--scratch", type=Path, help="the disk to work on; it needs 12 GB")
    parser.add_argument("--world-2026", type=Path, help="a workspace of make_world_2026.py, to reuse")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(unknown)}")
    if not (options.tools / "baseline.R").is_file():
        parser.error(f"{options.tools} does not hold the peers' scripts; name their folder with --tools")
    compileall.compile_dir(Path(pip_assets.__file__).parent, quiet=1)  # As pip does when it installs.
    memory = psutil.virtual_memory().total / 2**30
    print(
        f"{psutil.cpu_count()} cores, {memory:.0f} GiB, {platform.machine()}, load {os.getloadavg()[0]:.1f}"
    )
    print(f"Medians of {options.repeats} turns, with the lowest and highest.")
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        peers = (options.tools.resolve(), options.rscript, options.targets_rscript)
        bench = Bench(Path(folder), options.repeats, *peers, options.world_2026)
        for name in options.cases or CASES:
            CASES[name](bench)


if __name__ == "__main__":
    main()
