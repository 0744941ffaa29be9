"""Poverty profiles."""

import os
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pip_assets.analysis.poverty_profile.choice import output_named
from pip_assets.analysis.versions import CURRENT, store_snapshot
from pip_assets.estimates.query import Lines, query_of
from pip_assets.surveys.request import Names, names
from pip_assets.workspace.base import WorkspaceBase

if TYPE_CHECKING:
    from pip_assets.analysis.poverty_profile.contents import PovertyProfile


class PovertyProfiles(WorkspaceBase):
    def profile(
        self,
        pip_id: str | None = None,
        *,
        by: Names = None,
        line: Lines = None,
        line_lcu: Lines = None,
        line_column: Names = None,
        line_relative: Lines = None,
        of: str | None = None,
        against: str | None = None,
        price_ratio: float | None = None,
        out: str | os.PathLike[str] | None = None,
    ) -> "PovertyProfile":
        """Writes one survey's poverty profile as a workbook and an HTML page, and returns its figures.

        `pip_id` may be a survey's id or a dataset's name, or be left out if there is one output. A profile
        has one line, given as for `estimates`; by default the first that is configured. Growth is measured
        `against` an earlier survey, by default the latest comparable one, in PPP dollars or else with
        `price_ratio`: this survey's prices over that one's. `out` is a folder, or either file. The result's
        `workbook` and `page` are the two paths.
        """
        from pip_assets.analysis.poverty_profile.build import build_profile
        from pip_assets.release.destinations import require_safe_destination
        from pip_assets.report.poverty_profile.files import profile_paths, write_profile

        project = self.project()
        query = query_of(
            project.settings,
            None,
            line,
            line_lcu,
            line_columns=line_column,
            lines_relative=line_relative,
            of=of,
            se=True,
        )
        if query.lines == query_of(project.settings).lines and not line:
            query = replace(query, lines=query.lines[:1])
        snapshot = store_snapshot(project, CURRENT)
        output = output_named(snapshot, pip_id)
        paths = profile_paths(project.root, out, output.pip_id)
        for path in paths:
            require_safe_destination(project, path)
        profile = build_profile(snapshot, output, query, names(by, "--by"), against, price_ratio)
        return write_profile(project, profile, *paths)
