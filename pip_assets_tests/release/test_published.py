"""A release of the reference corpus, read with the manual's recipes and without our package."""

import duckdb
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.corpus import make_corpus, published_means
from pip_assets_tests.support.manual import blocks, example

PAGE = "how-to/read-a-release.md"


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("countries", [("SVN", "CHN", "NGA"), pytest.param(None, marks=pytest.mark.thorough)])
def test_duckdb_pandas_and_polars_get_the_published_means(shared, tmp_path, monkeypatch, countries):
    root = make_corpus(shared, tmp_path / "corpus", countries)
    assert command(root, "run").status == 0
    Workspace(root).waive("complete", reason="The corpus lacks it.", who="Release manager")
    monkeypatch.chdir(Workspace(root).freeze_release().path)
    assert command(root, "release", "promote").status == 0

    exec(example(PAGE, "python"), names := {})
    exec(next(text for _, text in blocks(PAGE) if "import polars" in text), polars := {})
    by_duckdb = {(pip_id, level): mean for pip_id, level, mean in duckdb.sql(example(PAGE, "sql")).fetchall()}
    published = published_means(root)
    for means in (by_duckdb, names["means"].to_dict()):
        assert {key: means[key] for key in published} == pytest.approx(published, rel=1e-6)
    national = {pip_id: mean for (pip_id, level), mean in published.items() if level == "national"}
    by_polars = dict(polars["national"].rows())
    assert {pip_id: by_polars[pip_id] for pip_id in national} == pytest.approx(national, rel=1e-6)
