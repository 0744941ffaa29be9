"""PIP's API at a new line, beside `totals` at one, and under twenty clients."""

import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import requests

from benchmarks.bench import Bench, pip_assets, require
from benchmarks.figures import heading, line, ratios, times
from benchmarks.measuring import Cost, measure

CLIENTS, SECONDS = 20, 60
_STRETCHES = 4
_SMALL_REQUESTS = 20  # One takes less than a tick of the CPU clock.
# The first call loads the libraries. Each call reads the store again.
_TOTALS = """
import json, sys, time
from pip_assets import Workspace
from pip_assets.engine.execution.garbage_collection import collect_garbage_rarely
collect_garbage_rarely()
Workspace(sys.argv[1]).totals(lines=3.3)
cpu, wall = time.process_time(), time.perf_counter()
Workspace(sys.argv[1]).totals(lines=float(sys.argv[2]))
print(json.dumps({"cpu": time.process_time() - cpu, "wall": time.perf_counter() - wall}))
"""


def serving(bench: Bench) -> None:
    heading("PIP's API, on the release of March 2026")
    if (root := bench.world_2026) is None:
        measure(sys.executable, bench.tools / "make_world_2026.py", root := bench.scratch / "world-2026")
    if not any(root.glob("releases/*/public")):
        pip_assets(root, "run")
        pip_assets(root, "release", "freeze")
    with _served(root / "releases") as (server, address):

        def cost(query: str, count: int = 1) -> Cost:
            """The server's CPU time, and the wall time until the client has the whole reply."""
            cpu, wall = sum(server.cpu_times()[:2]), time.perf_counter()
            replies = [requests.get(f"{address}pip?fill_gaps=true&{query}") for _ in range(count)]
            cpu, wall = sum(server.cpu_times()[:2]) - cpu, time.perf_counter() - wall
            require(all(reply.ok for reply in replies), f"{query} was refused")
            return Cost(cpu / count, wall / count, output=replies[0].text)

        times("First request at a new line", [cost("povline=3.3")])
        surveyed = [row["country_code"] for row in requests.get(f"{address}pip").json()]
        country = max(set(surveyed), key=surveyed.count)
        totals, everyone, one = [], [], []
        for turn in range(bench.repeats):
            amount = round(3.5 + turn / 100, 2)
            totals.append(
                Cost(
                    **json.loads(measure(sys.executable, "-W", "ignore", "-c", _TOTALS, root, amount).output)
                )
            )
            everyone.append(cost(f"povline={amount}"))
            one.append(cost(f"povline={amount}&country={country}", _SMALL_REQUESTS))
        rows = json.loads(everyone[-1].output)
        require(len({row["country_code"] for row in rows}) == 218, "some economies are missing")
        require(all(row["headcount"] is not None for row in rows), "some rates are blank")
        times("Totals at a new line, without start-up", totals)
        times(f"Every country and year, {len(rows):,} rows of JSON", everyone)
        times(f"{country}, which has most surveys, times 20", _times_20(one))
        ratios("Every country over totals", everyone, totals)
        ratios("One country times 20, over totals", _times_20(one), totals)
        ratios("One country times 20, over every country", _times_20(one), everyone)
        _crowd(server, address, sorted(set(surveyed)))


def _times_20(costs: list[Cost]) -> list[Cost]:
    return [Cost(20 * each.cpu, 20 * each.wall) for each in costs]


@contextmanager
def _served(folder: Path) -> Iterator[tuple[psutil.Process, str]]:
    command = [sys.executable, "-m", "pip_assets", "serve", str(folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http\S+/", process.stdout.readline())
            require(bool(address), "the server did not start")
            yield psutil.Process(process.pid), address[0]
        finally:
            process.terminate()


def _crowd(server: psutil.Process, address: str, countries: list[str]) -> None:
    """Each client asks without a pause, always at a new line, and one time in five for the world."""
    end = time.monotonic() + SECONDS

    def client(seed: int) -> list[bool]:
        draw, answered = random.Random(seed), []
        with requests.Session() as session:
            while time.monotonic() < end:
                own = [f"pip?country={draw.choice(countries)}&fill_gaps={flag}" for flag in ("true", "false")]
                [query] = draw.choices([*own, "pip?fill_gaps=true", "pip-grp?group_by=wb"], [4, 4, 1, 1])
                format = draw.choice(["json", "csv", "rds", "arrow"])
                try:
                    url = f"{address}{query}&povline={draw.uniform(1, 30):.3f}&format={format}"
                    answered.append(session.get(url, timeout=SECONDS).status_code == 200)
                except requests.RequestException:
                    answered.append(False)
        return answered

    peaks = [0] * _STRETCHES
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = pool.map(client, range(CLIENTS))
        while (left := end - time.monotonic()) > 0:
            at = -1 - int(left / SECONDS * _STRETCHES)
            peaks[at] = max(peaks[at], server.memory_info().rss)
            time.sleep(0.1)
        answered = [each for own in clients for each in own]
    line(f"{CLIENTS} clients for {SECONDS} s", f"{len(answered):,} requests, {answered.count(False)} errors")
    line(
        f"Most memory in each {SECONDS // _STRETCHES} s",
        ", ".join(f"{peak / 1e6:,.0f}" for peak in peaks) + " MB",
    )
