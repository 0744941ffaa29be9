"""The bytes and file operations that would cross the link to a share, and the time that they would take."""

import re
import shutil
from collections import Counter
from pathlib import Path

from benchmarks import surveys
from benchmarks.bench import Bench, pip_assets, require
from benchmarks.figures import heading, line
from benchmarks.file_operations import traced
from benchmarks.rebuilding import edit_cpi

BITS_PER_SECOND, SECONDS_PER_OPERATION = 1e9, 0.002
_SURVEYS = 4
_MOVES = "read,pread64,readv,preadv,write,pwrite64,writev,pwritev,sendfile,copy_file_range,mmap"
_PLACES = {"surveys": "source", "auxiliary": "source", "store": "store", "releases": "releases"}


def link(bench: Bench) -> None:
    heading(f"A share with {_SURVEYS} surveys of 1,000,000 rows, at 1 Gbit/s and 2 ms an operation")
    files = surveys.workspace(root := bench.scratch / "link", _SURVEYS, 1_000_000)
    delivered = sum(file.stat().st_size for file in files)
    line("Delivered", f"{delivered / 1e6:,.0f} MB")
    moved = _count("First run", root, delivered, "run")
    require(moved["source"] >= delivered, "strace did not see the deliveries being read")
    edit_cpi(root)
    _count("A revision of one survey's CPI", root, delivered, "run")
    _count("Release check", root, delivered, "release", "check")
    _count("Release freeze", root, delivered, "release", "freeze")
    pip_assets(root, "release", "test")
    shutil.rmtree(root)


def _count(what: str, root: Path, delivered: int, *arguments: object) -> Counter[str]:
    calls = traced(root, *arguments, calls=f"%file,getdents64,fsync,{_MOVES}")
    require(calls is not None, "strace is not installed")
    moved, operations = Counter[str](), Counter[str]()
    folders = re.compile(rf"{re.escape(str(root))}/({'|'.join(_PLACES)})")
    for call in calls or ():
        places = [_PLACES[name] for name in folders.findall(call)]
        if (name := call.partition("(")[0]) not in _MOVES.split(","):
            operations[places[0]] += 1
            continue
        size = call.split(", ")[1] if name == "mmap" else call.rpartition("= ")[2].split()[0]
        for place in places:  # A copy between two of them crosses the link twice.
            moved[place] += max(int(size), 0)
    seconds = 8 * moved.total() / BITS_PER_SECOND + operations.total() * SECONDS_PER_OPERATION
    line(what, f"{moved.total() / delivered:.2f} bytes per byte delivered, {seconds:.1f} s")
    for place in ("source", "store", "releases"):
        line(f"  {place}", f"{moved[place] / 1e6:,.1f} MB, {operations[place]:,} operations")
    return moved
