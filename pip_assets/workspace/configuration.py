"""Checking configuration and ingesting a dataset."""

from typing import TYPE_CHECKING

from pip_assets.workspace.base import WorkspaceBase
from pip_assets.workspace.running import run_with_notices

if TYPE_CHECKING:
    from pip_assets.ingest.dataset_file.checks import ConfigCheck
    from pip_assets.workspace.ingesting import Ingested


class Configuration(WorkspaceBase):
    def check_config(self, dataset: str | None = None) -> "ConfigCheck":
        """Every finding about pip-assets.yml and the dataset files, or the one named. It writes nothing.

        Raises `ConfigError` when pip-assets.yml or the named file cannot be read at all. Its `error_type`
        is missing_file, empty_config, config_parse_error or invalid_config.
        """
        from pip_assets.ingest.dataset_file.checks import check_config

        return check_config(self.root, dataset)

    def ingest_dataset(self, name: str) -> "Ingested":
        """Apply a dataset's crosswalk and put the result in the store, as a survey that `run` takes on.

        Raises `ConfigError` for mistakes in the dataset file, and `SurveyError` for a delivery that does
        not fit it.
        """
        from pip_assets.workspace.ingesting import ingest

        return ingest(self.project(), name, run_with_notices)
