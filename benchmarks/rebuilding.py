"""Deciding what to rebuild on the full corpus, beside R's targets on a graph of that size."""

import json
from pathlib import Path

import pandas as pd

from benchmarks.agreement import agrees_with_pip
from benchmarks.bench import Bench, built, first_run, pip_assets, require
from benchmarks.figures import heading, ratios, times
from benchmarks.file_operations import count_file_operations


def corpus(bench: Bench) -> None:
    heading("The corpus of 2,070 small surveys")
    root = bench.corpus()
    first_run_of_targets(bench)
    times("First run: pip-assets", [first_run(root)])
    agrees_with_pip(root)
    settle(bench, root)
    _unchanged(bench, root)
    one_cpi_cell(bench, root, ("metadata", "deflate", "estimates"))
    count_file_operations("an unchanged run", root, opens_no_survey=True)
    edit_cpi(root)
    count_file_operations("a run after one CPI edit", root, opens_no_survey=True)
    for survey in sorted((root / "surveys").iterdir())[:100]:
        survey.write_bytes(survey.read_bytes().replace(b"Sep 2022", b"Oct 2022", 1))
    count_file_operations("a run with 100 new deliveries", root, opens_no_survey=False)


def first_run_of_targets(bench: Bench) -> None:
    if not (bench.scratch / "r").exists():
        bench.targets("setup")
        times("First run: targets, with no work in a node", [bench.targets("run")])


def settle(bench: Bench, root: Path) -> None:
    """The run after a first one decides every node, and notes the countries that later runs pass over."""
    theirs, ours = bench.targets("run"), pip_assets(root, "run")
    require(not built(ours), "we found work to do")
    times("Unchanged, with every node decided", [ours])
    ratios("targets over run", [theirs], [ours])


def _unchanged(bench: Bench, root: Path) -> None:
    theirs, runs, plans = [], [], []
    for _ in range(bench.repeats):
        theirs.append(bench.targets("run"))
        runs.append(pip_assets(root, "run"))
        plans.append(pip_assets(root, "plan"))
        require(not built(runs[-1]) and not json.loads(plans[-1].output)["nodes"], "we found work to do")
        require(built_by_targets(bench) == [0, 0, 0, 0], "targets found work to do")
    times("Unchanged: targets", theirs)
    times("Unchanged: run", runs)
    times("Unchanged: plan", plans)
    ratios("targets over run", theirs, runs)
    ratios("targets over plan", theirs, plans)


def one_cpi_cell(bench: Bench, root: Path, stages: tuple[str, ...], row: int = 0) -> None:
    theirs, ours = [], []
    for _ in range(bench.repeats):
        bench.targets("edit")
        theirs.append(bench.targets("run"))
        edit_cpi(root, row)
        ours.append(pip_assets(root, "run"))
        require(built(ours[-1]) == dict.fromkeys(stages, 1), f"we built {built(ours[-1])}")
        require(built_by_targets(bench) == [0, 0, 1, 1], "targets did not build two nodes")
    times("One CPI cell: targets", theirs)
    times(f"One CPI cell: run to {stages[-1]}", ours)
    ratios("targets over run", theirs, ours)


def built_by_targets(bench: Bench) -> list[int]:
    return list(map(int, bench.targets("check").output.split()[-4:]))


def edit_cpi(root: Path, row: int = 0) -> None:
    path = root / "auxiliary" / "cpi.csv"
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    table.loc[row, "cpi2017"] = str(float(table.cpi2017[row]) + 0.25)
    table.to_csv(path, index=False)
