"""A figure counts only if the results are right."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.bench import first_run, pip_assets, require
from benchmarks.figures import line
from benchmarks.surveys import settings
from pip_assets_tests.support.corpus import published_means, weighted_means


def agrees_with_r(root: Path, totals: list[dict[str, float]]) -> None:
    """`totals` are R's, in the order of the surveys' names."""
    inventory = json.loads(pip_assets(root, "inventory", "pip").output)
    for row, theirs in zip(inventory, totals, strict=True):
        table = pd.read_parquet(row["path_deflated"])
        mean = np.average(table["welfare_ppp_2017_01_02"], weights=table.weight)
        require(len(table) == theirs["rows"], f"we kept {len(table)} rows and R {theirs['rows']}")
        require(math.isclose(mean, theirs["mean"], rel_tol=1e-8), f"our mean is {mean}, R's {theirs['mean']}")
    line("Rows kept and PPP mean", "the same as R's")


def agrees_with_plain_reader(root: Path) -> None:
    """It builds the store again, from what pyreadstat reads."""
    ours = _outputs(root)
    with settings(root, reader="pyreadstat"):
        first_run(root, "--workers", 0)
        theirs = _outputs(root)
    require(all(a.equals(b) for a, b in zip(ours, theirs, strict=True)), "the plain reader's tables differ")
    line("Clean and deflated tables", "the same as with the plain reader")


def _outputs(root: Path) -> list[pd.DataFrame]:
    inventory = json.loads(pip_assets(root, "inventory", "pip").output)
    return [pd.read_parquet(row[path]) for row in inventory for path in ("path_data", "path_deflated")]


def agrees_with_pip(root: Path) -> None:
    ours, published = weighted_means(root), published_means(root)
    matches = sum(math.isclose(ours.get(key, 0), mean, rel_tol=1e-6) for key, mean in published.items())
    require(matches == len(published), f"only {matches} means of {len(published)} are the published ones")
    line("Published means", f"{matches:,} of {len(published):,}")
