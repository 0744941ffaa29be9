import shutil

import pytest

from pip_assets.defs.internals.instance import open_instance
from pip_assets_tests.defs.in_process import local_api
from pip_assets_tests.defs.site import Site, small_workspace
from pip_assets_tests.support.world_builder import small_world


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    """Copying one is quicker than making one."""
    home = tmp_path_factory.mktemp("home")
    open_instance(home).dispose()
    return home


@pytest.fixture
def site(tmp_path, empty_home):
    """Four surveys, none built."""
    shutil.copytree(empty_home, tmp_path / ".pip-assets" / "dagster")
    site = Site(small_workspace(tmp_path))
    yield site
    site.instance.dispose()


@pytest.fixture
def built(site):
    site.run()
    return site


@pytest.fixture
def world(tmp_path, empty_home):
    """Four surveys of three countries, with a line-up and totals; none built."""
    shutil.copytree(empty_home, tmp_path / ".pip-assets" / "dagster")
    site = Site(small_world(tmp_path))
    site.builder.set_config("workers", 0)
    yield site
    site.instance.dispose()


@pytest.fixture
def api(site):
    with local_api(site) as api:
        yield api
