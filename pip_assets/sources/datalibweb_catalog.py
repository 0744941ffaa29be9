"""Datalibweb's CSV catalog as a `Catalog`. One that is in doubt is refused whole, so it retires nothing."""

import csv
import io
from collections.abc import Iterator, Mapping
from itertools import islice

from pip_assets.model.catalog import Catalog, CatalogEntry
from pip_assets.model.findings import Finding
from pip_assets.model.ids import KNOWN_MODULES, WELFARE_MODULES, parse_survey_id
from pip_assets.sources.datalibweb_replies import ASK_THE_TEAM, error_columns, error_reply, login_page
from pip_assets.sources.exchange import Failure
from pip_assets.sources.file_names import misnamed, printable, survey_id_of

REQUIRED_COLUMNS = ("ServerAlias", "Country", "Year", "Survey", "FilePath", "Ext", "Checksum")
MAX_COLUMNS = 200
MAX_NAMED_FINDINGS = 100
_SPELLINGS = {name.lower(): name for name in (*REQUIRED_COLUMNS, "FileSize", "Timestamp")}


def parse_catalog(text: str, known: Mapping[str, CatalogEntry]) -> Catalog:
    chosen: dict[str, CatalogEntry] = {}
    left_out = set()

    def preference(entry: CatalogEntry) -> tuple[bool, list[str]]:
        # Neither a second spelling nor the order of the rows may rename a survey.
        return entry.survey_id not in known, [entry.survey_id, *entry.columns.values()]

    for row in _rows(text):
        if row["Ext"].lower().removeprefix(".") != "dta":
            continue
        # Only this last part is ever used, and only when it fits the grammar of survey ids.
        file_name = row["FilePath"].replace("\\", "/").rpartition("/")[2]
        survey_id = survey_id_of(file_name)
        if survey_id is None:
            if row["Country"].lower() != "support":
                left_out.add(file_name)
            continue
        if parse_survey_id(survey_id).module not in KNOWN_MODULES:
            continue
        if not row["Checksum"]:
            raise _untrusted(f"gives no checksum for {file_name}")
        entry = CatalogEntry(survey_id, file_name, row["Checksum"], columns=row)
        other = chosen.setdefault(survey_id.upper(), entry)
        if other.checksum != entry.checksum:
            raise _untrusted(f"lists {file_name} twice with different checksums")
        if other is not entry:
            chosen[survey_id.upper()] = min(other, entry, key=preference)
    if not any(parse_survey_id(survey_id).module in WELFARE_MODULES for survey_id in chosen):
        raise _untrusted("lists no survey")
    entries = {entry.survey_id: entry for _, entry in sorted(chosen.items())}
    return Catalog(entries, findings=_findings(sorted(left_out)))


def _rows(text: str) -> Iterator[dict[str, str]]:
    if text.lstrip().startswith("<"):
        raise login_page()
    reader = csv.reader(io.StringIO(text, newline=""), strict=True)
    filled = (row for row in reader if any(map(str.strip, row)))
    try:
        header = [_SPELLINGS.get(name.strip().lower(), name.strip()) for name in next(filled, [])]
        errors = error_columns(header)
        if errors and not set(REQUIRED_COLUMNS) <= set(header):
            raise error_reply(header, list(islice(filled, 10)))
        _check_header(header)
        for row in filled:
            if len(row) != len(header):
                raise _untrusted(f"has {len(row):,} fields in line {reader.line_num:,}, not {len(header)}")
            if any(row[place].strip() for place in errors):
                raise error_reply([header[place] for place in errors], [[row[place] for place in errors]])
            yield {name: value.strip() for name, value in zip(header, row, strict=True) if name}
    except csv.Error as error:
        raise _untrusted(f"is not CSV in line {reader.line_num:,} ({error})") from None


def _check_header(header: list[str]) -> None:
    if not header:
        raise _untrusted("is empty")
    if len(header) > MAX_COLUMNS:
        raise _untrusted(f"has more than the limit of {MAX_COLUMNS} columns")
    if missing := [name for name in REQUIRED_COLUMNS if name not in header]:
        raise _untrusted(f"has no column {', '.join(missing)}")
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise _untrusted(f"has the column {printable(repeated[0])} twice")


def _findings(left_out: list[str]) -> tuple[Finding, ...]:
    findings = [misnamed(name) for name in left_out[:MAX_NAMED_FINDINGS]]
    if further := len(left_out) - len(findings):
        message = f"{further:,} more Stata files were left out because they are not named as surveys."
        findings.append(Finding("warning", findings[0].code, message, findings[0].description, further))
    return tuple(findings)


def _untrusted(fault: str) -> Failure:
    return Failure(f"sent a catalog that {fault}", ASK_THE_TEAM)
