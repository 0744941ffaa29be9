"""A diff as one table, for a spreadsheet."""

from collections.abc import Iterator

import pyarrow as pa

from pip_assets.analysis.diff.changes import CAUSES, Diff
from pip_assets.lineup.inputs import WORLD_CODE

_TEXTS = ("change", "group", "country_code", "pip_id", "old_pip_id", "reporting_level", "measure")
_NUMBERS = ("poverty_line", "old", "new", "difference", "people", "growth", "redistribution")
_TYPES: dict[str, pa.DataType] = {
    **dict.fromkeys(_TEXTS, pa.string()),
    "reporting_year": pa.int64(),
    "ppp_year": pa.int64(),
    "withheld": pa.bool_(),
    **dict.fromkeys(_NUMBERS, pa.float64()),
    **dict.fromkeys((f"due_to_{cause}" for cause in CAUSES), pa.float64()),
    **dict.fromkeys(("cause", "reason"), pa.string()),
}


def diff_table(diff: Diff) -> pa.Table:
    """A row for each total and figure that changed, came or went, and for each rename."""
    rows = [row | {"country_code": str(row["pip_id"])[:3]} for row in _rows(diff)]
    rows = [row | {"ppp_year": diff.ppp_year} for row in (*_totals(diff), *rows)]
    return pa.Table.from_pylist(rows, pa.schema(_TYPES))


def _totals(diff: Diff) -> Iterator[dict[str, object]]:
    for total in diff.totals:
        yield {
            **_columns_of(total),
            **{f"due_to_{cause}": amount for cause, amount in total.causes.items()},
            "change": "total",
            "measure": "poor",
            "difference": None if total.old is None or total.new is None else total.new - total.old,
            "cause": next(iter(total.causes), None),
        }
        shared = {
            name: getattr(total, name) for name in ("group", "reporting_year", "poverty_line", "withheld")
        }
        for code, people in total.countries.items() if total.group == WORLD_CODE else ():
            yield shared | {
                "change": "part of total",
                "country_code": code,
                "measure": "poor",
                "difference": people,
            }


def _rows(diff: Diff) -> Iterator[dict[str, object]]:
    for change in diff.changed:
        old, new = change.old, change.new
        yield {
            **_columns_of(change),
            **{f"due_to_{cause}": amount for cause, amount in change.causes.items()},
            "change": "changed",
            "difference": None if old is None or new is None else new - old,
            "people": change.people if change.measure == "headcount" else None,
            "cause": max(change.causes, key=lambda cause: abs(change.causes[cause]), default=None),
            "reason": change.decision,
        }
    line = diff.summary.poverty_line if diff.summary else None
    for kind, side, entries in (("added", "new", diff.added), ("removed", "old", diff.removed)):
        for entry in entries:
            for measure, figure in entry.figures.items():
                yield _columns_of(entry) | {
                    "change": kind,
                    "measure": measure,
                    side: figure,
                    "poverty_line": line,
                }
    for rename in diff.renamed:
        yield _columns_of(rename) | {"change": "renamed"}


def _columns_of(row: object) -> dict[str, object]:
    return {name: getattr(row, name) for name in _TYPES if hasattr(row, name)}
