import copy
import shutil

import pytest

from pip_assets.defs.home import open_instance
from pip_assets_tests.defs.site import Site, small_workspace
from pip_assets_tests.support.world_builder import small_world


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    """Copying one is quicker than making one."""
    home = tmp_path_factory.mktemp("home")
    open_instance(home).dispose()
    return home


@pytest.fixture(scope="session")
def originals(tmp_path_factory, empty_home):
    """Makes each kind of workspace once."""
    made = {}

    def original(make, is_built):
        if (make, is_built) not in made:
            builder = made[make, is_built] = make(tmp_path_factory.mktemp("original"))
            builder.set_config("workers", 0)
            builder.set_config("dagster_home", "home")
            shutil.copytree(empty_home, builder.root / "home")
            if is_built:
                with (site := Site(builder)).instance:
                    site.run()
        return made[make, is_built]

    return original


def copy_of(original, root):
    builder = copy.deepcopy(original)
    builder.root = shutil.copytree(original.root, root, dirs_exist_ok=True)
    builder.paths = {name: root / path.relative_to(original.root) for name, path in original.paths.items()}
    with (site := Site(builder)).instance:
        yield site


@pytest.fixture
def site(originals, tmp_path):
    """Four surveys, none built."""
    yield from copy_of(originals(small_workspace, False), tmp_path)


@pytest.fixture
def built(originals, tmp_path):
    yield from copy_of(originals(small_workspace, True), tmp_path)


@pytest.fixture
def world(originals, tmp_path):
    """Four surveys of three countries, built through to the totals."""
    yield from copy_of(originals(small_world, True), tmp_path)
