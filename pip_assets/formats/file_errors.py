"""Says why the system refused a file operation, in words that tell what to change."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pip_assets.model.errors import StoreError

WINDOWS_PATH_LIMIT = 259
_ACCESS_DENIED, _SHARING_VIOLATIONS = 5, (32, 33)


def is_in_use(error: OSError) -> bool:
    """Whether another program may be holding the file."""
    if sys.platform == "win32" and isinstance(error, PermissionError):
        # Replacing an open file, or renaming its folder, is reported as a lack of access.
        return _windows_code(error) in _SHARING_VIOLATIONS or bool(
            error.winerror == _ACCESS_DENIED and error.filename2
        )
    return error.errno in (errno.EBUSY, errno.ETXTBSY)  # How Linux passes on a Windows share's refusal.


def why(error: OSError) -> str:
    """The cause, as part of a sentence."""
    said = (error.strerror or str(error)).rstrip(".")
    paths = [
        Path(name).absolute() for name in (error.filename, error.filename2) if isinstance(name, str | Path)
    ]
    if is_in_use(error):
        doubt = ", or is read-only" if getattr(error, "winerror", None) == _ACCESS_DENIED else ""
        return f"it is open in another program{doubt}"
    if sys.platform == "win32":
        if (longest := max((len(str(path)) for path in paths), default=0)) > WINDOWS_PATH_LIMIT:
            return f"{said}: the path has {longest} characters, and Windows allows {WINDOWS_PATH_LIMIT}"
        if isinstance(error, PermissionError) and paths and not os.path.isdir(paths[-1]):  # noqa: PTH112
            return f"{said}: you need the Modify permission in {paths[-1].parent}"
    elif isinstance(error, PermissionError):
        for path in paths:
            if missing := _missing_permission(path, is_renamed=len(paths) == 2):
                return f"{said}: {missing}"
    return said


@contextmanager
def as_file_error() -> Iterator[None]:
    """Explains a refusal that nothing nearer has. Even asking whether a file exists can be refused."""
    try:
        yield
    except OSError as error:
        if not error.filename or not (isinstance(error, PermissionError) or is_in_use(error)):
            raise
        cure = "Close it" if is_in_use(error) else "Ask its owner for that permission"
        raise StoreError(
            f"{error.filename} cannot be used ({why(error)}). {cure}, then try again."
        ) from error


if sys.platform == "win32":

    def _windows_code(error: PermissionError) -> int | None:
        """open() reports a sharing violation as a plain lack of access; CreateFile tells them apart."""
        if error.winerror or not error.filename:
            return error.winerror
        import _winapi

        share_read_and_write = 3
        try:
            handle = _winapi.CreateFile(
                str(error.filename),
                _winapi.GENERIC_READ,
                share_read_and_write,
                0,
                _winapi.OPEN_EXISTING,
                0,
                0,
            )
        except OSError as precise:
            return precise.winerror
        _winapi.CloseHandle(handle)
        return _SHARING_VIOLATIONS[0]  # Its holder let go a moment ago, or keeps out only writers.

else:

    def _missing_permission(path: Path, is_renamed: bool) -> str | None:
        """The first that this user lacks on the way to the file."""
        needs = [(folder, os.X_OK, "open") for folder in reversed(path.parents)]
        if os.path.lexists(path) and not is_renamed:
            needs += [(path, os.R_OK, "read"), (path, os.W_OK, "write to")]
        needs.append((path.parent, os.W_OK, "write to"))
        for place, access, verb in needs:
            if os.path.exists(place) and not os.access(place, access):  # noqa: PTH110  It never raises.
                return f"you may not {verb} {place}, which has {_ownership(place)}"
        return None

    def _ownership(path: Path) -> str:
        status = path.stat()
        try:
            owner, group = path.owner(), path.group()
        except KeyError:  # This machine has no name for them.
            owner, group = str(status.st_uid), str(status.st_gid)
        return f"owner {owner}, group {group} and mode {stat.filemode(status.st_mode)[1:]}"
