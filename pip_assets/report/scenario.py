"""A scenario as one offline HTML page. It is made to be passed on, so it has only rates and counts."""

from msgspec.structs import replace

from pip_assets.analysis.scenario.build import Scenario
from pip_assets.analysis.scenario.decomposition import CAUSES
from pip_assets.analysis.world.world import World
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.report.page import fill_page
from pip_assets.report.world_trend import trend_of
from pip_assets.surveys.project import Project

_OUT_OF_DATE = ("stale_totals", "decision_not_applied", "not_built")


def scenario_page(project: Project, scenario: Scenario) -> str:
    past, world, assumed = scenario.past, scenario.world, scenario.assumptions
    line = world.terms.lines[0]
    earlier = past.totals([line], range(past.terms.first_year, assumed.from_year))
    terms = replace(past.terms, lines=(line,), last_year=assumed.to_year)
    both = replace(world.stored, terms=terms, rows=[*earlier, *world.totals([line])])
    changes = [each for each in scenario.decomposition if each.poverty_line == line]
    return fill_page(
        project,
        "scenario.html",
        styles=["charts.css", "world.css", "profile.css", "scenario.css"],
        scripts=[],
        assumed=assumed,
        trend=trend_of(World(both, {}, past.read, past.code)),
        kinds={
            each.year: "scenario" if each.year > assumed.from_year else past.terms.estimate_type(each)
            for each in both.rows
            if each.group == WORLD_CODE and each.poverty
        },
        worlds=[each for each in scenario.decomposition if each.kind == "world"],
        regions=[each for each in changes if each.kind != "country"],
        countries=[each for each in changes if each.kind == "country"],
        is_out_of_date=any(each.code in _OUT_OF_DATE for each in scenario.totals.findings),
        CAUSES=CAUSES,
    )
