"""A release's public figures under their codes in the World Development Indicators."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pip_assets.config.poverty_lines import STANDARD_LINES
from pip_assets.disclosure.survey_year import Details
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import DECILES, INTERNATIONAL_LINES
from pip_assets.inventories.fields import key_of, types_of
from pip_assets.inventories.published_fields import INDICATORS
from pip_assets.inventories.tables import Row, Table
from pip_assets.release.contents.public_table import COPIES, PublicTable
from pip_assets.release.frozen.manifest import Reference

# The years between two surveys whose growth is given: the ideal, and the fewest and most.
_SPELL, _SHORTEST, _LONGEST = 5, 3, 7


class Indicator(NamedTuple):
    code: str
    name: str
    columns: Sequence[str]  # They are added up.
    factor: float = 100
    sdg: str | None = None


# At the three standard lines, lowest first.
_AT_LINES = (
    ("SI.POV.DDAY", "SI.POV.GAPS", "1.1.1"),
    ("SI.POV.LMIC", "SI.POV.LMIC.GP", None),
    ("SI.POV.UMIC", "SI.POV.UMIC.GP", None),
)
_FIFTHS = {"FRST": "poorest", "02ND": "second", "03RD": "third", "04TH": "fourth", "05TH": "richest"}
_AT_ANY_LINE = (
    Indicator("SI.POV.SOPO", "People below the societal line (%)", ["societal_headcount"]),
    Indicator("SI.SPR.PGAP", "Prosperity gap (factor)", ["prosperity_gap"], 1),
    Indicator("SI.POV.GINI", "Gini index (0 to 100)", ["gini"]),
    Indicator("SI.DST.50MD", "People below half the median (%)", ["half_median_headcount"], sdg="10.2.1"),
    Indicator("SI.DST.FRST.10", "Share of the poorest tenth (%)", DECILES[:1]),
    Indicator("SI.DST.10TH.10", "Share of the richest tenth (%)", DECILES[-1:]),
    *(
        Indicator(f"SI.DST.{code}.20", f"Share of the {name} fifth (%)", DECILES[2 * at : 2 * at + 2])
        for at, (code, name) in enumerate(_FIFTHS.items())
    ),
)
_MEANS = (
    Indicator("SI.SPR.PCAP", "Mean welfare of everyone (PPP dollars a day)", ["mean_ppp"], 1),
    Indicator("SI.SPR.PC40", "Mean welfare of the poorest 40% (PPP dollars a day)", ["bottom_mean"], 1),
)
_GROWTH = (
    Indicator("SI.SPR.PCAP.ZG", "Growth of mean welfare, everyone (% a year)", ["mean_ppp"], sdg="10.1.1"),
    Indicator(
        "SI.SPR.PC40.ZG", "Growth of mean welfare, poorest 40% (% a year)", ["bottom_mean"], sdg="10.1.1"
    ),
)


def table_of_indicators(
    estimates: Sequence[Row],
    totals: Sequence[Row],
    details: Mapping[str, Details],
    outputs: Mapping[str, Provenance],
    ppp_year: int,
) -> PublicTable:
    """From public figures alone, so it says nothing that the other tables do not."""
    surveys = [_with_bottom_mean(row, details[row["pip_id"]]) for row in estimates if row["preferred"]]
    national = {_place(row) for row in surveys if row["series"] and row["reporting_level"] == "national"}
    quoted = [
        row | {"estimate_type": "actual"}
        for row in surveys
        if row["series"] and (row["reporting_level"] == "national" or _place(row) not in national)
    ]
    groups = [
        row | {"country_code": row["group"], "country_name": row["group_name"], "reporting_level": "national"}
        for row in totals
    ]
    found = [
        *_levels(quoted, (*_AT_ANY_LINE, *_MEANS), ppp_year),
        *_levels(groups, _AT_ANY_LINE, ppp_year),
        *_growth(quoted, surveys, outputs),
    ]
    key, types = key_of(INDICATORS), types_of(INDICATORS)
    # A figure that needs no line comes once with each.
    rows = {tuple(row[name] for name in key): {name: row.get(name) for name in types} for row in found}
    return PublicTable(
        "indicators",
        "Figures of surveys, regions and the world, under their World Development Indicators codes.",
        Table(types, [rows[each] for each in sorted(rows)]),
        key,
        (Reference("pip_id", "surveys"),),
        INDICATORS,
        COPIES,
    )


def _levels(rows: Sequence[Row], others: Sequence[Indicator], ppp_year: int) -> Iterator[Row]:
    lines = STANDARD_LINES.get(ppp_year) or [INTERNATIONAL_LINES.get(ppp_year, 0)]
    at_line = {
        line: (
            Indicator(rate, f"People below ${line:.2f} a day (%)", ["headcount"], sdg=sdg),
            Indicator(gap, f"Poverty gap at ${line:.2f} a day (%)", ["poverty_gap"]),
        )
        for line, (rate, gap, sdg) in zip(lines, _AT_LINES, strict=False)
    }
    for row in rows:
        for each in (*at_line.get(row["poverty_line"], ()), *others):
            if None not in (values := [row.get(name) for name in each.columns]):
                yield _row(row, each, sum(values))  # type: ignore[arg-type]


def _growth(
    quoted: Sequence[Row], surveys: Sequence[Row], outputs: Mapping[str, Provenance]
) -> Iterator[Row]:
    """To each survey from a comparable one about five years before. Of two as near, the later counts."""

    def spell(row: Row) -> tuple[str, ...]:
        output = outputs[row["pip_id"]]
        comparability = row["survey_comparability"] or output.survey.survey_acronym
        return (
            row["country_code"],
            row["welfare_type"],
            row["reporting_level"],
            output.framework.coverage,
            comparability,
        )

    spells = defaultdict(list)
    for row in (row for row in surveys if row["bottom_mean"]):
        spells[spell(row)].append(row)
    for row in (row for row in quoted if row["bottom_mean"]):
        gaps = ((row["reporting_year"] - each["reporting_year"], each) for each in spells[spell(row)])
        if not (earlier := [pair for pair in gaps if _SHORTEST <= pair[0] <= _LONGEST]):
            continue
        years, first = min(earlier, key=lambda pair: (abs(pair[0] - _SPELL), pair[0], not pair[1]["series"]))
        start = {"from_year": first["reporting_year"], "from_pip_id": first["pip_id"]}
        for each in _GROWTH:
            (name,) = each.columns
            yield _row(row | start, each, (row[name] / first[name]) ** (1 / years) - 1)


def _with_bottom_mean(row: Row, details: Details) -> Row:
    """The percentiles are less coarsely rounded than the deciles."""
    percentiles = details.percentiles.get(row["reporting_level"])
    return row | {"bottom_mean": float(percentiles.avg_welfare[:40].mean()) if percentiles else None}


def _place(row: Row) -> tuple[str, int]:
    return row["country_code"], row["reporting_year"]


def _row(source: Row, indicator: Indicator, value: float) -> Row:
    names = {"indicator_code": indicator.code, "indicator_name": indicator.name, "sdg": indicator.sdg}
    return source | names | {"value": value * indicator.factor}
