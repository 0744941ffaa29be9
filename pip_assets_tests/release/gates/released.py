"""A workspace with a promoted release, to which tests then do harm."""

import shlex

import numpy as np

from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder, survey_table

V1, V2, V3 = (f"XAA_2018_HBS_V01_M_V0{n}_A_GMD_GPWG" for n in (1, 2, 3))
OUTPUT = "XAA_2018_HBS_CON_GPWG"
OTHERS = [f"XAA_{year}_HBS_V01_M_V01_A_GMD_GPWG" for year in (2014, 2016)]


class Released(WorkspaceBuilder):
    def __init__(self, root):
        super().__init__(root)
        self.workspace = Workspace(root)
        self.set_config("workers", 0)
        for survey_id in (*OTHERS, V1):
            self.add_survey(survey_id)
        self.release("20230101")

    def copy(self, root):
        twin = super().copy(root)
        twin.workspace = Workspace(root)
        return twin

    def release(self, next_date):
        self.workspace.run()
        self.workspace.freeze_release()
        self.workspace.promote_release()
        self.set_config("release", next_date)

    def add_invalid(self, survey_id):
        table = survey_table(survey_id)
        self.add_survey(survey_id, table.assign(welfare=table.welfare.where(np.arange(len(table)) > 5)))

    def add_mislabelled(self, survey_id):
        """It is invalid for a column that no figure depends on."""
        table = survey_table(survey_id).assign(literacy=np.int8(1))
        self.add_survey(survey_id, table)
        table.to_stata(
            self.paths[survey_id], write_index=False, value_labels={"literacy": {0: "Yes", 1: "No"}}
        )

    def command(self, *words):
        return command(self.root, *words)

    def follow(self, remedy):
        """Types a command that a finding offers."""
        ended = self.command(*shlex.split(remedy.replace('"..."', '"As agreed"'))[1:])
        assert ended.status == 0, ended

    def blocking(self, run=True):
        if run:
            self.workspace.run()
        return self.workspace.check_release().blocking
