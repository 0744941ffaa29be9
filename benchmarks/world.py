"""The world at a new line, and after one GDP cell, beside a run that has nothing to do."""

import json
import re
import sys
from pathlib import Path

import pandas as pd

from benchmarks.bench import Bench, built, pip_assets, require
from benchmarks.figures import heading, line, ratios, times
from benchmarks.file_operations import traced
from benchmarks.measuring import measure
from benchmarks.rebuilding import first_run_of_targets, one_cpi_cell

_NEW_LINE = ("totals", "--line", 4.2)


def world(bench: Bench) -> None:
    heading("The world from 2,075 surveys, in 39 years")
    measure(sys.executable, bench.tools / "make_world.py", root := bench.scratch / "world")
    with (root / "pip-assets.yml").open("a", encoding="utf-8") as settings:
        settings.write("lineup: {method: pip-2022, years: 1981-2019}\n")
    times("First run", [pip_assets(root, "run")])
    rows = json.loads(pip_assets(root, "totals", "--years", 2019, "--line", 2.15).output)
    poor = next(row["poor"] for row in rows if row["group"] == "WLD")
    require(abs(poor - 648.1e6) < 0.1e6, f"the world has {poor:,} poor in 2019")
    line("Poor in 2019", f"{poor / 1e6:.2f} million")
    first_run_of_targets(bench)
    unchanged, new_line, gdp = [], [], []
    for _ in range(bench.repeats):
        pip_assets(root, "run")  # It decides once more what has just been built.
        unchanged.append(pip_assets(root, "run"))
        require(not built(unchanged[-1]), "we found work to do")
        new_line.append(pip_assets(root, *_NEW_LINE))
        years = {row["reporting_year"] for row in json.loads(new_line[-1].output)}
        require(len(years) == 39, f"the totals have {len(years)} years")
        _edit_gdp(root)
        gdp.append(pip_assets(root, "run"))
        require(built(gdp[-1]) == {"lineup": 1, "totals": 1}, f"we built {built(gdp[-1])}")
    times("Unchanged run", unchanged)
    times("Totals at a new line", new_line)
    times("One GDP cell", gdp)
    ratios("New line over unchanged run", new_line, unchanged)
    ratios("GDP cell over unchanged run", gdp, unchanged)
    _opened(root)
    one_cpi_cell(bench, root, ("metadata", "deflate", "estimates", "lineup", "totals"))


def _opened(root: Path) -> None:
    calls = traced(root, *_NEW_LINE)
    if calls is None:
        return line("Files opened for a new line", "not counted, since strace is not installed")
    opened = [call for call in calls if re.match(r'open.*\.(parquet|dta|zst)"', call)]
    require(bool(opened) and all("/artifacts/lineup/" in call for call in opened), "records were opened")
    return line("Files opened for a new line", f"{len(opened)} of distributions, and none of records")


def _edit_gdp(root: Path) -> None:
    """The last year of the first country that is lined up."""
    country = json.loads(pip_assets(root, "lineup", "--years", 2019).output)[0]["country_code"]
    path = root / "auxiliary" / "gdp.csv"
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    at = table.index[table.country_code == country][0]
    table.loc[at, "2019"] = str(float(table["2019"][at]) * 1.01)
    table.to_csv(path, index=False)
