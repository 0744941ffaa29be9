"""A workspace whose second release has much that a reviewer must not miss."""

from pip_assets import Workspace
from pip_assets_tests.report.story import survey
from pip_assets_tests.support.command import command
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder, survey_table

WRONG = "THA_2019_HBS_CON_GPWG"
MISSING = [f"Y{first}{second}_2015" for first in "AB" for second in "ABCDEFGHIJKLMNO"]


class Mishaps(WorkspaceBuilder):
    def __init__(self, root):
        super().__init__(root)
        self.set_config("workers", 0)
        self.set_config("estimates", {"min_households": 4})
        self._first_release()
        self.set_config("release", "20230328")
        self._go_wrong()
        for name, decision in (("XAW_2018", "withhold"), ("XAW_2015", "use")):
            made = command(root, "decide", survey(name), decision, "--reason", "Agreed", "--author", "ana")
            assert made.status == 0, made
        Workspace(root).run(force_surveys=[survey("THA_2019")])

    def _scaled(self, name, factor, rows=20):
        """Surveys that differ only by a factor."""
        table = survey_table(survey(name), seed=1, rows=rows)
        self.add_survey(survey(name), table.assign(welfare=table["welfare"] * factor), rows=rows)

    def _first_release(self):
        for at, year in enumerate(range(2016, 2020)):
            self._scaled(f"THA_{year}", 1 + at / 100)
            self.set_cpi(survey(f"THA_{year}"), 1.0)
            self.set_pfw(survey(f"THA_{year}"), ctryname="Thailand", region="East")
        for name in ("ARG_2015", "SOM_2017", "XAR_2015", "XAT_2015", "XAW_2015", "XAW_2018"):
            self.add_survey(survey(name))
        self.set_pfw(survey("ARG_2015"), ctryname="Argentina", survey_coverage="U")
        self.set_pfw(survey("SOM_2017"), ctryname="Somalia", region="Horn")
        self.set_cpi(survey("XAR_2015"), self.cpi(survey("XAR_2015")) / 4)  # Nobody is near the line.
        self.set_pop("XAT", 2015, 37)
        self.add_survey(survey("XAG_2015"), rows=8)
        self.set_pop("XAG", 2015, 3_800_000)  # What its weights add up to.
        self.small_means = [self.expected_mean_ppp("XAG_2015_HBS_CON_GPWG")]
        self.rich_mean = self.expected_mean_ppp("XAR_2015_HBS_CON_GPWG")
        Workspace(self.root).run()
        frozen = command(self.root, "release", "freeze")
        assert frozen.status == 0, frozen

    def _go_wrong(self):
        self._scaled("THA_2019", 1.03 / 12)
        self.set_cpi(survey("XAR_2015"), self.cpi(survey("XAR_2015")) * 1.25)
        self.set_cpi(survey("ARG_2015"), self.cpi(survey("ARG_2015")) * 2)
        self.set_cpi(survey("XAT_2015"), self.cpi(survey("XAT_2015")) * 2)
        self.remove_survey(survey("SOM_2017"))
        self.remove_pfw(survey("SOM_2017"))
        for name in MISSING:
            self.set_pfw(survey(name))
        self.set_pfw(survey(MISSING[0]), oth_welfare1_type="I", oth_welfare1_var="welfareother")
        for name in ("XAD_2015", "XAD_2016"):
            self._scaled(name, 3)
            self.set_pfw(survey(name), ctryname="Côte d'Azur")
        # One survey has grown out of two households, and a new one has only two.
        self.add_survey(survey("XAG_2015"))
        self._scaled("THA_2015", 100, rows=8)
        self.set_pfw(survey("THA_2015"), ctryname="Thailand", region="East")
        self.small_means.append(self.expected_mean_ppp("THA_2015_HBS_CON_GPWG"))
