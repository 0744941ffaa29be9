"""Damaged files read under a 1 GB cap. It runs as a process of its own, so that a crash fails one test."""

import json
import random
import resource
import sys
import time
from collections import Counter
from pathlib import Path

resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

import pyreadstat  # noqa: E402, F401 - its import is not to be timed

from pip_assets.model.errors import CorruptFileError  # noqa: E402
from pip_assets_tests.formats.stata.dta_bytes import READERS  # noqa: E402
from pip_assets_tests.support.stata import read_stata  # noqa: E402

EXTREMES = (b"\xff\xff\xff\x7f", b"\x7f\xff\xff\xff", b"\xff" * 8, bytes(4), b"\x80", b"\xff\x7f")


def mutated(data, generator):
    content = bytearray(data)
    # Most of a small file is padding, where damage shows nothing.
    used = [index for index, byte in enumerate(data) if byte]
    for _ in range(generator.choice([1, 1, 2, 4])):
        start = generator.choice(used) + generator.choice([0, 0, 1, 3])
        patch = generator.choice([generator.randbytes(1), generator.choice(EXTREMES)])
        replaced = len(patch) if generator.random() < 0.9 else generator.randrange(20)
        content[start : start + replaced] = patch
    return bytes(content)


def outcome(data, reader):
    """The table or None, and the CPU seconds that it took."""
    start = time.process_time()
    try:
        table = read_stata(data, "damaged.dta", reader=reader)
        table.validate(full=True)
    except CorruptFileError as error:
        message = str(error)
        assert message.startswith("damaged.dta: ") and "SECRET" not in message, message
        table = None
    return table, time.process_time() - start


def main(mutations, *paths):
    """With no mutations, each file is read as it is."""
    counts, slowest = Counter(), 0.0
    for path in map(Path, paths):
        original = path.read_bytes()
        for seed in range(int(mutations) or 1):
            print(path.name, seed, file=sys.stderr, flush=True)
            data = mutated(original, random.Random(seed)) if int(mutations) else original
            (tuned, first), (other, second) = (outcome(data, reader) for reader in READERS)
            assert tuned is None or other is None or tuned == other, "the readers disagree"
            counts[["refused", "read by one", "read"][(tuned is not None) + (other is not None)]] += 1
            slowest = max(slowest, first, second)
    print(json.dumps({"counts": counts, "slowest": slowest}))


if __name__ == "__main__":
    main(*sys.argv[1:])
