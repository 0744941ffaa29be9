"""Estimates and what-if on PIP's own survey list and tables."""

import shutil

import pandas as pd
import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.corpus import make_corpus

# Urban and rural groups, a curve without a valid fit, revised CPIs and a survey that is dropped.
FEW = ("IND", "GNB", "ETH", "GHA", "SOM", "HTI")
KEY = ["pip_id", "reporting_level"]
pytestmark = pytest.mark.timeout(1800)


@pytest.fixture(
    scope="module", params=[FEW, pytest.param(None, marks=pytest.mark.thorough)], ids=["few", "all"]
)
def corpus(request, shared, tmp_path_factory):
    root = make_corpus(shared, tmp_path_factory.mktemp("published") / "corpus", request.param)
    assert command(root, "run", *(["--workers", "0"] if request.param else [])).status == 0
    return root, request.param is None


def estimates(root):
    return pd.DataFrame(command(root, "estimates", "--json").json).set_index(KEY).sort_index()


def test_means_populations_and_grouped_ginis_are_those_published(corpus):
    root, is_whole = corpus
    ours, published = estimates(root), pd.read_csv(root / "expected.csv").set_index(KEY).sort_index()
    assert list(ours.index) == list(published.index)
    assert list(ours.mean_ppp) == pytest.approx(list(published.survey_mean_ppp), rel=1e-6)
    assert list(ours.mean_lcu) == pytest.approx(list(published.survey_mean_lcu), rel=1e-6)
    assert list(ours.population) == list(published.reporting_pop)

    grouped = published[published.survey_id.str.endswith("GROUP")].reset_index()
    grouped["ours"] = ours.gini.loc[grouped.set_index(KEY).index].to_numpy()
    pooled = grouped.pip_id.duplicated(keep=False) & (grouped.reporting_level == "national")
    miss = (grouped.ours - grouped.gini).abs()
    assert list(grouped.ours.isna()) == list(grouped.gini.isna())
    assert miss[~pooled].max() < 1e-4 and miss[pooled].max() < 1e-3
    counts = (len(ours), miss[~pooled].count(), miss.isna().sum(), miss[pooled].count())
    assert counts == (2194, 183, 6, 26) if is_whole else all(counts)


def test_what_if_predicts_exactly_what_a_run_on_the_next_tables_gives(corpus, shared, tmp_path):
    (original, is_whole), candidate = corpus, shared / "data/auxiliary-2023"
    root = shutil.copytree(original, tmp_path / "corpus")
    before = estimates(root)
    prediction = command(root, "what-if", "--auxiliary", candidate, "--threshold", "0", "--json").json
    shutil.copytree(candidate, root / "auxiliary", dirs_exist_ok=True, copy_function=shutil.copyfile)
    command(root, "run", "--workers", "0")
    after = estimates(root)

    removed = [(entry["pip_id"], entry["reporting_level"]) for entry in prediction["removed"]]
    expected = before.drop(removed)
    assert removed and not prediction["added"] and list(expected.index) == list(after.index)
    for change in prediction["changed"]:
        cell = (change["pip_id"], change["reporting_level"]), change["measure"]
        assert (change["old"], change["new"]) == (before.loc[cell], after.loc[cell])
        assert sum(change["causes"].values()) == pytest.approx(change["new"] - change["old"], abs=1e-9)
        expected.loc[cell] = change["new"]
    for name in ("population", "mean_lcu", "mean_ppp", "median_ppp", "gini", "headcount", "poverty_gap"):
        assert list(after[name]) == pytest.approx(list(expected[name]), rel=1e-11, abs=1e-11, nan_ok=True)
    moved = ((after.mean_ppp / before.mean_ppp - 1).abs() > 1e-6).sum()
    assert moved == 145 if is_whole else moved > 5
