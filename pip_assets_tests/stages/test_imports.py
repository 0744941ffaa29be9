"""A stage's code version covers what it imports, so a stray import would rebuild surveys for nothing."""

import subprocess
import sys
from itertools import combinations

STAGES = ("stages.clean", "stages.metadata", "stages.deflate", "quality.validation.validate")


def imported_by(*modules):
    code = f"import sys, {', '.join(f'pip_assets.{module}' for module in modules)}; print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_the_stages_share_only_the_reading_of_numbers():
    rules = ("pip_assets.stages.", "pip_assets.quality.")
    graphs = {stage: {name for name in imported_by(stage) if name.startswith(rules)} for stage in STAGES}
    common = {pair: both for pair in combinations(STAGES, 2) if (both := graphs[pair[0]] & graphs[pair[1]])}
    assert common == {("stages.clean", "quality.validation.validate"): {"pip_assets.stages.numbers"}}


def test_what_planning_needs_loads_no_array_library():
    loaded = imported_by(
        "stages.metadata", "stages.deflators", "stages.framework_fields", "stages.recode_spec"
    )
    assert not loaded & {"numpy", "pyarrow", "pandas"}
