"""A release of the reference corpus, read with the manual's recipes and without our package."""

import duckdb
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.corpus import make_corpus, published_means
from pip_assets_tests.support.manual import example

PAGE = "how-to/read-a-release.md"


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("countries", [("SVN", "CHN", "NGA"), pytest.param(None, marks=pytest.mark.thorough)])
def test_duckdb_and_pandas_get_the_published_means(shared, tmp_path, monkeypatch, countries):
    root = make_corpus(shared, tmp_path / "corpus", countries)
    assert command(root, "run").status == 0
    Workspace(root).waive("complete", reason="The corpus lacks it.", who="Release manager")
    monkeypatch.chdir(Workspace(root).freeze_release().path)
    assert command(root, "release", "promote").status == 0

    exec(example(PAGE, "python"), names := {})
    by_duckdb = {(pip_id, level): mean for pip_id, level, mean in duckdb.sql(example(PAGE, "sql")).fetchall()}
    published = published_means(root)
    for means in (by_duckdb, names["means"].to_dict()):
        assert {key: means[key] for key in published} == pytest.approx(published, rel=1e-6)
