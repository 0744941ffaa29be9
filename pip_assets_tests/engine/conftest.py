import pytest

pytest.register_assert_rewrite("pip_assets_tests.engine.pipeline")

from pip_assets_tests.engine.pipeline import three_surveys  # noqa: E402


@pytest.fixture
def unbuilt(tmp_path):
    return three_surveys(tmp_path / "workspace")


@pytest.fixture
def pipeline(unbuilt):
    assert unbuilt.run().outcome == "success"
    return unbuilt
