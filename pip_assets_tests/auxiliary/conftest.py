import pytest

from pip_assets_tests.auxiliary.sample import TEXTS


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "auxiliary"
    path.mkdir()
    for name, text in TEXTS.items():
        (path / f"{name}.csv").write_text(text, encoding="utf-8")
    return path
