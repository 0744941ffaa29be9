"""A consumer's check that the public figures are the exact ones, but for what the policy rounds or blanks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec
import pyarrow as pa

from pip_assets.estimates.exposure import Exposure, Households
from pip_assets.release.frozen.recomputing import Row
from pip_assets.release.frozen.record_check import Breach

_RATES = ("population", "headcount", "poor", "societal_headcount")
_GAPS = ("poverty_gap", "poverty_severity")
_FROM_BINS = ("watts", "polarization", "societal_line", "prosperity_gap")
# A step is at most a tenth of the most prominent household's part, and a figure is off by half a step.
_OFF = 0.0501


def unlike_exact(
    public: Mapping[str, pa.Table], exact: Mapping[str, pa.Table], least: int
) -> Iterator[Breach]:
    """`least` is the release's minimum of households."""
    if "estimates" not in exact:
        return
    judge = _Judge(exact["estimates"].to_pylist(), least)
    for name, clause in (("estimates", "estimates"), ("lineup", "totals"), ("totals", "totals")):
        if name not in public or name not in exact:
            continue
        if len(public[name]) != len(exact[name]):
            yield clause, f"{name} has other rows than its exact form"
            continue
        wrong = judge.in_estimates if name == "estimates" else judge.in_world
        for at, pair in enumerate(zip(public[name].to_pylist(), exact[name].to_pylist(), strict=True), 1):
            yield from (
                (clause, f"{name}, row {at}: {c} is not its exact value, rounded") for c in wrong(*pair)
            )


class _Judge:
    def __init__(self, estimates: Sequence[Row], least: int) -> None:
        self._small = {row["pip_id"] for row in estimates if (row["households"] or least) < least}
        self._heaviest = defaultdict[str, float](float)
        for row in (row for row in estimates if row["pip_id"] not in self._small):
            code = row["country_code"]
            self._heaviest[code] = max(self._heaviest[code], _households(row).heaviest_share)

    def in_estimates(self, shown: Row, true: Row) -> Iterator[str]:
        everyone = _households(true)
        room = _room(self._heaviest[true["country_code"]], true)
        for name in (name for name in shown if name != "note" and shown[name] != true[name]):
            if name in (*_RATES, "weighted_poor", "half_median_headcount"):
                is_right = shown[name] is None and true["pip_id"] in self._small
            elif name in _FROM_BINS:
                is_near = None in (shown[name], true[name]) or abs(shown[name] - true[name]) <= room[name]
                is_right = bool(everyone.count) and true[name] is not None and is_near
            elif shown[name] is None:  # A note says why, except of deciles and of a second mean.
                is_right = bool(everyone.count and (shown["note"] or name.startswith(("decile", "mean_lcu"))))
            elif not (isinstance(shown[name], float) and isinstance(true[name], float)):
                is_right = False
            elif name == "median_ppp":
                is_right = abs(shown[name] - true[name]) <= 0.013 * true[name]
            else:
                share = everyone.heaviest_share if name in _GAPS else everyone.largest_share
                part = share * (true[name] if name.startswith("mean") else 1)
                is_right = abs(shown[name] - true[name]) <= _OFF * part
            yield from () if is_right else [name]

    def in_world(self, shown: Row, true: Row) -> Iterator[str]:
        """`adding_up` holds the means to the bins, and each total to its countries."""
        yield from (name for name in _RATES if shown[name] != true[name])
        if "country_code" not in true or not true["surveys"].strip("[]"):
            return
        for name, most in _room(self._heaviest[true["country_code"]], true).items():
            if None not in (shown.get(name), true.get(name)) and abs(shown[name] - true[name]) > most:
                yield name


def _room(heaviest: float, true: Row) -> dict[str, float]:
    """How far a figure that is measured on the bins may be from the exact one."""
    room = dict.fromkeys((*_GAPS, "watts", "prosperity_gap"), 1.26 * heaviest)
    room["watts"] *= 5  # It is rounded five times as coarsely, as a household's part of it can be large.
    room |= {name: 0.13 * abs(true.get(name) or 0) for name in ("societal_line", "polarization")}
    return {name: most + 1e-9 for name, most in room.items()}


def _households(row: Row) -> Households:
    return msgspec.json.decode(row["exposure"], type=Exposure).everyone if row["exposure"] else Households()
