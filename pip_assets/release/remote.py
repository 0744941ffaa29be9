"""The place that releases are published to: a bucket or a folder, reached through fsspec."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem

from pip_assets.formats.atomic import make_folder, retried, write_atomically
from pip_assets.formats.permissions import limit_access, share_with_team
from pip_assets.model.errors import ConfigError, PipAssetsError, UsageError
from pip_assets.release.frozen.manifest import ReleaseError

_S3_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_SECRET_VARIABLE = re.compile("KEY|SECRET|TOKEN|PASSWORD|CONNECTION_STRING", re.IGNORECASE)
_SHORTEST_SECRET = 6  # A shorter value, such as 1 or true, would blank ordinary words.


class Remote:
    """Names are relative to the URL. Any failure is a `PipAssetsError` that shows no credential."""

    def __init__(self, url: str) -> None:
        protocol = _protocol(url := url.strip())
        self.url = url.rstrip("/")
        try:
            fsspec.get_filesystem_class(protocol)
        except ValueError:
            raise UsageError(
                f"fsspec knows no storage named {protocol}. Give a folder, or a URL such as s3://BUCKET/FOLDER."
            ) from None
        except ImportError as error:
            cure = "Install it with `pip install 'pip-assets[s3]'`." if _is_s3(protocol) else f"{error}."
            raise ConfigError(f"The driver for {protocol}:// is missing. {cure}", "missing_driver") from None
        # Without keys the driver would search files, and ask the network who this machine is.
        if _is_s3(protocol) and (unset := [name for name in _S3_KEYS if not os.environ.get(name)]):
            raise ConfigError(
                f"Publishing to {self.url} needs credentials. Set {' and '.join(unset)} in the environment.",
                "missing_credentials",
            )
        with self._explained("opened"):
            self._files, root = fsspec.url_to_fs(url, skip_instance_cache=True)
        self._root = root.rstrip("/")
        self.folder = Path(root) if isinstance(self._files, LocalFileSystem) else None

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

    def write(self, name: str, data: bytes, originals: Sequence[Path] = (), *, is_new: bool = False) -> None:
        """`is_new` fails if there is such a file. In a folder, it is no more readable than `originals`."""
        path = f"{self._root}/{name}"
        with self._explained("written"):
            # Only real folders are made. In an object store this would make a mistyped bucket.
            if self.folder:
                make_folder((self.folder / name).parent)
            elif path.startswith("/"):
                self._files.makedirs(path.rpartition("/")[0], exist_ok=True)
            if self.folder and originals:
                (self.folder / name).touch()
                share_with_team(self.folder / name)
                limit_access(self.folder / name, originals)
            retried(lambda: self._files.pipe_file(path, data, mode="create" if is_new else "overwrite"))
            if self.folder and not originals:
                share_with_team(self.folder / name)

    def replace(self, name: str, data: bytes) -> None:
        """So that readers see the old content or the new. An object store does that for any write."""
        if self.folder:
            write_atomically(self.folder / name, data)
        else:
            self.write(name, data)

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


def _protocol(url: str) -> str:
    """Refuses a URL with credentials, and does not repeat it."""
    scheme = re.match(r"([A-Za-z][A-Za-z0-9+.-]+)://(.*)", url, re.DOTALL)
    protocol, rest = (scheme[1], scheme[2]) if scheme else ("file", url)
    is_folder = protocol == "file"
    if re.search(r"^[^/\\]*:[^/\\].*@|^[^/\\]*@.*://|://.*@" if is_folder else "[@?#]", rest):
        raise UsageError(
            "The URL holds credentials, or an @, ? or # that could be part of them. Give it without; "
            "credentials come from the environment.",
            "credentials_in_url",
        )
    is_mistyped = "::" in rest or (is_folder and re.match(r"[^/\\]{2,}:", rest))
    if is_mistyped or not rest.strip("/"):
        raise UsageError("The URL should be a folder, or have the form s3://BUCKET/FOLDER.")
    return protocol


def _is_s3(protocol: str) -> bool:
    return protocol in ("s3", "s3a")


def _without_secrets(text: str) -> str:
    """A driver's message may quote a key, or an endpoint with its password."""
    secrets = (value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***") if len(secret) >= _SHORTEST_SECRET else text
    return re.sub(r"(?<=://)\S*@", "***@", text)
