"""The main job as a user runs it, against the means that PIP has published."""

import numpy as np
import pandas as pd
import pytest

from pip_assets_tests.support.command import command_process
from pip_assets_tests.support.corpus import VARIED_COUNTRIES, make_corpus


def weighted_means(root):
    """By pip_id and reporting level, from the deflated files alone."""
    means = {}
    for row in command_process(root, "inventory", "pip", "--json").json:
        table = pd.read_parquet(row["path_deflated"])
        welfare = max(name for name in table if name.startswith("welfare_ppp_2017_"))
        for level, records in [("national", table), *table.groupby("area", observed=True)]:
            means[row["pip_id"], level] = np.average(records[welfare], weights=records.weight)
    return means


@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    "countries", [VARIED_COUNTRIES, pytest.param(None, marks=pytest.mark.thorough)], ids=["seven", "all"]
)
def test_a_run_gives_the_published_means_and_a_second_builds_nothing(shared, tmp_path, countries):
    root = make_corpus(shared, tmp_path / "corpus", countries)
    first = command_process(root, "run", "--json")
    assert (first.status, first.json["outcome"]) == (0, "success")

    published = pd.read_csv(root / "expected.csv").set_index(["pip_id", "reporting_level"]).survey_mean_ppp
    assert len(published) > 100 if countries else len(published) == 2194
    means = weighted_means(root)
    assert {key: means.get(key) for key in published.index} == pytest.approx(published.to_dict(), rel=1e-6)

    second = command_process(root, "run", "--json")
    assert (second.status, second.json["outcome"]) == (0, "no_work")
    assert [stage["counts"]["succeeded"] for stage in second.json["stages"].values()] == [0] * 5
