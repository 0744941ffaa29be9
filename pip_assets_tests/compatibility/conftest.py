import shutil
from pathlib import Path

import pytest


def unpacked(name, folder):
    """A workspace that an earlier commit built: 1ed47a7 if its name ends in 1, and c56abed if in 2."""
    shutil.unpack_archive(Path(__file__).with_name(f"{name}.zip"), folder)
    return folder


@pytest.fixture
def golden(tmp_path):
    """A workspace that commit 1ed47a7 built, waived, froze and promoted. Never make it again."""
    return unpacked("workspace_1", tmp_path / "workspace")
