import pytest

from pip_assets_tests.support.own_survey import OwnSurvey


@pytest.fixture
def own(tmp_path):
    return OwnSurvey(tmp_path / "workspace")
