"""Our figures beside another system's."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pip_assets.analysis.agreement.results import Agreement
from pip_assets.analysis.parallel import Progress
from pip_assets.analysis.passing_on import require_passable
from pip_assets.analysis.snapshots import Snapshot, StoreSnapshot
from pip_assets.analysis.versions import CURRENT
from pip_assets.estimates.query import query_of
from pip_assets.formats.atomic import write_atomically
from pip_assets.model.errors import PipAssetsError, UsageError
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.runs.plan import plan, plan_with
from pip_assets.surveys.planner import Planner
from pip_assets.surveys.request import Request
from pip_assets.workspace.base import WorkspaceBase
from pip_assets.workspace.figures import snapshot_named
from pip_assets.workspace.world import world_in

if TYPE_CHECKING:
    from pip_assets.analysis.agreement.our_rows import OurRow

_OF_WORLD = ("stale_totals", "decision_not_applied", "not_built", "no_estimates", "from_public_bins")


class Agreements(WorkspaceBase):
    def compare(
        self,
        file: str | os.PathLike[str],
        *,
        release: str | None = None,
        tolerance: float = 1e-6,
        out: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
    ) -> Agreement:
        """The exact figures of the last run, or of a `release`, beside a table in PIP's column names.

        It gives `matched`, `differing`, `only_ours`, `only_theirs` and `findings`. `tolerance` is a share
        of a figure's size, and absolute for rates. `out` names an HTML page to sign.
        """
        from pip_assets.analysis.agreement.build import judge
        from pip_assets.analysis.agreement.our_rows import lineup_rows, survey_rows, total_rows
        from pip_assets.analysis.agreement.their_table import read_their_table
        from pip_assets.release.destinations import require_safe_destination

        if not (isinstance(tolerance, int | float) and math.isfinite(tolerance) and 0 <= tolerance < 1):
            raise UsageError(f"--tolerance is a share, from 0 to below 1, such as 1e-6. It is {tolerance!r}.")
        project = self.project()
        if page := Path(out).expanduser() if out else None:
            if page.suffix.lower() != ".html":
                raise UsageError(f"--out: {page.name} should end in .html.")
            require_safe_destination(project, page)
        table = read_their_table(Path(file).expanduser())
        snapshot = snapshot_named(project, CURRENT if release is None else release)
        if page:
            require_passable(snapshot, with_totals=table.kind != "surveys")
        query, findings = query_of(project.settings, published=snapshot.query), list(_cautions(snapshot))
        ours: list[OurRow]
        if table.kind == "surveys":
            if isinstance(snapshot, ReleaseSnapshot):
                snapshot.allow_public_figures()
            ours, ppp_year = survey_rows(snapshot, query, table, progress), query.ppp_year
            findings += _left_out(snapshot, {row.place.country_code for row in table.rows})
        else:
            world = world_in(snapshot)
            rows = total_rows(world, table) if table.kind == "totals" else lineup_rows(snapshot, world, table)
            ours, ppp_year = list(rows), world.terms.ppp_year
            findings += (each for each in world.findings if each.code in _OF_WORLD)
        found = judge(table, ours, tolerance, against=_name(snapshot), ppp_year=ppp_year, findings=findings)
        if page:
            from pip_assets.report.agreement import agreement_page

            least = max(query.min_households, snapshot.query.min_households if snapshot.query else 1)
            write_atomically(page, agreement_page(project, found, least).encode())
        return found.agreement


def _name(snapshot: Snapshot) -> str:
    if isinstance(snapshot, StoreSnapshot):
        return f"version {snapshot.state.number} of the workspace"
    return f"release {snapshot.name}"


def _cautions(snapshot: Snapshot) -> Iterator[Finding]:
    if not snapshot.is_exact:
        message = "This copy of the release has only rounded figures, which may differ for that reason alone."
        yield Finding("warning", "rounded_release", message)
    if not isinstance(snapshot, StoreSnapshot) or snapshot.name != CURRENT:
        return
    project = snapshot.project
    try:
        if project.settings.source.type == "folder":
            work = plan(project, Request())
        else:  # A comparison asks no server.
            work = plan_with(Planner(project, Request(), snapshot.state, None))
    except PipAssetsError:
        message = "These figures may be out of date: the inputs cannot be read. `pip-assets plan` says why."
        yield Finding("warning", "out_of_date", message)
        return
    stale = [node.survey_id or node.entity_id for node in work.nodes if not node.expected_failure]
    if names := list(dict.fromkeys([*stale, *(each.survey_id for each in work.retirements)])):
        message = (
            f"These figures are out of date: inputs have changed since the last run, for "
            f"{some_of(names, 3)}. `pip-assets run` brings them up to date."
        )
        yield Finding("warning", "out_of_date", message, count=len(names))


def _left_out(snapshot: Snapshot, countries: set[str]) -> Iterator[Finding]:
    """Why we may lack rows of these countries. The reasons for a decision stay inside the team."""
    failures = snapshot.state.survey_failures().values() if isinstance(snapshot, StoreSnapshot) else ()
    for code, names, why in (
        ("not_built", {each.survey_id for each in failures}, "failed (see `pip-assets log`)"),
        ("surveys_withheld", {each.survey_id for each in snapshot.withheld.values()}, "are withheld"),
    ):
        if own := sorted(name for name in names if name[:3].upper() in countries):
            yield Finding("warning", code, f"Left out, as they {why}: {some_of(own, 3)}.", count=len(own))
