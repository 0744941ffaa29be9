"""Every error that we raise on purpose. A message names the thing, the cause and the next step.

Messages reach logs and Dagster, so they never hold a value from a household record or a token.
"""

from pip_assets.model.wording import visible


class PipAssetsError(Exception):
    """`error_type` is the stable code that scripts and reports group by."""

    error_type = "error"

    def __init__(self, message: str, error_type: str | None = None) -> None:
        super().__init__(visible(message))
        if error_type is not None:
            self.error_type = error_type


class UsageError(PipAssetsError, ValueError):
    """A bad argument."""

    error_type = "usage"


class ConfigError(UsageError):
    """The workspace is not set up so that work can start."""

    error_type = "config"


class TableError(ConfigError):
    """A whole table cannot be read or lacks a column."""

    error_type = "bad_table"


class SurveyError(PipAssetsError):
    """One survey cannot go on; the others can."""

    error_type = "survey"


class CorruptFileError(SurveyError):
    """A file is empty, cut off, damaged or in another format."""

    error_type = "corrupt_file"


class DownloadError(SurveyError):
    """The server did not deliver one file."""

    error_type = "download"


class StillCopyingError(SurveyError):
    """A file changed while we read it. It waits for the next run, and is no failure."""

    error_type = "still_copying"


class CatalogError(PipAssetsError):
    """The source's list of files cannot be trusted."""

    error_type = "catalog_load"


class TokenError(PipAssetsError):
    """The server refused the token, so no further request can succeed."""

    error_type = "unauthorized"


class StoreError(PipAssetsError):
    """The store could not be read or written; later writes stop."""

    error_type = "storage"


class FileInUseError(StoreError):
    """Another program kept a file of the store open for longer than we wait."""


class NewerFormatError(ConfigError):
    """Something was stored by a later release of pip-assets."""

    error_type = "newer_format"


class LeaseHeldError(StoreError):
    """Another writer is at work."""

    error_type = "lease_held"


class LeaseLostError(StoreError):
    """Another writer took over, so this one may not commit."""

    error_type = "lease_lost"


class DamagedArtifactError(SurveyError):
    """A stored file is gone or differs from its receipt. Its node is rebuilt."""

    error_type = "damaged_artifact"

    def __init__(self, message: str, path: str = "") -> None:
        super().__init__(message)
        self.path = path


class BootstrapNeededError(ConfigError):
    """The store holds outputs that its manifest cannot account for."""

    error_type = "unknown_provenance"


class NotBuiltError(PipAssetsError, LookupError):
    """An output was asked for that the store does not offer as current."""

    error_type = "not_built"


class CancelledError(PipAssetsError):
    """The user chose not to go on."""

    error_type = "cancelled"
