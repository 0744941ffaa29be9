from pip_assets_tests.engine.conftest import pipeline, unbuilt  # noqa: F401
