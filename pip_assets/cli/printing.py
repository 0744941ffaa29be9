"""Tables and messages for people, and JSON for programs. Users' text is never read as markup."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from pip_assets.cli.screenful import Listing, Piece, console, screen
from pip_assets.model.findings import WORST_FIRST, Finding
from pip_assets.model.wording import visible

if TYPE_CHECKING:
    from rich.text import Text

T = TypeVar("T")

PRINTS_JSON = ContextVar("prints_json", default=False)
_SHORT_TABLE = 15
_CONTROLS_THAT_JSON_ALLOWS = re.compile(rb"\x7f|\xc2[\x80-\x9f]")
_STYLES = {
    **dict.fromkeys(("success", "valid", "passed"), "green"),
    **dict.fromkeys(("partial", "warning", "invalid", "unfinished"), "yellow"),
    **dict.fromkeys(("failed", "error"), "red"),
    **dict.fromkeys(("no work", "not run", "inactive", "note"), "dim"),
}


def print_json(value: object) -> None:
    encoded = msgspec.json.format(msgspec.json.encode(value, enc_hook=os.fspath), indent=2)
    encoded = _CONTROLS_THAT_JSON_ALLOWS.sub(lambda found: b"\\u%04x" % found[0][-1], encoded)
    sys.stdout.flush()
    sys.stdout.buffer.write(encoded + b"\n")
    sys.stdout.buffer.flush()


def say(message: str = "", style: str = "", *, stderr: bool = False) -> None:
    screen().add(Piece(_text(message, style), stderr))


def flush() -> None:
    """Call it before a question, since whatever follows a list is held until the command ends."""
    screen().flush()


def print_list(
    items: Sequence[T],
    show: Callable[[T], object] = lambda item: say(str(item)),
    *,
    what: str,
    title: str = "",
    **options: Any,
) -> None:
    """As many of the first items as two screens have room for. `options` are those of `Listing`."""

    def draw(count: int) -> None:
        if title:
            say(title, "bold")
        for item in items[:count]:
            show(item)

    screen().add(Listing(len(items), draw, what, **options))


def print_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    what: str = "",
    title: str | None = None,
    ranks: Sequence[Any] = (),
    is_whole: bool = False,
    **options: Any,
) -> None:
    """Numbers are set to the right. A long table, or one that says `what` its rows are, is cut to fit.

    If it is cut, the rows with the lowest `ranks` are shown.
    """
    rows = list(rows)
    order = sorted(range(len(rows)), key=lambda at: ranks[at] if ranks else at)

    def draw(count: int) -> None:
        if title is not None:
            say(title, "bold")
        _print_whole_table(headers, rows if count == len(rows) else [rows[at] for at in order[:count]])

    if is_whole or (not what and len(rows) <= _SHORT_TABLE):
        draw(len(rows))
    else:
        screen().add(Listing(len(rows), draw, what or "rows", **options))


def _print_whole_table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        is_numeric = any(_is_number(row[index]) for row in rows)
        table.add_column(_text(header), justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(_text(text, _STYLES.get(text, "")) for text in map(_cell, row)))
    screen().add(Piece(table))


def print_figures(headers: Sequence[str], rows: Sequence[Sequence[str]], labels: int, **options: Any) -> None:
    """The columns after the first `labels` hold formatted numbers, and are set to the right."""
    widths = [
        max(map(len, column)) * (at >= labels) for at, column in enumerate(zip(headers, *rows, strict=True))
    ]
    titles, *cells = (list(map(str.rjust, row, widths)) for row in (headers, *rows))
    print_table(titles, cells, **options)


def print_findings(
    findings: Iterable[Finding], *, what: str = "findings", stderr: bool = False, **options: Any
) -> None:
    """If they are cut, the gravest are shown."""
    findings = list(findings)
    gravest = sorted(findings, key=lambda finding: WORST_FIRST.index(finding.severity))

    def draw(count: int) -> None:
        for finding in findings if count == len(findings) else gravest[:count]:
            print_finding(finding, stderr=stderr)

    screen().add(Listing(len(findings), draw, what, stderr=stderr, **options))


def print_finding(finding: Finding, *, stderr: bool = False) -> None:
    line = f", line {finding.line}" if finding.line else ""
    place = f"{finding.file}{line}: " if finding.file and not finding.message.startswith(finding.file) else ""
    text = _text(f"{finding.severity}: ", _STYLES[finding.severity])
    screen().add(Piece(text + _text(place + finding.message), stderr))


def precisely(value: object) -> str:
    """An input's value, with enough digits to tell it from another."""
    return "none" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _text(text: str, style: str = "") -> "Text":
    from rich.text import Text

    # On its own, a carriage return would let a label overwrite its line.
    return Text(visible(text).replace("\r\n", "\n").replace("\r", r"\x0d"), style)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return "" if value != value else f"{value:,.4f}"
        case datetime():
            return f"{value.astimezone():%Y-%m-%d %H:%M}"
    return str(value)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None] | None]:
    """On a terminal, shows the progress that it is given, and that of a file being read or written."""
    if not sys.stderr.isatty() or PRINTS_JSON.get():
        yield None
        return
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn

    from pip_assets.formats.progress import watched_by

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, TimeElapsedColumn(), console=console(stderr=True), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task(title, total=None)
        of_file: dict[tuple[str, int | None], TaskID] = {}

        def show(doing: str, done: int, total: int | None) -> None:
            if (doing, total) not in of_file:
                if of_file:
                    bar.remove_task(of_file.popitem()[1])
                of_file[doing, total] = bar.add_task(_text(doing).plain, total=total)
            bar.update(of_file[doing, total], completed=done)

        with watched_by(show):
            yield lambda done, total: bar.update(task, completed=done, total=total)
