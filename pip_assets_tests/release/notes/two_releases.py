"""Two releases of the small world, with one country-year of each kind between them."""

from pip_assets import Workspace
from pip_assets_tests.support.world_builder import survey_id

OLD, NEW = "20220909", "20230101"
REASON, AUTHOR, NOTE = "The minister objects", "Quentin Quibble", '=1+1 <b>A "revision" is expected</b>'
NAME = "=SUM(A1)<img src=x onerror=alert(1)>"


def freeze(world, date, public_note=""):
    world.set_config("release", date)
    workspace = Workspace(world.root)
    workspace.run(allow_retirements=True, workers=0)
    for gate in {finding.gate for finding in workspace.check_release().blocking}:
        workspace.waive(gate, reason=REASON, who=AUTHOR, public_note=public_note)
    return workspace.freeze_release().path


def revise(world):
    """At $2 in 2016, XAA goes from 25% to 50%, XAB from 20% to 25%, and XAD from 10% to 5%."""
    Workspace(world.root).decide(
        survey_id("XAA", 2016), "withhold", reason=REASON, author=AUTHOR, public_note=NOTE
    )
    world.set_cpi(survey_id("XAB", 2014), 1.25)
    world.remove_survey(survey_id("XAD", 2011))
    world.remove_pfw(survey_id("XAD", 2011))
    world.add_even_survey("XAD", 2011, 20, acronym="LSMS")
    world.add_even_survey("XAD", 2016, 40)
    countries = world.root / "auxiliary/country_list.csv"
    countries.write_text(countries.read_text("utf-8").replace("Land of XAB", NAME), "utf-8")
