"""Opens new files to a team, and keeps a copy of records from being more readable than its original."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# The usual mark of a team's folder: its group may write, and new files are given that group.
_TEAM = stat.S_ISGID | stat.S_IWGRP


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


def limit_access(copy: Path, originals: Iterable[Path]) -> None:
    """Closes a file to the group and to others, unless they can read each of these files or folders.

    It sees permission bits only. On Windows, the access list of the copy's folder decides.
    """
    own, closed = copy.stat(), 0
    on_the_way = {path for original in map(Path.resolve, originals) for path in (original, *original.parents)}
    for path in on_the_way - set(copy.resolve().parents):  # A folder above both protects both.
        status = path.stat()
        group, others = (stat.S_IXGRP, stat.S_IXOTH) if path.is_dir() else (stat.S_IRGRP, stat.S_IROTH)
        if os.name != "nt" and not status.st_mode & others:
            is_for_our_group = status.st_mode & group and status.st_gid == own.st_gid
            closed |= stat.S_IRWXO if is_for_our_group else stat.S_IRWXO | stat.S_IRWXG
    if own.st_mode & closed:
        copy.chmod(stat.S_IMODE(own.st_mode) & ~closed)
