import shutil

import pytest

from pip_assets.defs.internals.instance import open_instance
from pip_assets_tests.defs.site import Site, small_workspace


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
