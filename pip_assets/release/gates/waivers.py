"""The waivers file: a CSV that people edit, with a row for each finding that may be released in spite of."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from pip_assets.formats.dates import DateReader
from pip_assets.ingest.registry import Registry, Row
from pip_assets.model.errors import TableError
from pip_assets.model.release_check import GateFinding, Waiver
from pip_assets.model.signing import is_placeholder

_NAMING = ("gate", "code", "subject")
_FILLED = (*_NAMING, "evidence", "reason", "who")
# `expires` is required too, since a misspelt heading would make every waiver last for ever.
_FILE = Registry((*_FILLED, "given", "expires", "public_note", "finding"), (*_FILLED, "expires"))


def read_waivers(path: Path) -> list[Waiver]:
    """Raises `TableError` for a row that cannot be understood, so that a slip neither lifts nor hides one."""
    rows = _FILE.read(path)
    dates = DateReader(row[column] for row in rows for column in ("given", "expires"))
    return [_waiver(path, row, dates) for row in rows if any(row[name] for name in _FILLED)]


def apply_waivers(
    findings: Iterable[GateFinding], waivers: Sequence[Waiver], today: date
) -> tuple[list[GateFinding], list[Waiver]]:
    """The findings with `blocks`, `waiver` and `lapsed` set, and the waivers that name none of the errors."""
    by_name = defaultdict(list)
    for waiver in waivers:
        by_name[_name(waiver.gate, waiver.code, waiver.subject)].append(waiver)
    judged, named = [], set()
    for finding in findings:
        if finding.severity == "error":
            named.add(name := _name(finding.gate, finding.code, finding.subject))
            finding = _judged(finding, by_name.get(name, []) if finding.waivable else [], today)
        judged.append(finding)
    return judged, [waiver for name, some in by_name.items() if name not in named for waiver in some]


def add_waivers(path: Path, findings: Sequence[GateFinding], signed: Mapping[str, str]) -> None:
    """Appends a row for each finding, with the cells in `signed`.

    Rows that have lapsed stay, as the record of who allowed what.
    """
    rows = _FILE.read(path)
    # Our dates beside a spreadsheet's own spelling of the others would be harder to read back.
    for row, waiver in zip((r for r in rows if any(r[n] for n in _FILLED)), read_waivers(path), strict=True):
        row.update(given=str(waiver.given or row["given"]), expires=str(waiver.expires or ""))
    added = [
        {name: getattr(finding, name) for name in (*_NAMING, "evidence")}
        | dict(signed)
        | {"finding": finding.message}
        for finding in findings
    ]
    _FILE.write(path, [*rows, *added])


def _judged(finding: GateFinding, waivers: Sequence[Waiver], today: date) -> GateFinding:
    same_data = [waiver for waiver in waivers if waiver.evidence == finding.evidence]
    holding = [waiver for waiver in same_data if not waiver.expires or today < waiver.expires]
    if signed := [each for each in holding if not any(map(is_placeholder, (each.reason, each.who)))]:
        return replace(finding, waiver=signed[-1])
    lapsed = None
    if holding:
        lapsed = "Its waiver does not count, as the reason or the name in that row is a placeholder."
    elif same_data:
        lapsed = f"The waiver by {same_data[-1].who} lapsed on {same_data[-1].expires}."
    elif waivers:
        lapsed = f"The waiver by {waivers[-1].who} has lapsed, as the data that it covered changed."
    return replace(finding, blocks=True, lapsed=lapsed)


def _name(*parts: str) -> tuple[str, ...]:
    return tuple(" ".join(part.casefold().split()) for part in parts)


def _waiver(path: Path, row: Row, dates: DateReader) -> Waiver:
    place = f"{path}, row {row.number}"
    if blank := [name for name in _FILLED if not row[name]]:
        raise TableError(
            f"{place} has no {' or '.join(blank)}. Fill it in, or delete the row and let "
            "`pip-assets release waive` write it."
        )
    return Waiver(
        gate=row["gate"].lower(),
        code=row["code"].lower(),
        subject=row["subject"],
        evidence=row["evidence"].lower(),
        reason=row["reason"],
        who=row["who"],
        given=dates.if_clear(row["given"]),
        expires=dates.required(row["expires"], f"{place}: expires"),
        public_note=row["public_note"],
    )
