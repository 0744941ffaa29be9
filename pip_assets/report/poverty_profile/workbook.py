"""A profile as an Excel workbook: a sheet for each table, with a chart that Excel draws from its cells."""

import io
import re
import textwrap
from collections.abc import Iterable, Sequence

from openpyxl import Workbook

from pip_assets.analysis.poverty_profile.contents import Breakdown, Growth, Histogram, Point, PovertyProfile
from pip_assets.report.poverty_profile import names
from pip_assets.report.poverty_profile.charts import rate_ticks
from pip_assets.report.poverty_profile.sheet import Cell, Sheet
from pip_assets.report.poverty_profile.wording import PERCENT, SHARE, WHOLE, Wording

_ERRORS = ("Standard error", "95% interval, from", "95% interval, to")
_LONGEST_NAME = 29  # Of a sheet. Excel allows 31, and a repeated name gets a number.


def profile_workbook(profile: PovertyProfile, creator: str) -> bytes:
    book, words = Workbook(), Wording(profile)
    book.remove(book.worksheets[0])
    book.properties.creator = creator
    _headline(book, profile, words)
    for table in profile.breakdowns:
        _breakdown(book, profile, table, words)
    if profile.histogram:
        _distribution(book, profile, profile.histogram, words)
    if profile.lorenz:
        _lorenz(book, profile, profile.lorenz, words)
    if profile.growth:
        _growth(book, profile.growth, words)
    _notes(book, [*(("Caution", text) for text in profile.cautions), *words.notes()], words)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def _headline(book: Workbook, profile: PovertyProfile, words: Wording) -> None:
    sheet = Sheet(book, "Headline", words.title, f"{words.source}. {words.line}")
    rows: list[Sequence[Cell]] = [
        [name, *((value, written) for value in (figure.value, figure.se, figure.low, figure.high))]
        for name, figure, written in words.headline()
    ]
    rows.append(["Poverty line", (profile.poverty_line, words.money)])
    sheet.table(["Measure", "Estimate", *_ERRORS], rows)
    sheet.below(filter(None, [words.errors(), words.negatives(), *profile.cautions]))


def _breakdown(book: Workbook, profile: PovertyProfile, table: Breakdown, words: Wording) -> None:
    subject = names.subject(table)
    name = textwrap.wrap("By " + re.sub(r"[^\w-]+", " ", subject), _LONGEST_NAME)[0]
    if name.casefold() in map(str.casefold, book.sheetnames):  # Two columns can have one label.
        name = f"{name[: _LONGEST_NAME - 5]} ({len(book.sheetnames)})"
    sheet = Sheet(book, name, f"Poverty by {subject}", words.line)
    rows: list[Sequence[Cell]] = []
    has_errors = table.total.headcount.se is not None
    for group in (*table.groups, table.total):
        rate = group.headcount
        rates = ((value, PERCENT) for value in (rate.value, rate.se, rate.low, rate.high))
        shares = (group.population_share, SHARE), (group.share_of_poor, SHARE)
        size = group.households if profile.households_are_known else group.observations
        ends = (rate.low, rate.high) if has_errors else ()
        margins = ((None if end is None else abs(end - (rate.value or 0)), PERCENT) for end in ends)
        figures = [*rates, *shares, (group.poor, WHOLE), (size, WHOLE), *margins]
        rows.append([names.group_name(table, group), *figures, words.BLANK if group.note else None])
    headings = [names.heading(table), "Poverty rate", *_ERRORS, "Share of people", "Share of the poor"]
    headings += ["Number of poor", "Households" if profile.households_are_known else "Records"]
    headings += ["Margin below", "Margin above"] if has_errors else []
    has_notes = any(group.note for group in table.groups)
    sheet.table([*headings, "Note"] if has_notes else headings, rows, has_total=True)
    sheet.below(words.under_table(table))
    # An automatic axis fits the bars, and can cut off their intervals.
    sheet.rates_chart((len(headings) - 1, len(headings)) if has_errors else None, rate_ticks(table)[-1])


def _distribution(book: Workbook, profile: PovertyProfile, histogram: Histogram, words: Wording) -> None:
    height = words.height(histogram)
    about = f"{words.line} The last two columns are the chart's heights: {height.lower()} that a row spans."
    sheet = Sheet(book, "Distribution", f"Distribution of {profile.welfare_type}", about)
    rows: list[Sequence[Cell]] = [
        [
            words.span(each),
            (each.low, words.money),
            (each.high, words.money),
            (each.share, PERCENT),
            (each.height if each.is_poor else None, PERCENT),
            (None if each.is_poor else each.height, PERCENT),
        ]
        for each in histogram.bins
    ]
    headings = [
        profile.welfare_type.capitalize(),
        "From",
        "To under",
        "Share of people",
        f"Below the line ({words.amount})",
        "Others",
    ]
    sheet.table(headings, rows)
    sheet.histogram_chart((5, 6), names.capital(words.unit), height)


def _lorenz(book: Workbook, profile: PovertyProfile, points: list[Point], words: Wording) -> None:
    sheet = Sheet(book, "Lorenz curve", "Lorenz curve", f"{words.source}.")
    rows = [[(point.rank, SHARE), (point.value, PERCENT), (point.rank, SHARE)] for point in points]
    share = f"Share of all {profile.welfare_type}"
    sheet.table(["Share of people, poorest first", share, "Equality"], rows)
    sheet.curve_chart(1, (2, 3), share, "0%", most=1)


def _growth(book: Workbook, growth: Growth, words: Wording) -> None:
    sheet, width = (
        Sheet(book, "Growth incidence", "Growth incidence", words.growth(growth)),
        growth.points[0].rank,
    )
    rows: list[Sequence[Cell]] = [
        [
            f"{point.rank - width:.0%} to {point.rank:.0%}",
            (point.rank - width / 2, SHARE),
            (point.value, PERCENT),
            (growth.of_mean, PERCENT),
        ]
        for point in growth.points
    ]
    sheet.table(["Slice, poorest first", "Its middle", "Growth a year", "Growth of the mean"], rows)
    sheet.curve_chart(2, (3, 4), "Growth a year", "0.0%")


def _notes(book: Workbook, notes: Iterable[tuple[str, str]], words: Wording) -> None:
    Sheet(book, "Notes", "Notes on method", f"{words.title}.").table(["Topic", "Note"], list(notes))
