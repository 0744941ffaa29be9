"""A consumer's check of the line-up and the totals, from public tables. It shares no code with them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pip_assets.release.frozen.manifest import Manifest
from pip_assets.release.frozen.recomputing import Row, agree

TABLES = ("lineup", "totals", "lineup_surveys", "distributions", "populations", "estimates")
_AVERAGED = (
    *("mean_ppp", "headcount", "poverty_gap", "poverty_severity", "watts"),
    *("prosperity_gap", "societal_headcount"),
)
_WORLD = "WLD"
_MOST_LACKING = 0.01
_SLACK = 2e-4  # A large survey's headcount is that of its quantiles, and a curve's is that of its cuts.
_ROUNDING = 0.05  # The most that public means, which are rounded one by one, can differ by.
_GAPS = ("poverty_gap", "poverty_severity", "watts")


def wrong_totals(
    tables: Mapping[str, pa.Table], manifest: Manifest, is_rounded: bool = False
) -> Iterator[str]:
    """From the bins to the countries, from them to the regions, and from those to the world."""
    rows = {name: tables[name].to_pylist() for name in TABLES if name not in ("distributions", "estimates")}
    for row in (*rows["lineup"], *rows["totals"]):
        if None not in (row["headcount"], row["population"]):
            yield from _differences(
                row, {"poor": round(row["headcount"] * row["population"])}, "its rate gives"
            )
    yield from _Countries(tables, manifest, is_rounded).wrong_rows(rows)
    yield from _of_groups(rows, manifest)


def wrong_bins(tables: Mapping[str, pa.Table], manifest: Manifest, is_rounded: bool) -> Iterator[str]:
    """For a release without a line-up."""
    return _Bins(tables, manifest, is_rounded).faults()


class _Bins:
    def __init__(self, tables: Mapping[str, pa.Table], manifest: Manifest, is_rounded: bool) -> None:
        terms, query, keys = manifest.lineup, manifest.query, ["pip_id", "reporting_level"]
        self._rounding, self._least = _ROUNDING * is_rounded, (terms or query).min_households
        self._has_same_floor = not terms or query.floor == terms.method.first_floor
        lists = [(name, "list") for name in ("share", "mean_ppp", "households")]
        grouped = tables["distributions"].group_by(keys, use_threads=False).aggregate(lists)  # type: ignore[arg-type]
        self._bins = {
            tuple(str(grouped[key][at]) for key in keys): [
                np.asarray(grouped[f"{name}_list"][at].values.to_numpy(False), float) for name, _ in lists
            ]
            for at in range(len(grouped))
        }
        self._means: dict[tuple[str, ...], float] = {
            (row["pip_id"], row["reporting_level"]): row["mean_ppp"]
            for row in tables["estimates"].select([*keys, "mean_ppp"]).to_pylist()
        }
        # An output whose means are blank has bins and a mean of one digit.
        self._coarse = {key[0] for key, mean in self._means.items() if mean is None and is_rounded}

    def faults(self) -> Iterator[str]:
        for key, (share, mean, households) in self._bins.items():
            name, stated = ", ".join(key), self._means.get(key)
            if (households < self._least).any():
                yield f"{name} has a bin of fewer than {self._least} households"
            if not agree(1, float(share.sum())) or (share < 0).any() or (np.diff(mean) < 0).any():
                yield f"{name}: its bins are not in order, or their shares do not add up to 1"
            is_of_records = self._has_same_floor and not np.isnan(households).any()
            is_of_records &= key[0] not in self._coarse
            if is_of_records and stated and not self._is_near(stated, float(share @ mean)):
                yield f"{name}: its bins do not give the mean of its estimates"

    def _is_near(self, stated: float | None, found: float, or_up_to: float = 0.0) -> bool:
        if stated is not None and stated > found:
            found = min(stated, found + or_up_to)
        return agree(stated, found) or (stated is not None and abs(stated - found) < self._rounding * found)


class _Countries(_Bins):
    def __init__(self, tables: Mapping[str, pa.Table], manifest: Manifest, is_rounded: bool) -> None:
        assert manifest.lineup
        super().__init__(tables, manifest, is_rounded)
        self._terms = manifest.lineup
        self._ranks = {key: np.r_[0, 0, share.cumsum(), 1] for key, (share, *_) in self._bins.items()}

    def wrong_rows(self, rows: Mapping[str, Sequence[Row]]) -> Iterator[str]:
        yield from self.faults()
        place = "country_code", "reporting_level", "reporting_year"
        chosen = _by(rows["lineup_surveys"], *place)
        for row in rows["lineup"]:
            surveys = chosen.get(tuple(row[name] for name in place), [])
            if surveys or row["in_totals"]:  # A national row that averages two areas has none.
                yield from self._of_row(row, surveys)

    def _of_row(self, row: Row, surveys: Sequence[Row]) -> Iterator[str]:
        line, bounds, mean, method = row["poverty_line"], np.zeros(2), 0.0, self._terms.method
        raised = 0.0  # The most that the floor can add to the mean, once a survey has been scaled.
        for each in surveys:
            if (key := (each["pip_id"], each["reporting_level"])) not in self._bins:
                yield f"{_name(row)}: {each['pip_id']} has no bins"
                return
            share, means, households = self._bins[key]
            room = 0.5 if key[0] in self._coarse else self._rounding
            # The line lies between two bins' means. All before those two are poor, and none after them.
            low, high = means.searchsorted(line / each["scale"] * np.array([1 - room, 1 + room]))
            lowest = max(method.floor, method.first_floor * each["scale"] * (not math.isnan(households[0])))
            bounds += (
                each["weight"] * self._ranks[key][[low, high + 2]] * [line > lowest, line > method.floor]
            )
            at_floor = self._ranks[key][means.searchsorted(method.floor / each["scale"] * (1 + room)) + 2]
            raised += each["weight"] * at_floor * method.floor * method.stacks
            is_summed = not (math.isnan(households[0]) or key[0] in self._coarse)
            mean += math.nan if not is_summed else each["weight"] * each["scale"] * (share @ means)
        people = math.fsum(each["people"] for each in surveys)
        if not agree(1, math.fsum(each["weight"] for each in surveys)):
            yield f"{_name(row)}: the weights of its surveys do not add up to 1"
        elif not agree(people, (row["population"] or 0) * row["in_totals"]):
            yield f"{_name(row)}: its surveys do not stand for its population"
        elif row["headcount"] is None or not bounds[0] - _SLACK <= row["headcount"] <= bounds[1] + _SLACK:
            yield f"{_name(row)}: headcount is {row['headcount']}, its bins give {bounds[0]} to {bounds[1]}"
        elif not (math.isnan(mean) or self._is_near(row["mean_ppp"], mean, raised)):
            yield f"{_name(row)}: mean_ppp is {row['mean_ppp']}, its bins give {mean}"


def _of_groups(rows: Mapping[str, Sequence[Row]], manifest: Manifest) -> Iterator[str]:
    assert manifest.lineup
    method, when = manifest.lineup.method, ("reporting_year", "poverty_line")
    counted = _by((row for row in rows["lineup"] if row["in_totals"]), *when)
    economies = _by((row for row in rows["populations"] if row["region_code"]), "reporting_year")
    published = _by(rows["totals"], *when)
    for year, line in ((year, line) for year in manifest.lineup.years for line in manifest.lineup.lines):
        totals, countries = {row["group"]: row for row in published[year, line]}, counted[year, line]
        groups = {_WORLD, *(each["region_code"] for each in economies[year,])}
        if odd := sorted(groups ^ totals.keys()):
            yield f"totals and populations differ on whether there is {odd[0]} in {year}"
            continue
        for group, total in totals.items():
            members = [each for each in economies[year,] if group in (_WORLD, each["region_code"])]
            found: dict[str, Any] = {"coverage": _coverage(members, countries) or 0.0}
            parts = [row for row in countries if row["region_code"] == group]
            if group == _WORLD:
                regions = (_region(name, members, countries) for name in sorted(groups - {_WORLD}))
                parts = [row for row in regions if row["headcount"] is not None]
                poorer = [
                    each for each in members if each["income_group_code"] in method.coverage_income_groups
                ]
                found["low_income_coverage"] = _coverage(poorer, countries)
            stated = min(total[name] or 0 for name, share in found.items() if share is not None)
            found["withheld"] = stated < method.coverage_threshold or not _people(parts)
            found |= {"population": _people(members), **{name: _mean(parts, name) for name in _AVERAGED}}
            for name in (name for name in _GAPS if any(row[name] is None for row in parts)):
                del found[name]  # A country with few poor households has them blank.
            if _lacking(members) > _MOST_LACKING * (_people(members) + _lacking(members)):
                found |= {"withheld": True, **dict.fromkeys(("population", *_AVERAGED))}
            yield from _differences(total, found, "its parts give")
            kind = "projection" if total["withheld"] else "actual"
            kind = "nowcast" if year >= (manifest.lineup.projected_from or math.inf) else kind
            if total.get("estimate_type", kind) != kind:
                yield f"{_name(total)}: estimate_type is {total['estimate_type']}, and should be {kind}"


def _region(name: str, economies: Sequence[Row], countries: Sequence[Row]) -> Row:
    """From its countries, since a region that lacks people is blank and may still count in the world."""
    own = [row for row in countries if row["region_code"] == name]
    people = _people(row for row in economies if row["region_code"] == name)
    return {"population": people, **{figure: _mean(own, figure) for figure in _AVERAGED}}


def _lacking(economies: Iterable[Row]) -> float:
    """A release without this column left such people out of its coverage too."""
    return math.fsum(row.get("nearest_population") or 0 for row in economies)


def _coverage(members: Sequence[Row], countries: Sequence[Row]) -> float | None:
    codes = {each["country_code"] for each in members if each["population"] is not None}
    covered = _people(row for row in countries if row["covered"] and row["country_code"] in codes)
    return min(100 * covered / people, 100) if (people := _people(members) + _lacking(members)) else None


def _mean(parts: Sequence[Row], name: str) -> float | None:
    if not (people := _people(parts)) or any(row[name] is None for row in parts):
        return None
    return math.fsum(row[name] * (row["population"] or 0) for row in parts) / people


def _people(rows: Iterable[Row]) -> float:
    return math.fsum(row["population"] or 0 for row in rows)


def _differences(row: Row, found: Mapping[str, Any], source: str) -> Iterator[str]:
    for name, value in found.items():
        if not agree(row[name], math.nan if value is None else value):
            yield f"{_name(row)}: {name} is {row[name]}, {source} {value}"


def _name(row: Row) -> str:
    who = row.get("group") or f"{row['country_code']} {row['reporting_level']}"
    return f"{who} {row['reporting_year']}"


def _by(rows: Iterable[Row], *names: str) -> defaultdict[tuple[Any, ...], list[Row]]:
    found = defaultdict(list)
    for row in rows:
        found[tuple(row[name] for name in names)].append(row)
    return found
