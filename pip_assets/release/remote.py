"""The place that releases are published to: a bucket or a folder, reached through fsspec."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import fsspec

from pip_assets.formats.atomic import make_folder, replacing, retried, write_atomically
from pip_assets.formats.leftovers import remove_abandoned
from pip_assets.formats.permissions import share_with_team
from pip_assets.model.errors import ConfigError, PipAssetsError
from pip_assets.release.frozen.manifest import ReleaseError
from pip_assets.release.urls import DRIVERS, place_of

# Not from `mimetypes`, whose answers on Windows depend on the programs that are installed.
_CONTENT_TYPES = {
    ".csv": "text/csv; charset=utf-8",
    ".dta": "application/x-stata-dta",
    ".html": "text/html; charset=utf-8",
    ".json": "application/json",
    ".md": "text/markdown; charset=utf-8",
    ".parquet": "application/vnd.apache.parquet",
    ".sha256": "text/plain; charset=utf-8",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
}
_S3_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_SECRET_VARIABLE = re.compile("KEY|SECRET|TOKEN|PASSWORD|CONNECTION_STRING", re.IGNORECASE)
_SHORTEST_SECRET = 6  # A shorter value, such as 1 or true, would blank ordinary words.


class Remote:
    """Names are relative to the URL. Any failure is a `PipAssetsError` that shows no credential."""

    def __init__(self, url: str) -> None:
        place = place_of(url)
        self.folder = place if isinstance(place, Path) else None
        self.url, self._is_s3 = url.strip().rstrip("/"), False
        if isinstance(place, str):
            self._is_s3 = _require_driver(place) == "s3fs"
        with self._explained("opened"):
            self._files, root = fsspec.url_to_fs(str(place), skip_instance_cache=True)
        self._root = root.rstrip("/")

    def names(self, folder: str) -> set[str]:
        """Of the files in a folder and below it, relative to it."""
        top = f"{self._root}/{folder}/"
        with self._explained("listed"):
            found = self._files.find(top.rstrip("/"))
            self._files.invalidate_cache()
        # A console's "create folder" leaves an empty object whose name ends in a slash.
        return {path.removeprefix(top) for path in found if path.startswith(top) and not path.endswith("/")}

    def read(self, name: str) -> bytes | None:
        with self._explained("read"), suppress(FileNotFoundError):
            return bytes(retried(lambda: self._files.cat_file(f"{self._root}/{name}")))
        return None

    def remove_abandoned(self, folder: str) -> None:
        """Deletes the drafts of records that a killed process left in a folder or below it."""
        for each, _, _ in os.walk(self.folder / folder) if self.folder else ():
            remove_abandoned(Path(each))

    def write(self, name: str, data: bytes, originals: Sequence[Path] = ()) -> None:
        """In a folder, a copy of records is no more readable than its `originals`."""
        with self._explained("written"):
            if self.folder and originals:
                make_folder((self.folder / name).parent)
                with replacing(self.folder / name, originals) as new:
                    new.file.write(data)
            else:
                self._put(name, data)

    def create(self, name: str, data: bytes) -> bool:
        """Writes a file unless another has its name, and says whether the name now has this content."""
        with self._explained("written"):
            try:
                self._put(name, data, mode="create")
            except OSError as error:
                # A request whose answer was lost is sent again, and is refused because of its own object.
                if (there := self.read(name)) is not None and (there == data or not data.startswith(there)):
                    return there == data
                if error.errno != errno.ENOSYS:  # Status 501, from a server without conditional writes.
                    raise
                self._put(name, data)
        return True

    def replace(self, name: str, data: bytes) -> None:
        """So that readers see the old content or the new. An object store does that for any write."""
        if self.folder:
            return write_atomically(self.folder / name, data)
        with self._explained("written"):
            return self._put(name, data, **({"CacheControl": "no-cache"} if self._is_s3 else {}))

    def _put(self, name: str, data: bytes, **options: str) -> None:
        if self._is_s3:
            options["ContentType"] = _CONTENT_TYPES.get(
                PurePosixPath(name).suffix, "application/octet-stream"
            )
        if self.folder:  # In an object store this would make a mistyped bucket.
            make_folder((self.folder / name).parent)
        retried(lambda: self._files.pipe_file(f"{self._root}/{name}", data, **options))
        if self.folder:
            share_with_team(self.folder / name)

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except PipAssetsError:
            raise
        except Exception as error:  # Each driver has errors of its own.
            code, cure = "publish_failed", "Publish again when that is mended; files that arrived are kept."
            if isinstance(error, PermissionError):
                code, cure = "refused", "Check the credentials, and that they may list, read and write there."
            elif isinstance(error, FileNotFoundError):
                code, cure = "missing_bucket", "Check the name of its bucket or folder, or create that first."
            cause = _without_secrets(str(error) or type(error).__name__).rstrip(".")
            raise ReleaseError(f"{self.url} cannot be {verb} ({cause}). {cure}", code) from None


def _require_driver(url: str) -> str:
    """The package that reaches this bucket. It connects to nothing."""
    driver = DRIVERS[scheme := url.partition(":")[0]]
    try:
        fsspec.get_filesystem_class(scheme)
    except (ImportError, ValueError):
        package = "'pip-assets[s3]'" if driver == "s3fs" else driver
        raise ConfigError(
            f"The driver for {scheme}:// is missing. Install it with `pip install {package}`.",
            "missing_driver",
        ) from None
    # Without keys the driver would search files, and ask the network who this machine is.
    if driver == "s3fs" and (unset := [name for name in _S3_KEYS if not os.environ.get(name)]):
        raise ConfigError(
            f"Publishing to {url} needs credentials. Set {' and '.join(unset)} in the environment.",
            "missing_credentials",
        )
    return driver


def _without_secrets(text: str) -> str:
    """A driver's message may quote a key, or an endpoint with its password."""
    secrets = (value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***") if len(secret) >= _SHORTEST_SECRET else text
    return re.sub(r"(?<=://)\S*@", "***@", text)
