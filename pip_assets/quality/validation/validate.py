"""The validate stage: one finding for each check that applies to a file."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from pandera.api.checks import Check

from pip_assets.model.findings import Finding, Severity
from pip_assets.model.ids import SurveyId
from pip_assets.quality.validation.checks import CHECKS
from pip_assets.quality.validation.rules import MODULE_RULES, ONE_MISSING_ALLOWED, OTHER_RULES
from pip_assets.stages.numbers import plain


class _Planned(NamedTuple):
    check: str
    key: str | None
    columns: tuple[str, ...]  # What it reads. Empty when a required column is absent.
    severity: Severity


def validation_columns(names: Sequence[str], module: str) -> list[str]:
    """The columns to read."""
    needed = {column for planned in _plan(tuple(sorted(names)), module) for column in planned.columns}
    return [name for name in names if name in needed]


def validate(table: pa.Table, survey: SurveyId, max_missing_share: float = 0.10) -> list[Finding]:
    """A survey is invalid when any finding is an error."""
    plan = _plan(tuple(sorted(table.column_names)), survey.module)
    names = validation_columns(table.column_names, survey.module)
    # Arrow-backed, so that pandera sees the file's own buffers and storage types.
    frame = pd.DataFrame(
        {name: pd.arrays.ArrowExtensionArray(plain(table[name])) for name in names}, copy=False
    )
    may_miss = max(round(max_missing_share * table.num_rows), int(survey.module in ONE_MISSING_ALLOWED))
    percent = f"{max_missing_share * 100:g}"
    return [
        _run(planned, frame, may_miss if planned.check == "threshold" else 0, percent) for planned in plan
    ]


@lru_cache(maxsize=256)
def _plan(names: tuple[str, ...], module: str) -> tuple[_Planned, ...]:
    plan: dict[tuple[str, str | None], _Planned] = {}
    for rule in MODULE_RULES.get(module, OTHER_RULES):
        if rule.beside is not None and rule.beside not in names:
            continue
        for pattern in rule.columns:
            matches = tuple(name for name in names if fnmatchcase(name, pattern) and name not in rule.never)
            targets: dict[str | None, tuple[str, ...]]
            if rule.check in ("available", "non_empty"):
                targets = {pattern.rstrip("*") or None: matches[:1]}
            elif rule.check == "unique":
                targets = {f"{rule.beside}, {name}": (str(rule.beside), name) for name in matches}
            else:
                targets = {name: (name,) for name in matches}
            for key, columns in targets.items():
                plan.setdefault((rule.check, key), _Planned(rule.check, key, columns, rule.severity))
    return tuple(plan.values())


def _run(planned: _Planned, frame: pd.DataFrame, allowed: int, percent: str) -> Finding:
    kind = CHECKS[planned.check]
    count: int | None = None

    def passes(data: pd.DataFrame) -> bool:
        nonlocal count
        if planned.check == "available":
            return bool(planned.columns)
        if planned.check == "non_empty":
            return not data.empty
        columns = [plain(pa.array(data[name].array)) for name in planned.columns]
        if kind.holds is not None:
            return kind.holds(*columns)
        assert kind.count is not None
        count = kind.count(*columns)
        return count <= allowed

    # One boolean for the whole file, so pandera keeps no failing record. The check is called directly:
    # a schema would turn a crash into a failed check, and an environment variable can switch it off.
    passed = bool(Check(passes, name=planned.check)(frame).check_passed)
    words = {"column": planned.key, "allowed": allowed, "percent": percent}
    return Finding(
        severity="success" if passed else planned.severity,
        code=planned.check,
        message="" if passed else kind.message.format(rows=f"{count or 0:,} of {len(frame):,} rows", **words),
        description=kind.description.format(**words),
        count=count,
        key=planned.key,
    )
