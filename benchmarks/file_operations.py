"""Counts the system calls that would each be a round trip to a share."""

import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.bench import command_line, require
from benchmarks.figures import line
from benchmarks.measuring import measure

_KINDS = {"open": "open", "stat": "stat", "getdents": "list", "fsync": "flush"}


def traced(root: Path, *arguments: object) -> list[str] | None:
    """A command's calls on the store, the surveys and the auxiliary tables. None without strace."""
    if not shutil.which("strace"):
        return None
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as log:
        tracing = ("strace", "-f", "-y", "-o", log.name, "-e", "trace=%file,getdents64,fsync")
        measure(*tracing, *command_line(root, *arguments))
        shared = re.compile(rf"{re.escape(str(root))}/(store|surveys|auxiliary)")
        return [text.split(maxsplit=1)[1] for text in log if shared.search(text)]


def count_file_operations(what: str, root: Path, opens_no_survey: bool) -> None:
    if (calls := traced(root, "run")) is None:
        return line(f"File operations in {what}", "not counted, since strace is not installed")
    kinds = Counter(
        next((k for word, k in _KINDS.items() if word in c.partition("(")[0]), "name") for c in calls
    )
    if opens_no_survey:
        require(not any(c.startswith("open") and '.dta"' in c for c in calls), f"{what} opened a survey file")
    detail = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    return line(f"File operations in {what}", f" {len(calls):,}: {detail}")
