import pytest

from pip_assets_tests.support.office import two_surveys


@pytest.fixture(scope="package")
def office(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIP_ASSETS_RECORD", "0")
        return two_surveys(tmp_path_factory.mktemp("office"))
