import pytest

from pip_assets_tests.analysis.varied import varied_workspace


@pytest.fixture(scope="package")
def template(tmp_path_factory):
    return varied_workspace(tmp_path_factory.mktemp("varied"))


@pytest.fixture
def built(template, tmp_path):
    return template.copy(tmp_path / "workspace")
