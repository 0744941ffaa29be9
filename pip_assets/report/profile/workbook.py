"""A profile as an Excel workbook: a sheet for each table, with a chart that Excel draws from its cells."""

import io
import re
from collections.abc import Iterable, Sequence

from openpyxl import Workbook

from pip_assets.analysis.profile.profile import Breakdown, Growth, Histogram, Point, Profile
from pip_assets.report.line_chart import ticks
from pip_assets.report.profile.sheet import Cell, Sheet
from pip_assets.report.profile.wording import PERCENT, SHARE, WHOLE, Wording

_ERRORS = ("Standard error", "95% interval, from", "95% interval, to")
_LONGEST_NAME = 24  # Of a column in a sheet's name. Excel allows 31 characters in all.


def profile_workbook(profile: Profile, creator: str) -> bytes:
    book, words = Workbook(), Wording(profile)
    book.remove(book.worksheets[0])
    book.properties.creator = creator
    _headline(book, profile, words)
    for table in profile.breakdowns:
        _breakdown(book, table, words)
    if profile.histogram:
        _distribution(book, profile.histogram, words)
    if profile.lorenz:
        _lorenz(book, profile.lorenz, words)
    if profile.growth:
        _growth(book, profile.growth, words)
    left_out = [(title, f"Left out. {why.replace('`', '')}") for title, why in words.left_out()]
    _notes(book, [*(("Caution", text) for text in profile.cautions), *words.notes(), *left_out], words)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def _headline(book: Workbook, profile: Profile, words: Wording) -> None:
    sheet = Sheet(book, "Headline", words.title, f"{words.source}. {words.line}")
    rows: list[Sequence[Cell]] = [
        [name, *((value, written) for value in (figure.value, figure.se, figure.low, figure.high))]
        for name, figure, written in words.headline()
    ]
    rows.append(["Poverty line", (profile.poverty_line, words.money)])
    sheet.table(["Measure", "Estimate", *_ERRORS], rows)
    sheet.below(filter(None, [words.errors(), words.negatives(), *profile.cautions]))


def _breakdown(book: Workbook, table: Breakdown, words: Wording) -> None:
    column = words.column(table.column)
    name = re.sub(r"\W", "_", column)[:_LONGEST_NAME]
    sheet = Sheet(book, f"By {name}", f"Poverty by {column}", words.line)
    rows: list[Sequence[Cell]] = []
    has_errors = table.total.headcount.se is not None
    for group in (*table.groups, table.total):
        rate = group.headcount
        rates = ((value, PERCENT) for value in (rate.value, rate.se, rate.low, rate.high))
        shares = (group.population_share, SHARE), (group.share_of_poor, SHARE)
        counts = (group.poor, WHOLE), (group.households, WHOLE)
        ends = (rate.low, rate.high) if has_errors else ()
        margins = ((None if end is None else abs(end - (rate.value or 0)), PERCENT) for end in ends)
        rows.append([group.label, *rates, *shares, *counts, *margins, group.note])
    headings = ["Group", "Poverty rate", *_ERRORS, "Share of people", "Share of the poor"]
    headings += ["Number of poor", "Households", *(("Margin below", "Margin above") if has_errors else ())]
    has_notes = any(group.note for group in table.groups)
    sheet.table([*headings, "Note"] if has_notes else headings, rows, has_total=True)
    highest = max(g.headcount.high or g.headcount.value or 0 for g in (*table.groups, table.total))
    # An automatic axis fits the bars, and can cut off their intervals.
    most = ticks(0, max(highest, 0.05), 8)[-1]
    sheet.rates_chart((len(headings) - 1, len(headings)) if has_errors else None, most)


def _distribution(book: Workbook, histogram: Histogram, words: Wording) -> None:
    height = f"Share of people for each {words.money(histogram.width)}"
    about = f"{words.line} The last two columns are the chart's heights: {height.lower()} that a bin spans."
    sheet = Sheet(book, "Distribution", "Distribution of welfare", about)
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
        "Welfare",
        "From",
        "To under",
        "Share of people",
        f"Below the line ({words.amount})",
        "Others",
    ]
    sheet.table(headings, rows)
    sheet.histogram_chart((5, 6), f"Welfare in {words.unit}", height)


def _lorenz(book: Workbook, points: list[Point], words: Wording) -> None:
    sheet = Sheet(book, "Lorenz curve", "Lorenz curve", f"{words.source}.")
    rows = [[(point.rank, SHARE), (point.value, PERCENT), (point.rank, SHARE)] for point in points]
    sheet.table(["Share of people, poorest first", "Share of all welfare", "Equality"], rows)
    sheet.curve_chart(1, (2, 3), "Share of all welfare", "0%", most=1)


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
