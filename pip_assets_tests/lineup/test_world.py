"""The line-up and the totals of a whole workspace, against figures worked out by hand."""

import pytest

from pip_assets import Workspace
from pip_assets_tests.support.world_builder import small_world


@pytest.fixture
def world(tmp_path):
    builder = small_world(tmp_path)
    assert Workspace(builder.root).run().outcome == "success"
    return builder


def test_a_country_without_a_survey_gets_its_regions_rate(world):
    totals = Workspace(world.root).totals(years=2010)
    assert list(totals.poor) == [1_375_000, 200_000, 1_575_000]
