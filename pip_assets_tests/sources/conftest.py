import hashlib
import itertools

import pytest

from pip_assets.sources import retries
from pip_assets.sources.datalibweb import DatalibwebSource
from pip_assets_tests.support.datalibweb_server import DatalibwebServer
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

SERVED = (
    "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG",
    "XAB_2015_EU-SILC_v01_M_v02_A_GMD_ALL",
    "XAC_2010_HIES_V01_M_V01_A_GMD_GROUP",
)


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


@pytest.fixture
def server(builder):
    for survey_id in SERVED:
        builder.add_survey(survey_id, folder=survey_id[:3])
    with DatalibwebServer(builder.root / "surveys") as server:
        yield server


@pytest.fixture
def connect(server, monkeypatch):
    """Makes a client of `server` whose own pauses are short."""
    monkeypatch.setattr(retries, "FIRST_PAUSE_SECONDS", 0.01)
    return lambda **options: DatalibwebSource(server.url, server.token, **{"retries": 0} | options)
