"""What our own Parquet encoder saves over pyarrow's writer. It is worth keeping at a tenth of a run."""

import shutil
import sys

import pyarrow.parquet as pq

from benchmarks import surveys
from benchmarks.bench import Bench, built, empty, require
from benchmarks.figures import heading, line, ratios, times
from benchmarks.measuring import measure

_SURVEYS = 8


def parquet_encoder(bench: Bench) -> None:
    heading(f"The whole command on {_SURVEYS} surveys of 1,000,000 rows, with each Parquet writer")
    surveys.workspace(root := bench.scratch / "encoder", _SURVEYS, 1_000_000)
    costs, hashes, sizes = {"ours": [], "pyarrow": []}, {}, {}
    for _ in range(bench.repeats):
        for writer, turns in costs.items():
            empty(root)
            # Without worker processes, which would not have the other writer.
            words = ("--workspace", root, "run", "--workers", 0, "--json")
            turns.append(measure(sys.executable, "-m", "benchmarks.with_writer", writer, *words))
            require(built(turns[-1])["deflate"] == _SURVEYS, "a survey was not built")
            inventory = pq.read_table(root / "store/inventories/pip_inventory.parquet")
            hashes[writer] = inventory.select(["content_hash_data", "content_hash_deflated"])
            sizes[writer] = sum(path.stat().st_size for path in root.glob("store/artifacts/**/*.parquet"))
    require(hashes["ours"] == hashes["pyarrow"], "the writers were given different tables")
    times("With our encoder", costs["ours"])
    times("With pyarrow's writer", costs["pyarrow"])
    ratios("Ours over pyarrow's", costs["ours"], costs["pyarrow"])
    line("Parquet bytes, ours over pyarrow's", f"{sizes['ours'] / sizes['pyarrow']:.2f}")
    shutil.rmtree(root)
