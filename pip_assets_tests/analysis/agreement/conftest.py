import pytest

from pip_assets import Workspace
from pip_assets_tests.support.their_tables import saved


@pytest.fixture
def compare(world_once, tmp_path):
    """Of a table, or of a file that holds one."""

    def compared(table, root=world_once.root, **options):
        return Workspace(root).compare(
            saved(table, tmp_path) if hasattr(table, "columns") else table, **options
        )

    return compared
