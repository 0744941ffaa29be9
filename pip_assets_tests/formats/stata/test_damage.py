import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from pip_assets_tests.formats.stata.dta_bytes import survey

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")


def saved(folder, contents):
    for index, content in enumerate(contents):
        (folder / f"{index}.dta").write_bytes(content)
    return sorted(folder.glob("*.dta"))


def read_under_cap(paths, mutations=0):
    result = subprocess.run(
        [sys.executable, "-m", "pip_assets_tests.formats.stata.damage", str(mutations), *paths],
        cwd=Path(__file__).parents[3],
        # Each thread reserves address space, which the cap counts.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr[-2000:]
    return json.loads(result.stdout)


def overwritten(data, marker, skip, patch):
    start = data.index(marker) + len(marker) + skip
    return data[:start] + patch + data[start + len(patch) :]


def test_a_header_that_claims_too_much_is_refused_within_a_second(tmp_path):
    huge = struct.pack("<I", 2**31 - 1)
    contents = [
        *(survey(release, order, claimed_rows=2**31 - 1) for release in (114, 117, 118) for order in "<>"),
        survey(119, claimed_rows=2**63),
        overwritten(survey(119), b"<K>", 0, huge),
        overwritten(survey(118), b"<K>", 0, b"\xff\x7f"),
        overwritten(survey(114), b"r", 3, b"\xff\x7f"),
        overwritten(survey(), b"<lbl>", 0, huge),
        overwritten(survey(), b"GSO", 13, huge),
        overwritten(survey(), b"<map>", 9 * 8, b"\xff" * 8),
    ]
    report = read_under_cap(saved(tmp_path, contents))
    assert report["counts"] == {"refused": len(contents)}
    assert report["slowest"] < 1


def test_fuzzing_generated_files_finds_only_clean_errors(tmp_path):
    contents = [survey(release, order) for release in (113, 115, 117, 118, 119) for order in "<>"]
    counts = read_under_cap(saved(tmp_path, contents), mutations=400)["counts"]
    assert counts["refused"] > 500 and counts["read"] > 500


def test_fuzzing_real_files_finds_only_clean_errors(shared):
    counts = read_under_cap(sorted((shared / "data/stata").glob("*.dta")), mutations=150)["counts"]
    assert counts["refused"] > 500 and counts["read"] > 500
