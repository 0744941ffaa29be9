"""Each country's figures over time, in spells within which surveys can be compared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from pip_assets.analysis.diff.changes import Change
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate
from pip_assets.model.ids import SurveyKey
from pip_assets.report.coverage import survey_name


@dataclass
class Point:
    """A survey's preferred output, at the widest level that it has figures for."""

    row: Estimate
    acronym: str
    coverage: str
    comparability: str
    earlier: dict[str, float]  # By measure: the last release's figure, where it differs.
    break_reason: str = ""
    break_year: float = 0.0

    @property
    def year(self) -> float:
        return self.row.survey_year


@dataclass
class Trend:
    points: list[Point]
    spells: list[list[Point]] = field(default_factory=list)

    @property
    def breaks(self) -> list[Point]:
        return [point for point in self.points if point.break_reason]

    @property
    def surveys(self) -> int:
        return len({survey_name(point.row.pip_id) for point in self.points})

    @property
    def headline(self) -> Point:
        """The latest that has figures. Of two in a year, the one that `series` picks."""
        return max(
            self.points,
            key=lambda p: (p.row.mean_ppp is not None, p.row.reporting_year, p.row.series, p.year),
        )


def widest_rows(rows: Iterable[Estimate]) -> dict[str, Estimate]:
    """By pip_id, of the preferred outputs. An output's first row is its widest level at the first line."""
    widest: dict[str, Estimate] = {}
    for row in rows:
        if row.preferred:
            widest.setdefault(row.pip_id, row)
    return widest


def covered(output: Provenance, level: str) -> str:
    """Whom a figure describes. A survey of the towns alone may be reported at the level `national`."""
    return output.framework.coverage if level == "national" else level


def trends_of(
    rows: Iterable[Estimate],
    outputs: Mapping[str, Provenance],
    comparability: Mapping[SurveyKey, str],
    changes: Iterable[Change],
) -> dict[str, Trend]:
    """By country. Without a comparability in the price framework, surveys of one name make a spell."""
    earlier: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for change in changes:
        if change.old is not None:
            earlier[change.pip_id][change.measure] = change.old
    points = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row.survey_year, row.pip_id)):
        output = outputs[row.pip_id]
        acronym = output.survey.survey_acronym
        coverage = covered(output, row.reporting_level)
        spell = comparability.get(output.survey.key, acronym)
        points[row.country_code].append(Point(row, acronym, coverage, spell, earlier[row.pip_id]))
    return {country: Trend(own, list(_spells(own))) for country, own in points.items()}


def _spells(points: list[Point]) -> Iterator[list[Point]]:
    spells = defaultdict(list)
    for point in points:
        spells[point.row.welfare_type, point.coverage, point.comparability].append(point)
    for spell in spells.values():
        _mark_break(spell[0], points)
        yield spell


def _mark_break(first: Point, points: list[Point]) -> None:
    before = points[: points.index(first)]
    if alike := [point for point in before if point.row.welfare_type == first.row.welfare_type]:
        last = alike[-1]
        reason = "Not comparable with the survey before"
        if last.coverage != first.coverage:
            reason = f"Coverage goes from {last.coverage} to {first.coverage}"
    elif before and all(p.year < first.year for p in points if p.row.welfare_type != first.row.welfare_type):
        last = before[-1]
        reason = f"Welfare goes from {last.row.welfare_type} to {first.row.welfare_type}"
    else:
        return  # The first survey, or a second welfare measure beside a series that goes on.
    first.break_reason, first.break_year = reason, (last.year + first.year) / 2
