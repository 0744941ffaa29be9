"""Tables and messages for people, and JSON for programs. Users' text is never read as markup."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar

import msgspec

from pip_assets.model.findings import Finding
from pip_assets.model.wording import and_more, visible

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

T = TypeVar("T")

ROWS_SHOWN = 40
PRINTS_JSON = ContextVar("prints_json", default=False)
_PIPED_WIDTH = 10_000  # A file or a pipe has no edge to wrap at.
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


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def say(message: str = "", style: str = "", *, stderr: bool = False) -> None:
    console(stderr=stderr).print(_text(message, style), soft_wrap=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, show_all: bool = True) -> None:
    """Numbers are set to the right. Unless `show_all`, a terminal gets the first rows only."""
    from rich import box
    from rich.table import Table

    rows = list(rows)
    shown = first(rows, show_all)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        is_numeric = any(_is_number(row[index]) for row in shown)
        table.add_column(_text(header), justify="right" if is_numeric else "left", overflow="fold")
    for row in shown:
        table.add_row(*(_text(text, _STYLES.get(text, "")) for text in map(_cell, row)))
    console().print(table)
    say_rest(len(rows) - len(shown))


def print_figures(
    headers: Sequence[str], rows: Sequence[Sequence[str]], labels: int, show_all: bool = True
) -> None:
    """The columns after the first `labels` hold formatted numbers, and are set to the right."""
    widths = [
        max(map(len, column)) * (at >= labels) for at, column in enumerate(zip(headers, *rows, strict=True))
    ]
    titles, *cells = (list(map(str.rjust, row, widths)) for row in (headers, *rows))
    print_table(titles, cells, show_all=show_all)


def print_findings(findings: Iterable[Finding], *, stderr: bool = False) -> None:
    for finding in findings:
        line = f", line {finding.line}" if finding.line else ""
        place = (
            f"{finding.file}{line}: " if finding.file and not finding.message.startswith(finding.file) else ""
        )
        text = _text(f"{finding.severity}: ", _STYLES[finding.severity])
        console(stderr=stderr).print(text + _text(place + finding.message), soft_wrap=True)


def first(items: Sequence[T], show_all: bool, most: int = ROWS_SHOWN) -> Sequence[T]:
    """Those to show: a terminal gets the first few, unless `show_all`. Follow them with `say_rest`."""
    return items if show_all or not sys.stdout.isatty() else items[:most]


def say_rest(count: int, advice: str = "--all shows them.") -> None:
    if count > 0:
        say(f"... {and_more(count)}. {advice}", "dim")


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
