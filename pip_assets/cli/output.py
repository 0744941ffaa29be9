"""Gives a command's rows as JSON, as CSV or in a file."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pip_assets.cli.printing import print_json, say
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import counted

if TYPE_CHECKING:
    from pip_assets.inventories.fields import Fields
    from pip_assets.inventories.tables import Table
    from pip_assets.workspace import Workspace


class Output:
    """Refuses bad options before any long work."""

    def __init__(self, workspace: "Workspace", out: Path | None, csv: bool, json: bool) -> None:
        self._out, self._csv, self._json = out, csv, json
        if csv and json:
            raise UsageError("--csv and --json each take the whole output. Give one.")
        if out:
            from pip_assets.release.destinations import require_safe_destination

            if out.suffix.lower() not in (".csv", ".dta", ".parquet"):
                raise UsageError(f"--out: {out.name} should end in .csv, .dta or .parquet.")
            require_safe_destination(workspace.project(), out)

    def give(
        self, rows: Sequence[object], fields: "Fields", table: "Callable[[], Table]", document: object = None
    ) -> bool:
        """False if none of the three was asked for. `document` is the JSON, if that is more than the rows."""
        if self._out:
            _write(table(), fields, self._out)
        if self._json:
            print_json(document or rows)
        elif self._csv:
            from pip_assets.formats.export import write_csv

            write_csv(table().to_arrow(), sys.stdout.buffer)
            sys.stdout.buffer.flush()
        elif self._out:
            say(f"Wrote {counted(len(rows), 'row')} to {self._out}.")
        return bool(self._out or self._csv or self._json)


def _write(table: "Table", fields: "Fields", path: Path) -> None:
    from pip_assets.formats.export import write_table
    from pip_assets.inventories.fields import stata_variables

    format = path.suffix.lower().removeprefix(".")
    write_table(table.to_arrow(), path.expanduser(), format, stata_variables(fields))  # type: ignore[arg-type]
