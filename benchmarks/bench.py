"""Where a benchmark works, and how it starts each contender."""

import json
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measuring import Cost, measure


@dataclass(frozen=True)
class Bench:
    scratch: Path
    repeats: int
    tools: Path
    rscript: str
    targets_rscript: str
    world_2026: Path | None = None

    def r_on_survey(self, file: Path) -> tuple[Cost, dict[str, float]]:
        """The cost of R's work alone, as it times itself without its start-up, and its totals."""
        out = self.scratch / "r-output"
        out.mkdir(exist_ok=True)
        text = measure(self.rscript, self.tools / "baseline.R", file, out, "rds", 0, 1).output
        totals = {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", text)}
        kilobytes = int(text.partition("VmHWM:")[2].split()[0])
        return Cost(totals["cpu"], totals["wall"], peak=kilobytes * 1024), totals

    def targets(self, *arguments: object) -> Cost:
        return measure(
            self.targets_rscript, self.tools / "baseline_targets.R", self.scratch / "r", *arguments
        )

    def corpus(self) -> Path:
        """The 2,070 surveys whose means PIP has published."""
        if not (root := self.scratch / "corpus").exists():
            measure(sys.executable, self.tools / "make_corpus.py", root)
        return root


def command_line(root: Path, *arguments: object) -> list[object]:
    return [sys.executable, "-m", "pip_assets", "--workspace", root, *arguments, "--json"]


def pip_assets(root: Path, *arguments: object) -> Cost:
    """The whole command, with start-up."""
    return measure(*command_line(root, *arguments))


def first_run(root: Path, *arguments: object) -> Cost:
    empty(root)
    return pip_assets(root, "run", *arguments)


def work_alone(root: Path, warm_up: Path) -> Cost:
    """A first run as it times itself, once its libraries are loaded. R's figure is taken likewise."""
    empty(root)
    empty(warm_up)
    return Cost(**json.loads(measure(sys.executable, "-m", "benchmarks.warm_run", warm_up, root).output))


def empty(root: Path) -> None:
    for folder in (root / "store", root / ".pip-assets"):
        shutil.rmtree(folder, ignore_errors=True)


def built(cost: Cost) -> dict[str, int]:
    """By stage, for the stages in which a run built anything."""
    result = json.loads(cost.output)
    counts = {stage: ended["counts"]["succeeded"] for stage, ended in result["stages"].items()}
    return {stage: count for stage, count in counts.items() if count}


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise SystemExit(f"The benchmark is void: {complaint}.")
