"""A workspace with a frozen release, and one of each kind of news since."""

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import OwnSurvey, write_rows
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder, survey_table

MARKUP = """</script><img src=x onerror="window.hacked=1"><b>{{ 7*7 }}</b>"""
FROZEN = "20220909_2017_TEST"
RICHEST, HEAVIEST, HOUSEHOLD = 918_273.0, 645_546.0, "house-31337"


def survey(name):
    return f"{name}_HBS_V01_M_V01_A_GMD_GPWG"


class Story(WorkspaceBuilder):
    def __init__(self, root):
        dataset = OwnSurvey(root)
        super().__init__(root)
        self.set_config("workers", 0)
        self._first_release()
        self.set_config("release", "20230328")
        self._revise()
        self._lose_and_gain()
        dataset.describe(
            framework={"welfare_type": "income", "survey_year": 2024}, cpi={2017: 1.3}, in_release=True
        )
        self.set_ppp("XTU", 2.0)
        self.set_pop("XTU", 2024, 22_000)
        query = {"id": "q1", "priority": "blocker", "status": "open", "label": f"Asked {MARKUP}"}
        write_rows(dataset.questions_file, [query | {"answer": MARKUP}])
        Workspace(root).run()
        Workspace(root).waive(
            "complete", subjects="XAA_2020_HBS", reason=f"Waived {MARKUP}", who="Release manager"
        )

    def _first_release(self):
        marked = survey_table(survey("XAA_2010"))
        marked.loc[0, ["welfare", "weight", "hhid", "subnatid1"]] = RICHEST, HEAVIEST, HOUSEHOLD, MARKUP
        self.add_survey(survey("XAA_2010"), marked)
        for name in ("XAA_2012", "XAA_2014", "XAA_2016", "XAB_2015", "XAC_2015"):
            self.add_survey(survey(name))
        for name in ("XAA_2014", "XAA_2016"):
            self.set_pfw(survey(name), comparability=1)
        self.set_pfw(survey("XAA_2016"), region="North")
        self.set_pfw(survey("XAB_2015"), region="South", ctryname=f"Named {MARKUP}")
        Workspace(self.root).run()
        frozen = command(self.root, "release", "freeze")
        assert frozen.status == 0, frozen

    def _revise(self):
        """The CPI takes a fifth off one mean. Against it, a halved PPP doubles it."""
        self.old_mean = self.expected_mean_ppp("XAB_2015_HBS_CON_GPWG")
        self.set_cpi(survey("XAB_2015"), self.cpi(survey("XAB_2015")) * 1.25)
        self.set_ppp("XAB", self.tables.ppp["XAB", "national"]["ppp_2017_v1_v2"] / 2)
        self.set_cpi(survey("XAA_2012"), self.cpi(survey("XAA_2012")) * 2)

    def _lose_and_gain(self):
        self.remove_survey(survey("XAC_2015"))
        self.remove_pfw(survey("XAC_2015"))
        for name in ("XAA_2018", "XAA_2020"):
            self.set_pfw(survey(name), region="North")
        self.add_survey(survey("XAD_2019"), welfare_type="income")
        invalid = survey_table(survey("XAE_2019"))
        invalid.loc[:9, "welfare"] = None
        self.add_survey(survey("XAE_2019"), invalid)
        self.add_survey(survey("XAF_2019"))
        self.corrupt_survey(survey("XAF_2019"))
