"""A figure counts only if the results are right."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.bench import pip_assets, require
from benchmarks.figures import line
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


def agrees_with_pip(root: Path) -> None:
    ours, published = weighted_means(root), published_means(root)
    matches = sum(math.isclose(ours.get(key, 0), mean, rel_tol=1e-6) for key, mean in published.items())
    require(matches == len(published), f"only {matches} means of {len(published)} are the published ones")
    line("Published means", f"{matches:,} of {len(published):,}")
