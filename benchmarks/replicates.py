"""Standard errors from 80 replicate weights, beside R's survey package."""

import json
import math
import re
from pathlib import Path

import numpy as np
import yaml

from benchmarks.bench import Bench, pip_assets, require
from benchmarks.figures import heading, memory, ratios, times
from benchmarks.measuring import Cost, measure
from benchmarks.surveys import write_stata

_REPLICATES, _LINE, _MEMORY_GB = 80, 6000, 2
_COMPARED = ("headcount_se", "poverty_gap_se", "weighted_poor_se", "gini_se", "degrees_of_freedom")


def replicates(bench: Bench, rows: int = 1_000_000) -> None:
    heading(f"{_REPLICATES} replicate weights on {rows:,} rows, with memory_gb: {_MEMORY_GB}")
    delivery = _workspace(root := bench.scratch / "replicates", rows)
    run = pip_assets(root, "run")
    ours, theirs, without_gini = [], [], []
    for _ in range(bench.repeats):
        peer = measure(bench.rscript, Path(__file__).with_suffix(".R"), delivery, _LINE)
        said = {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", peer.output)}
        without_gini.append(means := Cost(said["means_cpu"], said["means_wall"]))
        theirs.append(Cost(means.cpu + said["gini_cpu"], means.wall + said["gini_wall"], peer.peak))
        ours.append(pip_assets(root, "estimates", "--line-lcu", _LINE, "--se"))
        (row,) = json.loads(ours[-1].output)
        for name in _COMPARED:
            require(math.isclose(row[name], said[name], rel_tol=1e-6), f"{name} is not R's")
    times("R's survey, with the records in memory", theirs)
    times("The whole command `estimates --se`", ours)
    ratios("Times as fast", theirs, ours)
    ratios("The same, if R leaves out the Gini", without_gini, ours)
    times("Ingest and `run`, once", [run])
    memory("R's peak", [cost.peak for cost in theirs])
    memory("The peak of `estimates --se`", [cost.peak for cost in ours])
    memory("The peak of ingest and `run`, with a worker", [run.peak + run.worker_peak])
    require(max(cost.peak for cost in ours) < _MEMORY_GB * 1e9, "the estimates took more than memory_gb")


def _workspace(root: Path, rows: int) -> Path:
    """Returns the delivery. Its replicates are doubles that all differ, which is the costliest kind."""
    rng = np.random.default_rng(0)
    weight = rng.uniform(20, 200, rows)
    columns = {"hhid": np.arange(rows, dtype="<i4"), "income": rng.lognormal(9, 0.7, rows), "wgtp": weight}
    for number in range(1, _REPLICATES + 1):
        columns[f"wgtp{number}"] = weight * (1 + 0.5**0.5 * rng.choice([-1, 0, 0, 1], rows))
    (root / "datasets").mkdir(parents=True)
    write_stata(
        delivery := root / "survey.dta", np.rec.fromarrays(list(columns.values()), names=list(columns))
    )
    dataset = {
        "survey_id": "XAA_2020_ACS_V01_M_V01_A_GMD_GPWG",
        "current_file": delivery.name,
        "welfare": {"column": "income", "period": "year", "per": "person"},
        "weight": {"column": "wgtp", "per": "person"},
        "columns": {"hhid": "hhid"},
        "design": {"replicates": {"columns": "wgtp[0-9]+", "method": "sdr"}},
    }
    settings = {"release": "20260401", "identity": "TEST", "memory_gb": _MEMORY_GB}
    for path, keys in (("datasets/survey.yml", dataset), ("pip-assets.yml", settings)):
        (root / path).write_text(yaml.safe_dump(keys), encoding="utf-8")
    return delivery
