"""The main job as a user runs it, against the means that PIP has published."""

import pytest

from pip_assets_tests.support.command import command_process
from pip_assets_tests.support.corpus import VARIED_COUNTRIES, make_corpus, published_means, weighted_means


@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    "countries", [VARIED_COUNTRIES, pytest.param(None, marks=pytest.mark.thorough)], ids=["seven", "all"]
)
def test_a_run_gives_the_published_means_and_a_second_builds_nothing(shared, tmp_path, countries):
    root = make_corpus(shared, tmp_path / "corpus", countries)
    first = command_process(root, "run", "--json")
    assert (first.status, first.json["outcome"]) == (0, "success")

    published = published_means(root)
    assert len(published) > 100 if countries else len(published) == 2194
    means = weighted_means(root)
    assert {key: means.get(key) for key in published} == pytest.approx(published, rel=1e-6)

    second = command_process(root, "run", "--json")
    assert (second.status, second.json["outcome"]) == (0, "no_work")
    assert [stage["counts"]["succeeded"] for stage in second.json["stages"].values()] == [0] * 6
