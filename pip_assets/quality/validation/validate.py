"""The validate stage: one finding for each check that applies to a file."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from pip_assets.model.arrays import Array
from pip_assets.model.columns import AnyTable
from pip_assets.model.findings import Finding, Severity
from pip_assets.model.ids import SurveyId
from pip_assets.quality.validation.checks import CHECKS, SPARE_MESSAGE
from pip_assets.quality.validation.rules import MODULE_RULES, ONE_MISSING_ALLOWED, USED_INSTEAD
from pip_assets.stages.numbers import compact, count_missing


class _Planned(NamedTuple):
    check: str
    key: str | None
    columns: tuple[str, ...]  # What it reads. Empty when a required column is absent.
    severity: Severity
    miscased: tuple[str, ...] = ()  # What would meet a requirement if it were in lower case.
    instead: tuple[str, ...] = ()  # What can be used in its place if it is empty.


_NON_EMPTY = _Planned("non_empty", None, (), "error")


def validation_columns(names: Sequence[str], module: str) -> list[str]:
    """The columns to read."""
    plan = _plan(tuple(sorted(names)), module)
    needed = {column for planned in plan for column in (*planned.columns, *planned.miscased)}
    return [name for name in names if name in needed]


def validate(table: AnyTable, survey: SurveyId, max_missing_share: float = 0.10) -> list[Finding]:
    """A survey is invalid when any finding is an error."""
    plan = _plan(tuple(sorted(table.column_names)), survey.module)
    # The only check of an unknown module. An empty file would pass every check of a known one.
    if not plan or not table.num_rows:
        plan = (_NON_EMPTY, *plan)
    read = lru_cache(maxsize=2)(lambda name: compact(table[name]))
    may_miss = max(round(max_missing_share * table.num_rows), int(survey.module in ONE_MISSING_ALLOWED))
    percent = f"{max_missing_share * 100:g}"
    return [
        _run(planned, table.num_rows, read, may_miss if planned.check == "threshold" else 0, percent)
        for planned in plan
    ]


@lru_cache(maxsize=256)
def _plan(names: tuple[str, ...], module: str) -> tuple[_Planned, ...]:
    plan: dict[tuple[str, str], _Planned] = {}
    for rule in MODULE_RULES.get(module, ()):
        if rule.beside is not None and rule.beside not in names:
            continue
        for pattern in rule.columns:
            meant = (name for name in names if not any(fnmatchcase(name, other) for other in rule.never))
            matches = tuple(name for name in meant if fnmatchcase(name, pattern))
            targets: dict[str, tuple[str, ...]]
            miscased: tuple[str, ...] = ()
            if rule.check == "available":
                targets = {pattern.rstrip("*"): matches[:1]}
                if not matches:
                    miscased = tuple(name for name in names if fnmatchcase(name.lower(), pattern))[:1]
            elif rule.check == "unique":
                targets = {f"{rule.beside}, {name}": (str(rule.beside), name) for name in matches}
            else:
                targets = {name: (name,) for name in matches}
            spare = USED_INSTEAD.get(pattern, ()) if rule.check == "threshold" else ()
            instead = tuple(name for name in spare if name in names)
            for key, columns in targets.items():
                plan.setdefault(
                    (rule.check, key), _Planned(rule.check, key, columns, rule.severity, miscased, instead)
                )
    return tuple(plan.values())


def _run(planned: _Planned, rows: int, read: Callable[[str], Array], allowed: int, percent: str) -> Finding:
    kind = CHECKS[planned.check]
    count: int | None = None
    if planned.check == "available":
        passed = bool(planned.columns)
    elif planned.check == "non_empty":
        passed = rows > 0
    elif kind.holds is not None:
        passed = bool(kind.holds(*map(read, planned.columns)))
        count = 0 if passed else rows
    else:
        assert kind.offenders is not None
        count = kind.offenders(*map(read, planned.columns))
        passed = count <= allowed
    severity, message = planned.severity, kind.message
    if count == rows and any(count_missing(read(n)) < rows for n in planned.instead):
        severity, message = "warning", SPARE_MESSAGE
    found = "".join(f", though it has {name}" for name in planned.miscased)
    words = {"column": planned.key, "allowed": allowed, "percent": percent, "found": found}
    return Finding(
        severity="success" if passed else severity,
        code=planned.check,
        message="" if passed else message.format(rows=f"{count or 0:,} of {rows:,} rows", **words),
        description=kind.description.format(**words),
        count=count,
        key=planned.key,
    )
