"""Estimates with standard errors beside the plain ones, on a million rows."""

import json

from benchmarks import surveys
from benchmarks.bench import Bench, pip_assets, require
from benchmarks.figures import heading, ratios, times

_LINE = ("estimates", "--line", 4.2)  # One that is not stored, so that both read the records.


def standard_errors(bench: Bench) -> None:
    heading("Standard errors on 1M rows, with 5,000 sampling units in 50 strata")
    surveys.workspace(root := bench.scratch / "design", 1, 1_000_000, with_design=True)
    pip_assets(root, "run")
    plain, with_errors = [], []
    for _ in range(bench.repeats):
        plain.append(pip_assets(root, *_LINE))
        with_errors.append(pip_assets(root, *_LINE, "--se"))
        design = json.loads(with_errors[-1].output)[0]["design"]
        require(design == "5,000 sampling units in 50 strata.", f"the design was: {design}")
    times("Plain estimates", plain)
    times("With standard errors", with_errors)
    ratios("With errors over plain", with_errors, plain)
