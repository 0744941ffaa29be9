"""Opens new files to a team, and keeps a copy of records from being more readable than its original."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# The usual mark of a team's folder: its group may write, and new files are given that group.
_TEAM = stat.S_ISGID | stat.S_IWGRP
_ALL_BUT_OWNER = stat.S_IRWXG | stat.S_IRWXO


def share_with_team(new: Path) -> None:
    """In a team's folder, gives a new file or folder the group's rights there, whatever the umask.

    Others gain nothing. On Windows a new file inherits its folder's access list by itself.
    """
    if os.name == "nt":
        return
    with suppress(OSError):  # Some shares fix every mode. A colleague who is refused is told why.
        if (folder := new.parent.stat().st_mode) & _TEAM == _TEAM:
            mode = stat.S_IMODE(new.stat().st_mode)
            new.chmod(mode | (mode & stat.S_IRWXU) >> 3 & folder)


def limit_access(copy: Path, originals: Iterable[Path], *, spare_group: bool = False) -> None:
    """Closes a file or folder to the group and to others, unless they can read each of the originals.

    It sees permission bits only. On Windows, the access list of the copy's folder decides.
    """
    if os.name == "nt" or not (resolved := set(map(Path.resolve, originals))):
        return
    own, closed = copy.stat(), 0
    # A folder above both protects both.
    above = {folder for original in resolved for folder in original.parents} - set(copy.resolve().parents)
    for path in resolved | above:
        with suppress(FileNotFoundError, PermissionError):  # Nothing is copied from what we cannot reach.
            status = path.stat()
            is_folder = stat.S_ISDIR(status.st_mode)
            group, others = (stat.S_IXGRP, stat.S_IXOTH) if is_folder else (stat.S_IRGRP, stat.S_IROTH)
            if not status.st_mode & others:
                is_for_our_group = spare_group or (status.st_mode & group and status.st_gid == own.st_gid)
                closed |= stat.S_IRWXO if is_for_our_group else _ALL_BUT_OWNER
    if own.st_mode & closed:
        copy.chmod(stat.S_IMODE(own.st_mode) & ~closed)


def make_private(path: Path) -> None:
    if os.name != "nt":
        with suppress(OSError):  # Some shares fix every mode.
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_ALL_BUT_OWNER)
