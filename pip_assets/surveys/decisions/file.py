"""decisions.csv, which `decide` writes and people may edit."""

from collections.abc import Callable
from pathlib import Path

from pip_assets.formats.dates import DateReader
from pip_assets.ingest.registry import Registry, Row, editing_registries
from pip_assets.model.decisions import KINDS, Decision
from pip_assets.model.errors import TableError
from pip_assets.model.ids import ID_EXAMPLE, is_survey_id
from pip_assets.model.wording import did_you_mean

_FILLED = ("survey_id", "decision", "reason", "author")
# `until` is required too, since a misspelt heading would make every embargo last for ever.
_FILE = Registry((*_FILLED, "date", "until", "file_sha256", "public_note"), (*_FILLED, "until"))
_HASH_MARK = "x"  # It keeps a spreadsheet from taking a hash for a number.


def read_decisions(path: Path) -> list[Decision]:
    """Raises `TableError` for a row that cannot be understood, so that a slip never lifts an embargo."""
    return [decision for decision, _ in _read(path)]


def edit_decisions(path: Path, drops: Callable[[Decision], bool], new: Decision | None) -> list[Decision]:
    """Removes some rows, which it returns, and adds one. Columns that people added are kept."""
    with editing_registries(path.parent):
        rows = _read(path)
        # Our dates beside a spreadsheet's own spelling of the others would be harder to read back.
        kept = [{**row, **_dates_of(each, row)} for each, row in rows if not drops(each)]
        if new:
            hashed = {"file_sha256": new.sha256 and _HASH_MARK + new.sha256}
            words = {name: getattr(new, name) for name in (*_FILLED, "public_note")}
            kept.append(words | _dates_of(new, Row()) | hashed)
        dropped = [each for each, _ in rows if drops(each)]
        if new or dropped:
            _FILE.write(path, kept)
    return dropped


def _dates_of(decision: Decision, row: Row) -> dict[str, str]:
    return {"date": str(decision.date or row["date"]), "until": str(decision.until or "")}


def _read(path: Path) -> list[tuple[Decision, Row]]:
    rows = [row for row in _FILE.read(path) if any(row[name] for name in _FILLED)]
    dates = DateReader(row[column] for row in rows for column in ("date", "until"))
    found: dict[object, tuple[Decision, Row]] = {}
    for row in rows:
        decision = _decision(f"{path}, row {row.number}", row, dates)
        key = decision.survey.family if decision.decision == "use" else decision.key
        if key in found:
            raise TableError(
                f"{path}, rows {found[key][1].number} and {row.number} both say `{decision.decision}` of the "
                f"survey of {decision.survey_id}. Delete one."
            )
        found[key] = decision, row
    return list(found.values())


def _decision(place: str, row: Row, dates: DateReader) -> Decision:
    if blank := [name for name in _FILLED if not row[name]]:
        raise TableError(f"{place} has no {' or '.join(blank)}. Fill it in, or delete the row.")
    survey_id, kind = row["survey_id"].upper().removesuffix(".DTA"), row["decision"].lower()
    if not is_survey_id(survey_id):
        raise TableError(f"{place}: {row['survey_id'][:80]!r} is not a survey_id such as {ID_EXAMPLE}.")
    if kind not in KINDS:
        raise TableError(
            f"{place}: {kind[:40]!r} is not one of {', '.join(KINDS)}.{did_you_mean(kind, KINDS)}"
        )
    return Decision(
        survey_id=survey_id,
        decision=kind,
        reason=row["reason"],
        author=row["author"],
        date=dates.if_clear(row["date"]),
        until=dates.required(row["until"], f"{place}: until"),
        sha256=row["file_sha256"].lower().removeprefix(_HASH_MARK),
        public_note=row["public_note"],
    )
