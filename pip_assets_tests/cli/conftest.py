import pytest

from pip_assets_tests.support.two_surveys import two_surveys


@pytest.fixture
def builder(tmp_path):
    return two_surveys(tmp_path / "workspace")


@pytest.fixture
def built(two_surveys_once, tmp_path):
    return two_surveys_once.copy(tmp_path / "workspace")
