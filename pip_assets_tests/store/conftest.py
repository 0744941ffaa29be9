import pytest

from pip_assets.store.store import Store
from pip_assets_tests.engine.conftest import pipeline, unbuilt  # noqa: F401


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store")
    store.prepare()
    return store
