import shutil

import pytest

from pip_assets import Workspace
from pip_assets_tests.release.frozen_workspace import NEW, OLD, revise, three_surveys


@pytest.fixture(scope="session")
def _two_releases(tmp_path_factory):
    builder = three_surveys(tmp_path_factory.mktemp("releases"))
    workspace = Workspace(builder.root)
    workspace.run()
    assert workspace.freeze_release().name == OLD
    workspace.promote_release()
    revise(builder)
    workspace.run()
    assert workspace.freeze_release().name == NEW
    return builder.root


@pytest.fixture
def root(_two_releases, tmp_path):
    """A workspace in which OLD is promoted and NEW is frozen."""
    return shutil.copytree(_two_releases, tmp_path / "workspace")
