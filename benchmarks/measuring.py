"""What a command costs, with all the processes that it starts. It needs Linux."""

import hashlib
import resource
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    peak: int = 0  # Bytes resident in the command's own process.
    worker_peak: int = 0  # In the largest of its children.
    output: str = ""


def measure(*command: object) -> Cost:
    peaks: dict[int, int] = {}
    ended = threading.Event()
    cpu, wall = _children_cpu(), time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        sampler = threading.Thread(target=_sample, args=(psutil.Process(process.pid), peaks, ended))
        sampler.start()
        output = process.communicate()[0]
    cpu, wall = _children_cpu() - cpu, time.perf_counter() - wall
    ended.set()
    sampler.join()
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} ended with {process.returncode}.\n{output[:2000]}")
    return Cost(cpu, wall, peaks.pop(process.pid, 0), max(peaks.values(), default=0), output)


def reading_and_hashing(files: list[Path]) -> Cost:
    """The floor: no pipeline that checks its inputs can take less."""
    cpu, wall = time.process_time(), time.perf_counter()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, "sha256")
    return Cost(time.process_time() - cpu, time.perf_counter() - wall)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _sample(process: psutil.Process, peaks: dict[int, int], ended: threading.Event) -> None:
    """The kernel keeps each process's high-water mark, so a peak between two samples is not missed."""
    while not ended.wait(_SAMPLE_SECONDS):
        with suppress(psutil.Error, OSError, IndexError):
            for member in (process, *process.children()):
                status = Path(f"/proc/{member.pid}/status").read_text(encoding="utf-8")
                peaks[member.pid] = int(status.partition("VmHWM:")[2].split()[0]) * 1024
