"""Downloads a delivery from a web address into the workspace, without overwriting any file."""

import hashlib
from email.message import Message
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, urlsplit

import requests

from pip_assets.formats.atomic import AtomicFile, make_folder
from pip_assets.formats.file_errors import why
from pip_assets.ingest.paths import DELIVERIES, safe_name
from pip_assets.model.errors import DownloadError, UsageError
from pip_assets.sources.http import Failure, Reply
from pip_assets.store.storage import Storage

MAX_BYTES = 20 * 2**30
TIMEOUT_SECONDS = 60.0

_BY_HAND = "download the file in a browser and give its path"


def is_url(source: str) -> bool:
    return "://" in source[2:12]  # Not a drive letter.


def download(root: Path, url: str) -> Path:
    """The file's path. If other content has its name, part of its hash is added to the name."""
    address, folder, content = _shown(url), root / DELIVERIES, hashlib.sha256()
    try:
        make_folder(folder)
        with Reply(url, TIMEOUT_SECONDS) as reply, AtomicFile(folder, originals=[root]) as new:
            if (status := reply.response.status_code) != 200:
                raise DownloadError(
                    f"{address} answered with status {status}. Check the address, or {_BY_HAND}."
                )
            if "html" in reply.subtype:
                cause = "is a web page, perhaps to sign in"
                raise DownloadError(f"{address} {cause}. Give the file's own address, or {_BY_HAND}.")
            for chunk in reply.chunks(MAX_BYTES):
                new.file.write(chunk)
                content.update(chunk)
            target = folder / _file_name(url, reply.response)
            if Storage(folder).sha256(target.name) not in (None, content.hexdigest()):
                target = target.with_stem(f"{target.stem}-{content.hexdigest()[:12]}")
            if not target.exists():
                new.commit(target)
            return target
    except Failure as failure:
        next_step = failure.next_step if "REQUESTS_CA_BUNDLE" in failure.next_step else "Try again"
        raise DownloadError(f"{address} {failure.cause}. {next_step}, or {_BY_HAND}.") from None
    except OSError as error:
        raise DownloadError(f"{address} cannot be saved in {folder} ({why(error)}). Make room.") from None


def _shown(url: str) -> str:
    """The address without its password or query, either of which may be a secret."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    except ValueError:
        pass
    raise UsageError(f"That is not an http or https address. Correct it, or {_BY_HAND}.")


def _file_name(url: str, response: requests.Response) -> str:
    header = Message()
    header["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    offered = (header.get_filename() or "", *(unquote(urlsplit(each).path) for each in (url, response.url)))
    paths = [PureWindowsPath(name) for name in offered if name]
    path = next((path for path in paths if path.suffix), PureWindowsPath(offered[1]))
    return safe_name(path.stem) + (f".{safe_name(path.suffix)}" if path.suffix else "")
