"""Reads the address that a release is published to, and refuses one that would not reach its place."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from pip_assets.model.errors import UsageError

# Object stores, with the package that reaches each. They replace latest.txt in one step, as a folder can.
DRIVERS = {"s3": "s3fs", "s3a": "s3fs", "gs": "gcsfs", "gcs": "gcsfs"}
DRIVERS |= dict.fromkeys(("az", "abfs", "abfss"), "adlfs")

_AZURE_CONTAINER = re.compile(r"^[a-z0-9$-]+@(?=[a-z0-9]+\.(dfs|blob)\.core\.windows\.net(/|$))")
_CREDENTIALS_WITHOUT_SCHEME = re.compile(r"^[^/\\]*:[^/\\].*@|^[^/\\]*@.*://|://.*@")
_ON_WINDOWS_ONLY = re.compile(r"[/\\]{2}[^/\\]|/?[A-Za-z]:([/\\]|$)")  # A share, or a drive.
_FORM = "The URL should be a folder, or have the form s3://BUCKET/FOLDER."


def place_of(url: str) -> Path | str:
    """A folder, or a bucket's URL. No error repeats the URL, since it may hold credentials."""
    parts = re.fullmatch(r"([A-Za-z][A-Za-z0-9+.-]+)://(.*)", url := url.strip(), re.DOTALL)
    scheme, rest = (parts[1].lower(), parts[2]) if parts else ("", url)
    if _has_credentials(scheme, rest):
        raise UsageError(
            "The URL holds credentials, or an @, ? or # that could be part of them. Give it without; "
            "credentials come from the environment.",
            "credentials_in_url",
        )
    if "::" in rest or not rest.strip("/") or (not scheme and re.match(r"[^/\\]{2,}:", rest)):
        raise UsageError(_FORM)
    if scheme in ("", "file"):
        return _folder(_path_in_file_url(rest) if scheme else rest)
    if scheme not in DRIVERS:
        raise UsageError(
            f"A release cannot be published to {scheme}://. Give a folder, or a bucket as s3://, gs:// or "
            "abfss://. For another place, publish to a folder and copy that, with latest.txt last.",
            "unsupported_url",
        )
    if rest.startswith("/"):
        raise UsageError(_FORM)
    if escape := re.search("%[0-9A-Fa-f]{2}", rest):
        raise UsageError(
            f"A bucket would take {escape[0]} as three characters of a name. Write the character that it "
            "stands for, and put the URL in quotation marks.",
            "unsupported_url",
        )
    return f"{scheme}://{rest}"


def _has_credentials(scheme: str, rest: str) -> bool:
    if not scheme:
        return bool(_CREDENTIALS_WITHOUT_SCHEME.search(rest))
    if DRIVERS.get(scheme) == "adlfs":
        rest = _AZURE_CONTAINER.sub("", rest)
    return bool(re.search(r"^[^/]*@|^[^/]+:[^/\\].*@|[?#]" if scheme == "file" else "[@?#]", rest))


def _path_in_file_url(rest: str) -> str:
    path = unquote(re.sub("^localhost(?=/)", "", rest, flags=re.IGNORECASE))
    if drive := re.match(r"/?([A-Za-z]:.*)", path, re.DOTALL):
        return drive[1]
    return path if path.startswith("/") else f"//{path}"


def _folder(path: str) -> Path:
    if "\0" in path:
        raise UsageError(_FORM)
    if os.name != "nt" and _ON_WINDOWS_ONLY.match(path):
        raise UsageError(
            "The URL names a server's share or a drive, which only Windows reaches that way. Mount it, and "
            "give the folder's path here, such as /mnt/share/pip.",
            "unsupported_url",
        )
    return Path(path).expanduser().absolute()
