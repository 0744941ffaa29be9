"""A built workspace with one survey of each kind."""

from pip_assets import Workspace
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder, survey_table

PLAIN, PLAIN_ID = "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG", "XAA_2018_HBS_CON_GPWG"
AREAS, AREAS_ID = "XAB_2016_LSMS_V01_M_V01_A_GMD_GPWG", "XAB_2016_LSMS_CON_GPWG"
GROUPS, GROUPS_ID = "XAC_1995_HES_V01_M_V01_A_GMD_GROUP", "XAC_1995_HES_CON_GROUP"
DECILE_MEANS = [690, 1000, 1240, 1470, 1720, 2000, 2330, 2760, 3450, 5380]


class Varied(WorkspaceBuilder):
    @property
    def workspace(self):
        return Workspace(self.root)

    def run(self):
        return self.workspace.run()

    def snapshot(self):
        return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in self.root.rglob("*")}


def varied_workspace(root):
    builder = Varied(root)
    builder.set_config("workers", 0)
    builder.set_config("estimates.lines", 6.85)
    builder.add_survey(PLAIN, rows=60)
    builder.add_survey(AREAS, rows=60, urban_rural=True)
    builder.add_survey(GROUPS, survey_table(GROUPS).assign(welfare=DECILE_MEANS))
    assert builder.run().outcome == "success"
    return builder


def changes(diff, level="national"):
    return {(c.pip_id, c.measure): c for c in diff.changed if c.reporting_level == level}


def causes(diff):
    """By pip_id. Fails unless each change's causes add up."""
    found = {}
    for change in diff.changed:
        assert abs(sum(change.causes.values()) - (change.new - change.old)) < 1e-9
        found.setdefault(change.pip_id, set()).update(change.causes)
    return found
