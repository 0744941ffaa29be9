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


def traced(root: Path, *arguments: object, calls: str = "%file,getdents64,fsync") -> list[str] | None:
    """A command's calls on the folders that would be on a share. None without strace."""
    if not shutil.which("strace"):
        return None
    with tempfile.TemporaryDirectory() as logs:
        # With a log for each thread, no call is split over two lines.
        tracing = ("strace", "-ff", "-y", "-s", 0, "-o", f"{logs}/log", "-e", f"trace={calls}")
        measure(*tracing, *command_line(root, *arguments))
        shared = re.compile(rf"{re.escape(str(root))}/(store|surveys|auxiliary|releases)")
        lines = (text for log in Path(logs).iterdir() for text in log.read_text("utf-8").splitlines())
        return list(filter(shared.search, lines))


def count_file_operations(what: str, root: Path, opens_no_survey: bool) -> None:
    if (calls := traced(root, "run")) is None:
        return line(f"File operations in {what}", "not counted, since strace is not installed")
    kinds = Counter(
        next((k for word, k in _KINDS.items() if word in c.partition("(")[0]), "name") for c in calls
    )
    if opens_no_survey:
        require(not any(re.match(r'open.*\.dta(\.zst)?"', c) for c in calls), f"{what} opened a survey file")
    detail = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    return line(f"File operations in {what}", f" {len(calls):,}: {detail}")
