import pytest

from pip_assets_tests.support.office import two_surveys


@pytest.fixture(scope="package")
def office(tmp_path_factory):
    return two_surveys(tmp_path_factory.mktemp("office"))
