import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import two_surveys


@pytest.fixture
def builder(tmp_path):
    return two_surveys(tmp_path / "workspace")


@pytest.fixture
def built(builder):
    assert command(builder.root, "run").status == 0
    return builder
