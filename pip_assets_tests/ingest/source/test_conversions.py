from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.delivered_survey import PIP_ID, deliver, describe, households
from pip_assets_tests.support.two_surveys import two_surveys


def test_explain_starts_at_the_delivery_unless_its_file_has_changed(tmp_path):
    two_surveys(tmp_path)
    describe(tmp_path, **deliver(tmp_path, "hh.csv", households()))
    Workspace(tmp_path).run()
    assert command(tmp_path, "explain", PIP_ID).out.splitlines()[1:4] == [
        "Delivery   deliveries/hh.csv, by datasets/lcs.yml",
        "           welfare = spend x 12 (a month's amount) / size",
        "           weight = wt x size",
    ]
    describe(tmp_path, weight=None)
    assert "has changed" in Workspace(tmp_path).explain(PIP_ID).delivery[0]
