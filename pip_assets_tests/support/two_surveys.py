"""The smallest workspace in which one survey can fail beside another."""

from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

FIRST, FIRST_OUTPUT = "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG", "XAA_2018_HBS_CON_GPWG"
SECOND, SECOND_OUTPUT = "XAB_2016_LSMS_V01_M_V01_A_GMD_GPWG", "XAB_2016_LSMS_CON_GPWG"


def two_surveys(root):
    builder = WorkspaceBuilder(root)
    builder.set_config("workers", 0)
    builder.add_survey(FIRST)
    builder.add_survey(SECOND)
    return builder
