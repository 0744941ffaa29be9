"""An explanation for people."""

from pathlib import Path

from pip_assets.analysis.explain import Cell, Chain, Explanation
from pip_assets.cli.printing import print_findings, print_list, print_table, say
from pip_assets.model.wording import counted

_SIGNS = {"multiply": "x", "divide": "/"}


def print_explanation(story: Explanation, with_inputs: bool) -> None:
    framework = story.framework
    mark = " [withheld]" if story.withheld else ""
    say(story.pip_id + mark, "bold")
    for decision in story.decisions:
        say(f"Decision   {decision}")
    if story.withheld_reason and all(each.decision in ("use", "admit") for each in story.decisions):
        say(f"Withheld   {story.withheld_reason}", "yellow")
    delivery = [f"{'' if at else 'Delivery':<11}{line}" for at, line in enumerate(story.delivery)]
    print_list(delivery, what="steps of the delivery")
    say(f"File       {story.survey_id}.dta")
    say(f"           {story.validation}, SHA-256 {story.raw_sha256[:12]}")
    say(
        f"Framework  {framework.welfare_type}, {framework.coverage} coverage, survey year "
        f"{framework.survey_year:g},\n           reporting year {framework.reporting_year}"
        f"{_aside(story.framework_source)}"
    )
    say(f"Rows       {story.rows_read:,} read ({story.distribution_type}), weighted by {story.weight_column}")
    for drop in story.dropped:
        say(f"           {drop.rows:,} dropped for {drop.reason}, with {drop.weight_share:.2%} of the weight")
    say(f"           {counted(story.rows, 'row')} kept")
    print_list(story.chains, _print_chain, what="areas")
    areas = ", the areas together" if len(story.chains) > 1 else ""
    say(f"\nMean{areas}: ${story.mean_ppp:,.6f} per person per day ({story.ppp_version}){mark}", "bold")
    print_findings(story.findings)
    for node in story.nodes:
        if with_inputs or node.figures:
            why = ", ".join(dict.fromkeys(reason.reason for reason in node.reasons))
            title = f"\n{node.stage}: built {node.built_at.astimezone():%Y-%m-%d %H:%M} ({why})"
            values = {**node.figures, **(node.inputs if with_inputs else {})}
            lines = [f"  {name}: {value}" for name, value in values.items()]
            print_list(lines, what=f"values of {node.stage}", title=title, is_minor=True)


def _print_chain(chain: Chain) -> None:
    people = "no population on record" if chain.population is None else f"{chain.population:,.0f} people"
    scaled = "" if chain.weight_factor is None else f"; weights x {chain.weight_factor:.6g}"
    say(f"\n{chain.area.capitalize()}: {people}{_aside(chain.population_source)}{scaled}", "bold")
    rows = [
        (
            step.name,
            "" if step.factor is None else f"{_SIGNS[step.operation]} {step.factor:.10g}",
            step.mean,
            step.unit,
        )
        for step in chain.steps
    ]
    print_table(("step", "factor", "mean", "unit"), rows)
    for step in (step for step in chain.steps if step.source):
        say(f"  {step.name} from {place_of(step.source)}", "dim")


def place_of(cell: Cell | None) -> str:
    if cell is None:
        return ""
    return f"{Path(cell.file).name}, row {cell.row}" + (f", {cell.column}" if cell.column else "")


def _aside(cell: Cell | None) -> str:
    return f" ({place_of(cell)})" if cell else ""
