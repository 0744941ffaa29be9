"""The work on large surveys, beside R's haven and data.table."""

import shutil
from pathlib import Path

from benchmarks import surveys
from benchmarks.agreement import agrees_with_plain_reader, agrees_with_r
from benchmarks.bench import Bench, built, first_run, require, work_alone
from benchmarks.figures import heading, line, memory, ratios, times
from benchmarks.measuring import Cost, reading_and_hashing


def narrow_survey(bench: Bench) -> None:
    _one_survey(bench, rows=1_000_000, columns=20)


def wide_survey(bench: Bench) -> None:
    _one_survey(bench, rows=300_000, columns=150)


def _one_survey(bench: Bench, rows: int, columns: int) -> None:
    heading(f"One survey of {rows:,} rows and {columns} columns, from its file to the deflated one")
    root = bench.scratch / f"survey-{columns}"
    [file] = surveys.workspace(root, 1, rows, columns)
    floor, theirs, ours, every_version = [], [], [], []
    for _ in range(bench.repeats):
        floor.append(reading_and_hashing([file]))
        cost, totals = bench.r_on_survey(file)
        theirs.append(cost)
        with surveys.settings(root, ppp_versions="all"):
            every_version.append(work_alone(root, tiny_workspace(bench)))
            stored_with_every_version = _stored(root) / file.stat().st_size
        ours.append(work_alone(root, tiny_workspace(bench)))
    agrees_with_r(root, [totals])
    times("Reading and hashing the bytes", floor)
    times("R", theirs)
    times("pip-assets", ours)
    ratios("R over pip-assets", theirs, ours)
    ratios("The same with every PPP version", theirs, every_version)
    peak, rs_peak = first_run(root, "--workers", 1).worker_peak, max(cost.peak for cost in theirs)
    memory("R's peak", [rs_peak])
    memory("A worker's peak", [peak])
    line("A worker's peak over R's", f"{peak / rs_peak:.2f}")
    line("Bytes stored per byte delivered", f"{_stored(root) / file.stat().st_size:.2f}")
    line("The same with every PPP version", f"{stored_with_every_version:.2f}")
    agrees_with_plain_reader(root)


def _stored(root: Path) -> int:
    return sum(path.stat().st_size for path in (root / "store").rglob("*") if path.is_file())


def whole_command(bench: Bench, count: int) -> None:
    heading(f"The whole command on {count} surveys of 1,000,000 rows, with start-up")
    root = bench.scratch / f"batch-{count}"
    files = surveys.workspace(root, count, 1_000_000)
    floor, theirs, one, two = [], [], [], []
    for _ in range(bench.repeats):
        floor.append(reading_and_hashing(files))
        costs, totals = zip(*map(bench.r_on_survey, files), strict=True)
        theirs.append(Cost(sum(c.cpu for c in costs), sum(c.wall for c in costs), max(c.peak for c in costs)))
        one.append(first_run(root, "--workers", 1))
        two.append(first_run(root, "--workers", 2))
        require(built(one[-1])["deflate"] == built(two[-1])["deflate"] == count, "a survey was not built")
    agrees_with_r(root, list(totals))
    times("Reading and hashing the bytes", floor)
    times("R's work alone", theirs)
    times("pip-assets, one worker", one)
    times("pip-assets, two workers", two)
    ratios("R over one worker", theirs, one)
    ratios("R over two workers", theirs, two)
    ratios("One worker over two", one, two)
    memory("R's peak", [cost.peak for cost in theirs])
    memory("A worker's peak", [cost.worker_peak for cost in (*one, *two)])
    shutil.rmtree(root)


def tiny_workspace(bench: Bench) -> Path:
    if not (root := bench.scratch / "tiny").exists():
        surveys.workspace(root, 1, 100)
    return root
