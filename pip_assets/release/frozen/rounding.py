"""A consumer's check that the public figures are the exact ones, but for rounding and blanks."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal

import pyarrow as pa

from pip_assets.release.frozen.record_check import Breach

# The line-up's other figures are measured on the public bins, which `adding_up` checks.
_RATES = ("poverty_line", "population", "headcount", "poor", "societal_headcount")


def unlike_exact(public: Mapping[str, pa.Table], exact: Mapping[str, pa.Table]) -> Iterator[Breach]:
    for name, clause in (("estimates", "estimates"), ("lineup", "totals"), ("totals", "totals")):
        if name not in public or name not in exact:
            continue
        if len(public[name]) != len(exact[name]):
            yield clause, f"{name} has other rows than its exact form"
            continue
        for column in public[name].column_names if name == "estimates" else _RATES:
            if column == "note" or public[name][column].equals(exact[name][column]):
                continue
            pairs = zip(public[name][column].to_pylist(), exact[name][column].to_pylist(), strict=True)
            for row, (shown, true) in enumerate(pairs, 1):
                if shown not in (None, true) and (column in _RATES or not _is_rounding(shown, true)):
                    yield (
                        clause,
                        f"{name}, row {row}: {column} is not its exact value, rounded",
                    )


def _is_rounding(shown: object, true: object) -> bool:
    if not (isinstance(shown, float) and isinstance(true, float) and math.isfinite(shown)):
        return False
    last_digit = 10.0 ** int(Decimal(repr(shown)).normalize().as_tuple().exponent)
    return abs(shown - true) <= last_digit / 2 * (1 + 1e-9)
