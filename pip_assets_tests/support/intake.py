"""A workspace of three surveys for tests of acquisition and validation, in a folder or on a server.

site = pytest.fixture(served)    # or in_folder
"""

import pyarrow as pa
import pyarrow.parquet as pq

from pip_assets import Workspace
from pip_assets.model.errors import StoreError
from pip_assets.sources import retries
from pip_assets.store.storage import Storage
from pip_assets_tests.support.command import command
from pip_assets_tests.support.datalibweb_server import DatalibwebServer
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

SURVEYS = A, B, C = tuple(f"{code}_2018_HBS_V01_M_V01_A_GMD_GPWG" for code in ("XAA", "XAB", "XAC"))


class Site(WorkspaceBuilder):
    server = None

    def __init__(self, root):
        super().__init__(root)
        self.set_config("workers", 0)
        for survey_id in SURVEYS:
            self.add_survey(survey_id)
        self.workspace = Workspace(self.root)

    def command(self, *arguments):
        return command(self.root, *arguments)

    def take_in(self, **options):
        """Afterwards the server remembers this call's requests alone."""
        if self.server:
            self.server.requests.clear()
        return self.workspace.acquire_and_validate(create_inventory=True, **options)

    def downloads(self):
        return sorted(self.server.downloads())

    def copy_path(self, name):
        return self.root / "store" / "inventories" / f"{name}.parquet"

    def copy(self, name):
        return pq.read_table(self.copy_path(name))

    def available(self):
        rows = self.workspace.inventory("acquisition")
        return dict(zip(rows.FileName.str[:-4], rows.data_available, strict=True))

    def validated(self, column="status"):
        return self.workspace.inventory("validation").set_index("survey_id")[column].to_dict()

    def raw_files(self):
        return [delivered(path) for path in (self.root / "store/artifacts/raw").iterdir()]


def delivered(path):
    """The bytes of a stored delivery, which may be compressed."""
    with pa.input_stream(str(path)) as stream:
        return stream.read()


def in_folder(tmp_path):
    return Site(tmp_path / "workspace")


def served(tmp_path, monkeypatch):
    site = in_folder(tmp_path)
    with DatalibwebServer(site.root / "surveys") as site.server:
        site.set_config("source", {"type": "datalibweb", "url": site.server.url, "retries": 0})
        monkeypatch.setenv("DATALIBWEB_TOKEN", site.server.token)
        monkeypatch.setattr(retries, "FIRST_PAUSE_SECONDS", 0.01)
        yield site


def failed(result):
    """Of a result whose failures are a table: the error type by survey, or by "" for a whole stage."""
    return dict(zip(result.failures.survey_id.fillna(""), result.failures.error_type, strict=True))


def break_writes(monkeypatch, part, leaving=lambda data: None, *, raises=True):
    """Writes to a path with `part` in it leave these bytes, or with None do nothing. Returns the names."""
    real, names = Storage.write, []

    def write(storage, name, data):
        names.append(name)
        if part not in name:
            return real(storage, name, data)
        if (left := leaving(bytes(data))) is not None:
            real(storage, name, left)
        if raises:
            raise StoreError(f"Cannot write {name}: the share went away.")
        return None

    monkeypatch.setattr(Storage, "write", write)
    return names
