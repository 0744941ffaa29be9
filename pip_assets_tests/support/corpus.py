"""The reference corpus: PIP's survey list, with the published means in expected.csv."""

import subprocess
import sys

import numpy as np
import pandas as pd

from pip_assets_tests.support.command import command

# Between them: two welfare measures, income years, urban and rural prices, groups and imputations.
VARIED_COUNTRIES = ("COL", "SVN", "IDN", "CHN", "PHL", "NGA", "HTI")


def make_corpus(shared, root, countries=None):
    """An unbuilt workspace of some countries, or of all."""
    chosen = ["--countries", ",".join(countries)] if countries else []
    script = shared / "tools" / "make_corpus.py"
    subprocess.run([sys.executable, script, root, *chosen], check=True, capture_output=True)
    return root


def published_means(root):
    """By pip_id and reporting level."""
    return (
        pd.read_csv(root / "expected.csv").set_index(["pip_id", "reporting_level"]).survey_mean_ppp.to_dict()
    )


def weighted_means(root):
    """By pip_id and reporting level, from the deflated files alone."""
    means = {}
    for row in command(root, "inventory", "pip", "--json").json:
        table = pd.read_parquet(row["path_deflated"])
        welfare = max(name for name in table if name.startswith("welfare_ppp_2017_"))
        for level, records in [("national", table), *table.groupby("area", observed=True)]:
            means[row["pip_id"], level] = np.average(records[welfare], weights=records.weight)
    return means
