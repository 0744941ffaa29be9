"""A small world that has been run, and a copy of it to change."""

import pytest

from pip_assets import Workspace
from pip_assets_tests.support.world_builder import small_world


@pytest.fixture(scope="package")
def built(tmp_path_factory):
    builder = small_world(tmp_path_factory.mktemp("world"))
    assert Workspace(builder.root).run(workers=1).outcome == "success"
    return builder


@pytest.fixture
def world(built, tmp_path):
    return built.copy(tmp_path / "world")
