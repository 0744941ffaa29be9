"""Recognises the files that a file browser or an open spreadsheet leaves in a folder."""

import re

_NAMES = re.compile(r"~\$.*|\.~lock\..*#|\._.*|\.DS_Store|(eh)?thumbs\.db|desktop\.ini", re.IGNORECASE)


def is_desktop_file(name: str) -> bool:
    return _NAMES.fullmatch(name) is not None
