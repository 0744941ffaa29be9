"""Makes an empty workspace."""

import os
from datetime import date
from pathlib import Path

from pip_assets.config.loading import FILE_NAME, workspace_root
from pip_assets.formats.atomic import make_folder
from pip_assets.formats.file_errors import why
from pip_assets.model.errors import UsageError

_SETTINGS = """\
release: "{release}"   # The release being prepared, as YYYYMMDD.
identity: TEST        # PROD, INT or TEST.
ppp_year: 2021
estimates:
  lines: [3.00, 4.20, 8.30]   # PIP's three. They follow ppp_year: 2.15, 3.65 and 6.85 in 2017.
lineup:
  method: pip-2025    # For the world's totals, which need the table country_list.
source:
  type: folder        # .dta files named by survey_id, in subfolders too.
  path: surveys
# For Datalibweb, set DATALIBWEB_TOKEN and use this in place of the three lines above:
# source: {{type: datalibweb, url: "https://HOST/dlw/api"}}
auxiliary: auxiliary  # pfw, cpi, ppp and pop; optionally spop, gdp, pce and gdm.
store: store
"""


def create_workspace(directory: str | os.PathLike[str] | None) -> Path:
    root = workspace_root(directory)
    if (root / FILE_NAME).exists():
        raise UsageError(f"{root} is a workspace already, and its {FILE_NAME} was left as it is.")
    try:
        for folder in ("surveys", "auxiliary"):
            make_folder(root / folder)
        with (root / FILE_NAME).open("x", encoding="utf-8") as file:
            file.write(_SETTINGS.format(release=f"{date.today():%Y%m%d}"))
    except OSError as error:
        raise UsageError(
            f"A workspace cannot be made in {root}: {why(error)}. Name a folder that you can write to."
        ) from error
    return root
