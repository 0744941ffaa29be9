"""Fetches a delivery from a web address into the workspace. No file that is there is overwritten."""

import hashlib
import tempfile
import time
from email.message import Message
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO
from urllib.parse import unquote, urljoin, urlsplit

import requests
import urllib3

from pip_assets.ingest.places import DELIVERIES, safe_name
from pip_assets.model.errors import DownloadError, UsageError

MAX_BYTES = 20 * 2**30
MAX_REDIRECTS = 5
TIMEOUT_SECONDS = 60.0
MIN_BYTES_PER_SECOND = 1024

_BY_HAND = "download the file in a browser and give its path"


def is_url(source: str) -> bool:
    return "://" in source[2:12]  # Not a drive letter.


def download(root: Path, url: str) -> Path:
    address = _shown(url)
    folder = root / DELIVERIES
    try:
        folder.mkdir(exist_ok=True)
        with requests.Session() as session, tempfile.TemporaryDirectory(dir=folder, prefix=".") as drafts:
            session.max_redirects = MAX_REDIRECTS
            hooks = {"response": _on_redirect}
            with session.get(url, stream=True, timeout=TIMEOUT_SECONDS, hooks=hooks) as response:
                _check(response)
                draft = Path(drafts) / _file_name(url, response)
                with draft.open("xb") as file:
                    _copy(response, file)
            return _keep(draft, folder)
    except DownloadError as error:
        raise DownloadError(f"{address} {error}") from None
    except requests.TooManyRedirects:
        cause = f"redirects more than {MAX_REDIRECTS} times"
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        cause = f"sent nothing for {TIMEOUT_SECONDS:g} seconds"
    except requests.exceptions.SSLError:
        cause = "has a certificate that cannot be trusted (REQUESTS_CA_BUNDLE names your organization's)"
    except (requests.RequestException, urllib3.exceptions.HTTPError):  # Their text holds the whole address.
        cause = "cannot be reached, or cut the file off"
    except OSError as error:
        raise DownloadError(f"{address} cannot be saved in {folder} ({error.strerror}). Make room.") from None
    raise DownloadError(f"{address} {cause}. Try again, or {_BY_HAND}.")


def _shown(url: str) -> str:
    """Without the password or query, which may be a key to the data."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    except ValueError:
        pass
    raise UsageError(f"That is not an http or https address. Correct it, or {_BY_HAND}.")


def _on_redirect(response: requests.Response, **_: Any) -> None:
    if response.is_redirect:
        response.close()  # requests would read its body into memory, however long.
        target = urljoin(response.url, response.headers["Location"])
        if urlsplit(response.url).scheme == "https" and urlsplit(target).scheme != "https":
            raise DownloadError(f"redirects to an address without encryption. Instead, {_BY_HAND}.")


def _check(response: requests.Response) -> None:
    if response.status_code != 200:
        raise DownloadError(f"answered with status {response.status_code}. Check the address, or {_BY_HAND}.")
    if "html" in response.headers.get("Content-Type", "").lower():
        raise DownloadError(f"is a web page, perhaps to sign in. Give the file's own address, or {_BY_HAND}.")


def _file_name(url: str, response: requests.Response) -> str:
    header = Message()
    header["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    offered = (header.get_filename() or "", *(unquote(urlsplit(each).path) for each in (url, response.url)))
    paths = [PureWindowsPath(name) for name in offered if name]
    path = next((path for path in paths if path.suffix), PureWindowsPath(offered[1]))
    return safe_name(path.stem) + (f".{safe_name(path.suffix)}" if path.suffix else "")


def _copy(response: requests.Response, file: BinaryIO) -> None:
    size, stated, started = 0, response.raw.length_remaining or 0, time.monotonic()
    while max(size, stated) <= MAX_BYTES:
        if not (chunk := response.raw.read1(1 << 20, decode_content=True)):
            return
        size += file.write(chunk)
        if time.monotonic() - started > TIMEOUT_SECONDS + size / MIN_BYTES_PER_SECOND:
            raise DownloadError(f"sends under {MIN_BYTES_PER_SECOND:,} bytes a second. Instead, {_BY_HAND}.")
    raise DownloadError(f"is over the limit of {MAX_BYTES / 2**30:g} GiB. Instead, {_BY_HAND}.")


def _keep(draft: Path, folder: Path) -> Path:
    """Other content under a name that is taken gets a name of its own."""
    target, content = folder / draft.name, _sha256(draft)
    if target.exists() and _sha256(target) != content:
        target = target.with_stem(f"{target.stem}-{content[:12]}")
    if not target.exists():
        draft.replace(target)
    return target


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
