import pytest

from pip_assets_tests.release.notes.two_releases import NEW, OLD, freeze, revise
from pip_assets_tests.support.chromium import chromium_page


@pytest.fixture(scope="package")
def one_release_once(world_once, tmp_path_factory):
    world = world_once.copy(tmp_path_factory.mktemp("notes") / "one")
    world.set_config("estimates.min_households", 10)
    freeze(world, OLD)
    return world


@pytest.fixture(scope="package")
def two_releases_once(one_release_once, tmp_path_factory):
    world = one_release_once.copy(tmp_path_factory.mktemp("notes") / "two")
    revise(world)
    freeze(world, NEW)
    return world


@pytest.fixture
def world(one_release_once, tmp_path):
    return one_release_once.copy(tmp_path / "world")


@pytest.fixture
def browser_page():
    with chromium_page() as page:
        yield page
