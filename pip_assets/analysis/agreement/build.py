"""Judges every pair of rows, and says what the verdict does not cover."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import asdict, replace

from pip_assets.analysis.agreement.measures import MEASURES, PEOPLE
from pip_assets.analysis.agreement.our_rows import OurRow
from pip_assets.analysis.agreement.pair import Pair
from pip_assets.analysis.agreement.pairing import paired
from pip_assets.analysis.agreement.precision import FEWEST_DECIMALS, SINGLE
from pip_assets.analysis.agreement.results import KINDS, Agreement, Difference, Tally
from pip_assets.analysis.agreement.their_table import TheirRow, TheirTable
from pip_assets.estimates.query import Estimate
from pip_assets.model.errors import UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import counted, some_of

_FAR = 0.01  # A change of PPP round moves nearly every mean by more.
_SEVERAL = 3  # Countries. Those of one or two may both have been revised.


class Judged(NamedTuple):
    agreement: Agreement
    estimates: dict[str, list[Estimate]]  # Behind each survey that differs, for the disclosure policy.


def judge(
    table: TheirTable,
    ours: Sequence[OurRow],
    tolerance: float,
    *,
    against: str,
    ppp_year: int,
    findings: Sequence[Finding],
) -> Judged:
    """Raises `UsageError` if no figure can be compared, since that is no agreement."""
    pairs, only_theirs = list[Pair](), []
    blank_rows = 0
    for row, own in paired(table, ours):
        if own and (pair := Pair(row, own, table.precision, tolerance)).compared:
            pairs.append(pair)
        elif row.figures or not own:  # A row of blanks has nothing that we lack.
            only_theirs.append(row.place)
        else:
            blank_rows += 1
    alike = [pair for pair in pairs if not pair.differing]
    # Equal inputs say nothing of a result that the table leaves blank.
    matched = sum(_has_result(pair.compared) or not _has_result(table.columns) for pair in alike)
    no_result = blank_rows + len(alike) - matched
    if not matched and len(alike) == len(pairs):
        raise UsageError(_why_nothing(table, ours, findings), "nothing_to_compare")
    tallies, used = _tallies(pairs, table), {pair.own for pair in pairs}
    is_other_round = _mostly(pairs, "cpi") and _mostly(pairs, "ppp")
    agreement = Agreement(
        matched=matched,
        no_result=no_result,
        differing=list(_differences(pairs, table.kind == "totals", is_other_round)),
        only_ours=[own.place for own in ours if own not in used],
        only_theirs=only_theirs,
        measures=tallies,
        findings=[
            *findings,
            *_other_round(pairs, ppp_year, is_other_round),
            *table.findings,
            *_rounding(pairs, table, tolerance),
            *_gaps(table, tallies, no_result),
        ],
        kind=table.kind,
        file=table.name,
        sha256=table.sha256,
        codes=sorted({row.place.country_code for row in table.rows}),
        against=against,
        ppp_year=ppp_year,
        tolerance=tolerance,
        compared_at=datetime.now(UTC),
    )
    surveys = (pair.own for pair in pairs if pair.differing and pair.own.estimates)
    # Releases of formats 1 and 2 do not record how exposed a household is, so the policy cannot judge them.
    surveys = (own for own in surveys if own.estimates[0].exposure or not own.has_households)
    return Judged(agreement, {own.place.pip_id: own.estimates for own in surveys if own.place.pip_id})


def _has_result(names: Iterable[str]) -> bool:
    return any(MEASURES[name].nature != "input" for name in names)


def _differences(pairs: list[Pair], is_total: bool, is_other_round: bool) -> Iterator[Difference]:
    def survey_of(pair: Pair) -> object:
        place = pair.own.place
        return place.country_code, place.reporting_year, place.pip_id, pair.row.place.poverty_line

    areas = defaultdict(list)
    for pair in (pair for pair in pairs if pair.own.place.reporting_level in ("urban", "rural")):
        areas[survey_of(pair)].append(pair)
    for pair in (pair for pair in pairs if pair.differing):
        place = replace(pair.own.place, poverty_line=pair.row.place.poverty_line, row=pair.row.place.row)
        pair.areas = areas[survey_of(pair)] if place.reporting_level == "national" else []
        for name in pair.differing:
            cause = pair.cause(name, is_total)
            yield Difference(
                **asdict(place),
                measure=name,
                ours=round(ours) if (ours := pair.ours[name]) and name == "poor" else ours,
                theirs=pair.theirs[name],
                # The CPI's base year is part of the round.
                likely_cause="ppp" if is_other_round and cause == "cpi" != name else cause,
            )


def _tallies(pairs: list[Pair], table: TheirTable) -> dict[str, Tally]:
    tallies = {name: Tally() for name in table.columns}
    for pair in pairs:
        for name, tally in tallies.items():
            if name in pair.compared:
                tally.compared += 1
                tally.differing += name in pair.differing
                tally.largest = max(tally.largest, pair.distance(name))
            else:
                tally.blank += pair.ours.get(name) is not None
    return {name: tally for name, tally in tallies.items() if tally.compared or tally.blank}


def _mostly(pairs: list[Pair], name: str, by: float = 0.0) -> bool:
    """Whether it differs in several countries, and in most rows."""
    own = [pair for pair in pairs if name in pair.compared]
    differ = [
        pair.row.place.country_code for pair in own if name in pair.differing and pair.distance(name) > by
    ]
    return 2 * len(differ) > len(own) and len(set(differ)) >= _SEVERAL


def _other_round(pairs: list[Pair], ppp_year: int, by_prices: bool) -> Iterator[Finding]:
    has_ppp = any("ppp" in pair.compared for pair in pairs)
    if by_prices or (not has_ppp and _mostly(pairs, "mean_ppp", _FAR)):
        message = (
            f"Most {'CPIs and PPPs' if by_prices else 'means'} differ, so the table may be of another PPP "
            f"round than our {ppp_year}. If so, compare it with a release or workspace of its own round."
        )
        yield Finding("warning", "other_ppp_round", message)


def _rounding(pairs: list[Pair], table: TheirTable, tolerance: float) -> Iterator[Finding]:
    """Of the columns in which rounding decided the verdict, or may have."""
    rounded, coarse = defaultdict(list), []
    for name in (name for name in table.columns if name in table.precision and name not in PEOPLE):
        precision, own = table.precision[name], [pair for pair in pairs if name in pair.compared]
        gaps = (abs((pair.ours[name] or 0) - pair.theirs[name]) for pair in own if name in pair.differing)
        excused = max((pair.distance(name) for pair in own if name not in pair.differing), default=0)
        if precision.is_coarse and any(gap <= 0.5 * 10.0**-precision.decimals for gap in gaps):
            coarse.append(table.columns[name])
        elif excused > tolerance:
            is_single = precision.is_single and excused <= SINGLE
            rounded["single precision" if is_single else f"{precision.allowed} decimals"].append(
                table.columns[name]
            )
    for how, names in rounded.items():
        yield Finding("note", "rounded_columns", f"Rounding to {how} is allowed for: {some_of(names, 8)}.")
    if coarse:
        message = (
            f"With fewer than {FEWEST_DECIMALS} decimals, these may differ only by rounding: "
            f"{some_of(coarse, 8)}. Save every digit, or give --tolerance."
        )
        yield Finding("warning", "coarse_columns", message)


def _gaps(table: TheirTable, tallies: dict[str, Tally], no_result: int) -> Iterator[Finding]:
    if no_result:
        message = f"Without a mean, poverty or inequality to compare: {counted(no_result, 'row')}."
        yield Finding("warning", "no_result", message, count=no_result)
    if not _has_result(table.columns):
        message = "Only inputs were compared: the table has no mean, poverty or inequality that we know."
        yield Finding("warning", "only_inputs", message)
    lacking = [table.columns[n] for n in MEASURES if n in table.precision and n not in tallies]
    if unread := [*lacking, *table.other_numbers]:
        yield Finding("note", "columns_not_compared", f"Not compared: {some_of(unread, len(unread))}.")


def _why_nothing(table: TheirTable, ours: Sequence[OurRow], findings: Sequence[Finding]) -> str:
    def span(rows: Sequence[OurRow | TheirRow]) -> str:
        if not rows:
            return "no row"
        years = [row.place.reporting_year for row in rows]
        codes = sorted({row.place.country_code for row in rows})
        return f"{some_of(codes, 3)} in {'-'.join(map(str, sorted({min(years), max(years)})))}"

    return " ".join(
        [
            f"No figure of {table.name} could be compared. It was read as {KINDS[table.kind]}, with "
            f"{some_of(table.columns.values())}. It has {span(table.rows)}, and we have {span(ours)}.",
            *(each.message for each in findings),
            "Check its codes, years, levels and welfare types, and that its figures are not blank.",
        ]
    )
