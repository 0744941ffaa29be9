import zipfile
from pathlib import Path

import pytest


@pytest.fixture
def golden(tmp_path):
    """A workspace that commit 1ed47a7 built, waived, froze and promoted. Never make it again."""
    with zipfile.ZipFile(Path(__file__).with_name("workspace_1.zip")) as archive:
        archive.extractall(tmp_path / "workspace")
    return tmp_path / "workspace"
