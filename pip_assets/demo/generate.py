"""Writes the example workspace."""

import os
from datetime import datetime
from pathlib import Path

from pip_assets.config.loading import FILE_NAME
from pip_assets.demo.countries import SURVEYS
from pip_assets.demo.layouts import TABLES, write_csv
from pip_assets.demo.microdata import survey_records
from pip_assets.demo.tables import country_tables, demo_tables, revised_tables
from pip_assets.formats.atomic import write_atomically
from pip_assets.formats.file_errors import why
from pip_assets.model.errors import UsageError

# Written first, so it also tells a demo that was cut short from someone's own folder.
NOTICE_NAME = "SYNTHETIC.txt"
_NOTICE_TITLE = "The pip-assets demo. Every country, survey and figure in this folder is synthetic."
_STATA_LABEL = "SYNTHETIC: made by pip-assets demo; describes no real person or country"
_FILE_MANAGERS_OWN = {".ds_store", "desktop.ini", "thumbs.db"}
_SETTINGS = f"""\
# {_NOTICE_TITLE}
release: "20260401"   # YYYYMMDD
identity: TEST        # PROD, INT or TEST
ppp_year: 2021        # The tables also hold 2011 and 2017.
source:
  type: folder
  path: surveys
auxiliary: auxiliary
store: store
lineup:
  method: pip-2025
  years: 2010-2025
"""


def write_demo(directory: str | os.PathLike[str]) -> Path:
    """Writes the demo and returns its folder. One that is already there is left as it is."""
    root = Path(directory).expanduser().resolve()
    try:
        if not _holds_demo(root):
            _refuse_if_used(root)
        elif (root / FILE_NAME).exists():
            return root
        _write(root)
    except OSError as error:
        raise UsageError(
            f"The demo cannot be written to {root}: {why(error)}. Name a folder that you can write to."
        ) from error
    return root


def _holds_demo(root: Path) -> bool:
    notice = root / NOTICE_NAME
    return notice.is_file() and notice.read_bytes().startswith(_NOTICE_TITLE.encode())


def _refuse_if_used(root: Path) -> None:
    if root.is_file():
        raise UsageError(f"{root} is a file. Name a new or empty folder for the demo.")
    names = sorted(path.name for path in root.iterdir()) if root.exists() else []
    if others := [name for name in names if name.lower() not in _FILE_MANAGERS_OWN]:
        raise UsageError(
            f"{root} already holds something other than the demo, such as {others[0]}, and was left as it "
            "is. Name a new or empty folder."
        )


def _write(root: Path) -> None:
    root.mkdir(parents=True, exist_ok=True)
    listing = "".join(f"{survey.survey_id:<40}{survey.kind}\n" for survey in SURVEYS)
    (root / NOTICE_NAME).write_text(f"{_NOTICE_TITLE}\n\n{listing}", encoding="utf-8")
    for folder in ("auxiliary", "revision", "surveys"):
        (root / folder).mkdir(exist_ok=True)
    tables = demo_tables()
    for table in TABLES:
        write_csv(root / "auxiliary" / f"{table}.csv", tables.rows(table))
    for name, rows in country_tables().items():
        write_csv(root / "auxiliary" / f"{name}.csv", rows)
    write_csv(root / "revision" / "cpi.csv", revised_tables().rows("cpi"))
    for survey in SURVEYS:
        survey_records(survey).to_stata(
            root / "surveys" / f"{survey.survey_id}.dta",
            version=118,
            write_index=False,
            data_label=_STATA_LABEL,
            time_stamp=datetime(2026, 1, 1),  # The same bytes every time.
        )
    write_atomically(root / FILE_NAME, _SETTINGS.encode())  # Last, since it marks the demo as complete.
