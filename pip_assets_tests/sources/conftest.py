import hashlib
import itertools

import pytest

from pip_assets_tests.support.workspace_builder import WorkspaceBuilder


class FileSink:
    """The least that a source may ask of the store. `on_write` runs after each chunk."""

    def __init__(self, path, on_write=None):
        self.path, self.on_write = path, on_write
        self.restart()

    def write(self, chunk):
        with self.path.open("ab") as file:
            file.write(chunk)
        if self.on_write:
            self.on_write()

    def restart(self):
        self.path.write_bytes(b"")

    def sha256(self):
        return hashlib.sha256(self.path.read_bytes()).hexdigest()

    def flushed_path(self):
        return self.path


@pytest.fixture
def new_sink(tmp_path):
    numbers = itertools.count()
    return lambda on_write=None: FileSink(tmp_path / f"sink-{next(numbers)}", on_write)


@pytest.fixture
def builder(tmp_path):
    return WorkspaceBuilder(tmp_path / "workspace")
